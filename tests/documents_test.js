import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { serve, skillFiles, toolboxIn } from "./support/toolbox.js";

/** A PDF of nothing but ASCII. */
function pdf(text) {
  const stream = `BT /F1 12 Tf 72 700 Td (${text}) Tj ET`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
    `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ].map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`);
  return `%PDF-1.4\n${objects.join("")}trailer\n<< /Root 1 0 R >>\n%%EOF\n`;
}

const TIDES = pdf("High water is at noon.");
const TEXT = "[page 1]\nHigh water is at noon.\n";

Deno.test("every tool that reads a PDF gets its text, whatever its name", async () => {
  await using server = serve(() => new Response(TIDES));
  await using kit = toolboxIn({
    "a.pdf": TIDES,
    "download": TIDES,
    "skills/reader/a.pdf": TIDES,
    ...skillFiles("reader", { tools: { whole: "({ path }, ctx) => ctx.readFile(path)" } }),
  }, { grants: { hosts: [server.host] } });
  await kit.load("reader");
  assert.equal(await kit.result("read_file", { path: "a.pdf" }), TEXT);
  assert.equal(await kit.result("read_file", { path: "download", start_line: 2 }), "High water is at noon.");
  assert.equal(await kit.result("read_skill_file", { skill_name: "reader", file_path: "a.pdf" }), TEXT);
  assert.equal(await kit.result("whole", { path: "a.pdf" }), TEXT);
  assert.equal(await kit.result("http_get", { url: server.url }), TEXT);
});

Deno.test("read_file gives the text of Office files, and says why a document has none", async () => {
  const names = ["tides.docx", "tides.xlsx", "tides.pptx", "tides.pdf"];
  const expected = [/tide|water/i, /^\[sheet /, /^\[slide 1]\nSlide title 1/, /\[page 2]\nLast page/];
  const fixture = (name) => Deno.readFileSync(new URL(`fixtures/documents/${name}`, import.meta.url));
  await using kit = toolboxIn({
    ...Object.fromEntries(names.map((name) => [name, fixture(name)])),
    "scan.pdf": pdf(""),
    "cut.pdf": "%PDF-1.4\n1 0 obj",
  });
  for (const [at, path] of names.entries()) {
    assert.match(await kit.result("read_file", { path }), expected[at]);
  }
  assert.match(await kit.failure("read_file", { path: "scan.pdf" }), /holds no text/);
  assert.match(await kit.failure("read_file", { path: "cut.pdf" }), /does not open/);
});

Deno.test("no tool takes a PDF's source, or UTF-16 with no mark, for text", async () => {
  const pieces = "async ({ path }, ctx) => { for await (const piece of ctx.readChunks(path)) return piece; }";
  await using kit = toolboxIn({
    "a.pdf": TIDES,
    "wide.txt": Buffer.from("noon", "utf16le"),
    ...skillFiles("reader", { tools: { pieces } }),
  }, { grants: { write: true } });
  await kit.load("reader");
  assert.match(await kit.result("search_files", { pattern: "endobj" }), /No line matches/);
  assert.match(
    await kit.failure("edit_file", { path: "a.pdf", old_text: "noon", new_text: "one" }),
    /not a text file/,
  );
  assert.match(await kit.failure("pieces", { path: "a.pdf" }), /is a PDF/);
  assert.match(await kit.failure("pieces", { path: "wide.txt" }), /is not text/);
});

Deno.test("a skill's tool is refused text in another script's legacy encoding, and gets Western text", async () => {
  const western = "Größe, ação, « été\u00a0»\u00a0: ····";
  await using kit = toolboxIn({
    "shift-jis.csv": Buffer.from("938c8b9e2c310a955c8ea62c32", "hex"),
    "gbk.csv": Buffer.from("cec2b6c82c31", "hex"),
    "windows-1251.csv": Buffer.from("e4eeec2c31", "hex"),
    "western.csv": Buffer.from(western, "latin1"),
    ...skillFiles("reader", { tools: { whole: "({ path }, ctx) => ctx.readFile(path)" } }),
  });
  await kit.load("reader");
  for (const path of ["shift-jis.csv", "gbk.csv", "windows-1251.csv"]) {
    assert.match(await kit.failure("whole", { path }), /neither UTF-8 nor Windows-1252.*save it/);
  }
  assert.equal(await kit.result("whole", { path: "western.csv" }), western);
});

Deno.test("write_file does not replace a document with its text", async () => {
  await using kit = toolboxIn({ "a.pdf": TIDES }, { grants: { write: true } });
  assert.match(await kit.failure("write_file", { path: "a.pdf", content: TEXT }), /is a document/);
  assert.equal(await kit.result("read_file", { path: "a.pdf" }), TEXT);
});
