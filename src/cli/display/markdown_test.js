import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import { MarkdownStream } from "./markdown.ts";

/** What stays on the screen when the text arrives in pieces of this size. */
function screen(text, pieceSize) {
  let written = "";
  const stream = new MarkdownStream((part) => written += part);
  for (let start = 0; start < text.length; start += pieceSize) {
    stream.add(text.slice(start, start + pieceSize));
  }
  stream.end();
  return stripVTControlCharacters(
    written.split("\n").map((line) => line.split("\x1b[J").at(-1)).join("\n"),
  );
}

Deno.test("Markdown is drawn the same however it is cut", () => {
  const text =
    "# Plan\n- **one** and [two](https://example.com)\n```sh\n# *kept*\n```\n| a | b |\n|---|---|\n| 1 | 22 |\nEnd";
  const expected = "Plan\n• one and two (https://example.com)\n```sh\n# *kept*\n```\n" +
    "┌───┬────┐\n│ a │ b  │\n├───┼────┤\n│ 1 │ 22 │\n└───┴────┘\nEnd\n";
  for (const size of [1, 7, 1000]) assert.equal(screen(text, size), expected);
});

Deno.test("an entity cannot smuggle in a control character", () => {
  assert.equal(screen("a&#x202e;b&#13;c", 100), "abc\n");
});

Deno.test("operators are not taken for emphasis", () => {
  assert.equal(
    screen("**So** 2*3*4, 2**16 + 3**2, `a*b` and __init__", 100),
    "So 2*3*4, 2**16 + 3**2, a*b and __init__\n",
  );
});

Deno.test("a long line breaks between words, under its bullet", () => {
  assert.equal(screen(`- ${"word ".repeat(20)}end`, 1000), `• ${"word ".repeat(18)}word\n  word end\n`);
  assert.match(screen(`${"word ".repeat(19)}\`npm run test\``, 1000), /\nnpm run test\n$/);
});
