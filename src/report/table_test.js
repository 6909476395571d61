import assert from "node:assert/strict";
import { tableLines } from "./table.ts";

Deno.test("columns line up by what the screen shows, whatever the colours and wide characters", () => {
  const rows = [["\x1b[1ma\x1b[22m", "1"], ["日本", "200"], ["group"]];
  assert.deepEqual(tableLines(rows, { isRight: (column) => column === 1 }), [
    "\x1b[1ma\x1b[22m        1",
    "日本   200",
    "group",
  ]);
});

Deno.test("text wraps between words, and a word that is too wide is broken rather than cut", () => {
  assert.deepEqual(tableLines([["one two", "abcdefg"], ["x", ""]], { widths: [4, 4], borders: true }), [
    "┌──────┬──────┐",
    "│ one  │ abcd │",
    "│ two  │ efg  │",
    "├──────┼──────┤",
    "│ x    │      │",
    "└──────┴──────┘",
  ]);
});
