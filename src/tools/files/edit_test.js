import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { toolboxIn } from "../../../tests/support/toolbox.js";
import { applyEdit } from "./edit.ts";

const writing = { grants: { write: true } };
const SAVED_AS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16 BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "Windows-1252": (text) => Buffer.from(text, "latin1"),
};

Deno.test("an edit keeps the encoding, the line ends and the mode", async () => {
  await using kit = toolboxIn({}, writing);
  const path = kit.space.path("a.txt");
  for (const [name, encode] of Object.entries(SAVED_AS)) {
    for (const end of ["\n", "\r\n", "\r"]) {
      const save = (text) => encode(text.replaceAll("\n", end));
      Deno.writeFileSync(path, save("naïve\ncafé\nend"), { mode: 0o750 });
      const { mode } = Deno.statSync(path);
      const result = await kit.result("edit_file", {
        path: "a.txt",
        old_text: "café\nend",
        new_text: "$& thé\n\nend",
      });
      assert.equal(result, "Edited a.txt at line 2.");
      assert.deepEqual(Buffer.from(Deno.readFileSync(path)), save("naïve\n$& thé\n\nend"), name);
      assert.equal(Deno.statSync(path).mode, mode);
    }
  }
  assert.deepEqual([...Deno.readDirSync(kit.space.folder)].map(({ name }) => name), ["a.txt"]);
});

Deno.test("in a file of mixed line ends, all that is outside the edit stays as it was", () => {
  const text = fc.array(fc.constantFrom("a", "é", " ", "\n", "\r\n")).map((parts) => parts.join(""));
  const keeps = fc.property(text, text, text, (start, middle, end) => {
    const edit = { old_text: "X\nY", new_text: "Z", replace_all: true };
    const { bytes } = applyEdit(Buffer.from(`${start}X\r\nY${middle}X\nY${end}`), "a", edit);
    assert.equal(Buffer.from(bytes).toString(), `${start}Z${middle}Z${end}`);
  });
  fc.assert(keeps, { seed: 1 });
});

Deno.test("a miss shows the nearest text, an ambiguous match its lines, and neither changes the file", async () => {
  const source = "def total(items):\n\treturn sum(items) - 1\nx = 1\ny = 1\naaa\n";
  await using kit = toolboxIn(
    {
      "a.py": source,
      "b.txt": Buffer.from("é", "latin1"),
      "c.bin": "a\0",
      "d.txt": Buffer.from("efbbbf61e9", "hex"),
    },
    writing,
  );
  for (
    const [path, old_text, new_text, message] of [
      ["a.py", "    return sum(items) - 1", "x", /not in a.py.* line 2:\n\treturn sum\(items\) - 1$/],
      ["a.py", "nothing like it at all, anywhere", "x", /Read the file/],
      ["a.py", " = 1", "x", /2 times, at lines 3, 4.*replace_all/],
      ["a.py", "aa", "x", /2 times, at line 5/],
      ["a.py", "x = 1", "x = 1", /the same/],
      ["a.py", "", "x", /old_text/],
      ["b.txt", "é", "日", /windows-1252, which lacks/],
      ["c.bin", "a", "b", /not a text file/],
      ["d.txt", "a", "b", /not utf-8, which an edit would lose/],
      ["gone", "a", "b", /no file gone/],
    ]
  ) assert.match(await kit.failure("edit_file", { path, old_text, new_text }), message);
  assert.equal(kit.space.read("a.py"), source);
  await kit.result("edit_file", { path: "a.py", old_text: " = 1", new_text: " = 2", replace_all: true });
  assert.match(kit.space.read("a.py"), /x = 2\ny = 2/);
});

Deno.test("an edit needs leave to read and to write, and yields to a change made while it waited", async () => {
  const edit = { old_text: "a", new_text: "b" };
  await using kit = toolboxIn({ "a.txt": "a", ".env": "a" });
  assert.match(await kit.failure("edit_file", { path: "a.txt", ...edit }), /--allow write/);
  assert.match(await kit.failure("edit_file", { path: ".env", ...edit }), /secrets/);
  await using slow = toolboxIn({ "a.txt": "a" }, {
    ask: () => Promise.resolve(slow.space.write({ "a.txt": "a, and more" }) ?? "once"),
  });
  assert.match(await slow.failure("edit_file", { path: "a.txt", ...edit }), /meanwhile/);
  assert.equal(slow.space.read("a.txt"), "a, and more");
});

Deno.test("root's edit leaves a file with its owner", { ignore: Deno.uid() !== 0 }, async () => {
  await using kit = toolboxIn({ "a.txt": "a" }, writing);
  Deno.chownSync(kit.space.path("a.txt"), 1234, 1234);
  await kit.result("edit_file", { path: "a.txt", old_text: "a", new_text: "b" });
  assert.equal(Deno.statSync(kit.space.path("a.txt")).uid, 1234);
});

Deno.test("an accent matches whether it is composed or not", () => {
  const { after } = applyEdit(Buffer.from("cafe\u0301 e\u0301"), "a", {
    old_text: "caf\u00e9",
    new_text: "tea",
  });
  assert.equal(after, "tea e\u0301");
});

Deno.test("an edit that could damage a file of unknown encoding is refused, and a safe one is made", () => {
  const file = (...parts) =>
    Buffer.concat(parts.map((part, at) => Buffer.from(part, at % 2 ? "utf8" : "hex")));
  const edited = (bytes, old_text, new_text) =>
    Buffer.from(applyEdit(bytes, "f.txt", { old_text, new_text, replace_all: true }).bytes);
  const shiftJis = file("955c8ea6", " dir\\file"); // 表示
  const gbk = file("cec2b6c8", " 25 C"); // 温度
  for (
    const [name, bytes, old_text, new_text] of [
      ["Shift-JIS", shiftJis, "\\", "/"],
      ["Shift-JIS, one character", file("955c", " a\\b"), "\\", "/"],
      ["Shift-JIS, one character into another", file("8341", " ", "8342"), "A", "B"],
      ["ISO-2022-JP", file("", "dir/file \x1b$B$/$k\x1b(B"), "/", "-"],
      ["GBK", gbk, "25 C", "25°C"],
      ["GBK, one character", file("cec2", " 25 C"), "25 C", "25°C"],
      ["GB18030", file("81308436", " 6"), "6", "7"],
      ["Big5", file("b35c", " a\\b"), "\\", "/"],
      ["Windows-1251", file("e4eeec", " cafe"), "cafe", "café"],
      ["UTF-8 with a stray byte", file("ff", " é cafe"), "cafe", "café"],
    ]
  ) assert.throws(() => edited(bytes, old_text, new_text), /could damage it/, name);

  assert.deepEqual(edited(shiftJis, "dir\\file", "dir/file"), file("955c8ea6", " dir/file"));
  assert.deepEqual(edited(gbk, "25 C", "26 C"), file("cec2b6c8", " 26 C"));
  const western = (text) => Buffer.from(text, "latin1");
  assert.deepEqual(edited(western("café 25 C"), "25 C", "25°C"), western("café 25°C"));
  assert.deepEqual(edited(western("Müller,3"), "Müller,3", "Müller,4"), western("Müller,4"));
  assert.deepEqual(edited(western("Größe;Köln"), "Köln", "München"), western("Größe;München"));
});
