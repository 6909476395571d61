import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readDocuments } from "../../skills/knowledge-base/documents.ts";
import { splitPassages } from "../../skills/knowledge-base/passages.ts";
import { openSkill } from "./harness.js";

const LEAVE = `# Leave

## Annual leave

Staff have 25 days of annual leave.

## Parental leave

Parents may take 16 weeks.
Requests go to the office.
`;
const FILES = {
  "docs/leave.md": LEAVE,
  "docs/windows.txt": "\ufeffParking\r\n=======\r\n\r\nThe garage opens for 12 days in Zu\u0308rich.\r\n",
  "docs/page.html":
    "<style>\n.garage {}\n</style>\n<h1>Expenses</h1>\n<p>Keep <b>receipts</b> &amp; invoices.</p>\n",
  "docs/tokyo.md": "東京の事務所は九時に開きます。\n",
  "docs/contract.pdf": "%PDF",
  "docs/latin.txt": new Uint8Array([0x63, 0x61, 0x66, 0xe9]),
  "docs/program": new Uint8Array([0xca, 0xfe, 0, 0]),
  "pictures/a.png": "",
};

Deno.test("knowledge-base with no model", async (test) => {
  await using skill = await openSkill("knowledge-base", { files: FILES });
  const search = (query, args) => skill.json("search_documents", { query, folder: "docs", ...args });
  const sources = async (...args) => (await search(...args)).passages.map(({ source }) => source);

  await test.step("the best passage comes first, with its file, lines and headings", async () => {
    assert.deepEqual((await search("How many weeks does a parent get?")).passages, [{
      source: "docs/leave.md:7-10",
      heading: "Leave > Parental leave",
      text: "## Parental leave\n\nParents may take 16 weeks.\nRequests go to the office.",
    }]);
    assert.deepEqual(await sources("annual days", { folder: ".", limit: 1 }), ["docs/leave.md:1-5"]);
    assert.deepEqual(await sources("days", { folder: "docs/leave.md" }), ["docs/leave.md:1-5"]);
  });

  await test.step("line ends, accents, markup and unspaced scripts do not hide a match", async () => {
    assert.deepEqual(await sources("zurich"), ["docs/windows.txt:1-4"]);
    assert.deepEqual(await sources("garage"), ["docs/windows.txt:1-4"]);
    assert.deepEqual(await sources("café"), ["docs/latin.txt:1"]);
    assert.deepEqual(await sources("事務所"), ["docs/tokyo.md:1"]);
    const [{ source, text }] = (await search("receipt")).passages;
    assert.equal(source, "docs/page.html:4-5");
    assert.match(text, /Keep receipts & invoices\./);
  });

  await test.step("no match is said to be none, and skipped files are named", async () => {
    const { searched_files, passages, skipped, note } = await search("What is the vacation allowance?");
    assert.deepEqual([searched_files, passages], [5, []]);
    assert.match(note, /Nothing matches/);
    assert.match(skipped.join("\n"), /docs\/contract.pdf: not plain text.*\ndocs\/program: not text/);
  });

  await test.step("a thorough search falls back to the plain one, and says so", async () => {
    const { passages, note } = await search("garage", { thorough: true });
    assert.deepEqual(passages.map(({ relevance }) => relevance), [undefined]);
    assert.match(note, /not rewritten.*needs a model/);
  });

  await test.step("a folder or query with nothing in it is an error", async () => {
    const error = (query, folder) => skill.error("search_documents", { query, folder });
    assert.match(await error("leave", "absent"), /no folder absent/);
    assert.match(await error("leave", "pictures"), /no readable documents[^]*pictures\/a.png/);
    assert.match(await error(" ? ", "docs"), /no words/);
  });
});

Deno.test("a thorough search finds by the rewritten query and drops what is graded unrelated", async () => {
  const model = (prompt, schema) =>
    schema.properties.queries
      ? { queries: ["annual days", "garage"] }
      : { relevance: prompt.includes("25 days") ? "answers" : "unrelated" };
  await using skill = await openSkill("knowledge-base", { files: FILES, model });
  const result = await skill.json("search_documents", { query: "vacation?", folder: "docs", thorough: true });
  assert.deepEqual(result.rewritten_queries, ["annual days", "garage"]);
  assert.deepEqual(result.passages.map(({ source, relevance }) => [source, relevance]), [[
    "docs/leave.md:1-5",
    "answers",
  ]]);
  assert.match(result.note, /left out: 1 of 2/);
});

Deno.test("readDocuments refuses a folder past its limit before it reads a file", async () => {
  const listFiles = () => Array.from({ length: 11 }, (_, n) => ({ path: `big/${n}.md`, size: 4 * 2 ** 20 }));
  await assert.rejects(readDocuments("big", { listFiles }), /44 MB. The limit is 5000 documents and 40 MB/);
});

Deno.test("passages lose no text, stay short and lie on the lines that they cite", () => {
  const line = fc.constantFrom(
    "",
    "# Title",
    "===",
    "```",
    "Some words here.",
    "long ".repeat(300),
    "字".repeat(2500),
  );
  const squeeze = (text) => text.replace(/\s/g, "");
  fc.assert(
    fc.property(fc.array(line, { maxLength: 20 }), (lines) => {
      const passages = splitPassages({ path: "a.md", text: lines.join("\n") });
      assert.equal(squeeze(passages.map(({ text }) => text).join("")), squeeze(lines.join("")));
      for (const { firstLine, lastLine, text } of passages) {
        assert.ok(text.length <= 1202);
        assert.ok(squeeze(lines.slice(firstLine - 1, lastLine).join("")).includes(squeeze(text)));
      }
    }),
    { seed: 1 },
  );
});
