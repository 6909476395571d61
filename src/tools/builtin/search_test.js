import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { skillFiles, toolboxIn } from "../../../tests/support/toolbox.js";

const PROJECT = {
  ".git/HEAD": "needle",
  ".gitignore": "\ufeffbuild/\r\n*.log\r\n/top.txt\r\n",
  ".env": "KEY=needle",
  "top.txt": "needle",
  "a.log": "needle",
  "build/out.js": "needle",
  "node_modules/m/index.js": "needle",
  "image.bin": "needle\0",
  "keys/id_rsa": "needle",
  "../outside.txt": "needle",
  "leads-out.txt": { link: "../outside.txt" },
  "leads-to-key.txt": { link: ".env" },
  "src/.gitignore": "!keep.log\n",
  "src/keep.log": "needle",
  "src/other.log": "needle",
  "src/top.txt": "one\r\ntwo needle\r\n",
  "src/deep/wide.py": Buffer.from("\ufeffneedle é", "utf16le"),
};
const IN_SOURCE = ["src/deep/wide.py:1:needle é", "src/keep.log:1:needle", "src/top.txt:2:two needle"];

Deno.test("a search respects .gitignore at every level, and the read policy", async () => {
  await using kit = toolboxIn(PROJECT);
  const search = async (args) =>
    (await kit.result("search_files", { pattern: "needle", ...args })).split("\n");
  assert.deepEqual(await search(), IN_SOURCE);
  assert.deepEqual(await search({ path: "src" }), IN_SOURCE);
  assert.deepEqual(await search({ glob: "*.py" }), [IN_SOURCE[0]]);
  assert.deepEqual(await search({ pattern: "NEEDLE$", ignore_case: true }), IN_SOURCE.slice(1));
  assert.deepEqual(await search({ glob: "*.{py,js}, *.log" }), IN_SOURCE.slice(0, 2));
  assert.deepEqual(await search({ path: "build" }), ["build/out.js:1:needle"]);
  assert.deepEqual(await search({ path: "a.log" }), ["a.log:1:needle"]);
  assert.match((await search({ pattern: "NEEDLE" }))[0], /No line matches/);
  for (
    const args of [{ path: ".." }, { path: ".env" }, { glob: "../*.txt" }, { glob: `${kit.space.root}/*` }]
  ) {
    assert.match(await kit.failure("search_files", { pattern: "needle", ...args }), /Not allowed to read/);
  }
});

Deno.test("a glob lists files at any depth, from a relative or an absolute start", async () => {
  const withheld = { coversPath: (path) => path.endsWith("keep.log"), coversOutput: () => false };
  await using kit = toolboxIn(PROJECT, { withheld });
  const list = async (args) => (await kit.result("list_files", args)).split("\n");
  assert.deepEqual(await list({ glob: "**/*.{py,txt,log}" }), ["src/deep/wide.py", "src/top.txt"]);
  assert.deepEqual(await list({ glob: "./src/*.txt" }), ["src/top.txt"]);
  assert.deepEqual(await list({ path: "src", glob: "deep/*" }), ["src/deep/wide.py"]);
  assert.deepEqual(await list({ glob: kit.space.path("src/*.{txt,py}") }), [kit.space.path("src/top.txt")]);
});

Deno.test("many matches come in pages, and a long line is cut around its match", async () => {
  await using kit = toolboxIn({
    "a.txt": "hit\n".repeat(250),
    "b.txt": `${"x".repeat(200_000)}far${"y".repeat(999)}`,
  });
  assert.match(await kit.result("search_files", { pattern: "hit" }), /a.txt:200:hit\n\[Cut.*"offset": 200/);
  assert.match(
    await kit.result("search_files", { pattern: "hit", offset: 200 }),
    /^a.txt:201:[^]*a.txt:250:hit$/,
  );
  assert.match(await kit.result("search_files", { pattern: "far" }), /^b.txt:1:…x{100}fary{197}…$/);
});

Deno.test("a pattern that is wrong is explained, and one that never finishes is stopped", async () => {
  await using kit = toolboxIn({ "a.txt": `${"a".repeat(60)}!`, [`${"a".repeat(200)}.txt`]: "" });
  assert.match(await kit.failure("search_files", { pattern: "total(" }), /put \\ before it/);
  assert.match(await kit.failure("search_files", { pattern: "^(a+)+$" }), /stopped after 2 s/);
  assert.match(await kit.failure("list_files", { glob: `${"*a".repeat(30)}b` }), /stopped after 2 s/);
  assert.equal(await kit.result("search_files", { pattern: "!$" }), `a.txt:1:${"a".repeat(60)}!`);
});

Deno.test("a file is read by line, however far in", async () => {
  const lines = Array.from({ length: 50_000 }, (_, index) => `línea ${index + 1}`);
  await using kit = toolboxIn({ "a.txt": `${lines.join("\r\n")}\r\n` });
  const read = (args) => kit.result("read_file", { path: "a.txt", ...args });
  assert.match(
    await read({ start_line: 40_000, line_count: 2 }),
    /^línea 40000\nlínea 40001\n\[.*"start_line": 40002/,
  );
  assert.equal(await read({ start_line: 50_000 }), "línea 50000");
  assert.ok((await read({ start_line: 1 })).length < 33_000);
  assert.match(await kit.failure("read_file", { path: "a.txt", start_line: 50_001 }), /only 50000 lines/);
});

Deno.test("matches come with the lines around them, and those of a skill's file count as a read of it", async () => {
  await using kit = toolboxIn({ ...skillFiles("s"), "skills/s/a.md": "1\n2\n3\nhit\n5\nhit\n7\n8\n9\n" });
  const read = [];
  const onSkillFileRead = (skill, file) => read.push([skill.name, file]);
  const found = await kit.result("search_files", { pattern: "hit", context: 2 }, { onSkillFileRead });
  assert.equal(found.replaceAll("skills/s/a.md", ""), "-2-2\n-3-3\n:4:hit\n-5-5\n:6:hit\n-7-7\n-8-8");
  assert.deepEqual(read, [["s", "a.md"]]);
});

Deno.test("lines are counted alike with any line end, even one that falls between two reads", async () => {
  for (const end of ["\n", "\r\n", "\r"]) {
    await using kit = toolboxIn({ "a.txt": ["x".repeat(2 ** 16 - 1), "", "hit", ""].join(end) });
    assert.equal(await kit.result("search_files", { pattern: "^hit$" }), "a.txt:3:hit");
  }
});
