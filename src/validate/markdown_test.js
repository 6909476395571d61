import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import assert from "node:assert/strict";
import { SEEDED } from "../../tests/support/front_matter.js";
import { realLinks } from "./markdown.ts";

const LINES = [
  ...[
    "",
    "",
    "",
    "",
    "text",
    "# Title",
    "```",
    "````",
    "~~~",
    "  ```",
    "- ```",
    "> ```",
    "<!--",
    "-->",
    "<pre>",
    "</pre>",
    "<div>",
  ],
  ...[
    "LINK",
    "LINK",
    "LINK",
    "`LINK`",
    "    LINK",
    "- LINK",
    "  LINK",
    "> LINK",
    "!LINK",
    "\\LINK",
    "a | LINK",
    "--|--",
    "`",
    "1. a",
  ],
];

Deno.test("parsing only some paragraphs finds the links that parsing the whole page finds", async () => {
  const whole = new MarkdownIt({ html: true });
  await fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...LINES), { maxLength: 25, size: "max" }),
      fc.boolean(),
      (lines, isCrlf) => {
        const text = lines.map((line, index) => line.replace("LINK", `[a](${index}.md)`)).join(
          isCrlf ? "\r\n" : "\n",
        );
        const suspects = [...text.matchAll(/\d+\.md/g)].map((match) => ({
          href: match[0],
          offset: match.index,
        }));
        const real = whole.parse(text, {}).flatMap((block) => block.children ?? [])
          .map((token) => token.attrGet("href") ?? token.attrGet("src"));
        assert.deepEqual(
          [...realLinks(text, suspects, () => true)],
          suspects.filter(({ href }) => real.includes(href)),
        );
      },
    ),
    SEEDED,
  );
});
