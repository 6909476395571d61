import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { skillText, workspace } from "../../tests/support/cli.js";
import { filesWithout, partsOf } from "./parts.ts";

/** The body that is left without each part, by the part's title. */
function without(body) {
  using space = workspace({ "SKILL.md": skillText("a", "B.", body) });
  const divided = partsOf({ folder: space.folder, file: space.path("SKILL.md") });
  const left = (part) => filesWithout([part], divided)["SKILL.md"].replace(skillText("a", "B.", ""), "");
  return Object.fromEntries(divided.parts.map((part) => [part.title, left(part)]));
}

Deno.test("text before the first heading is a part, and a heading stays if others are under it", () => {
  assert.deepEqual(without("Hello.\n# A\na\n## B\nb\n\nC\n=\nc"), {
    "Hello.": "# A\na\n## B\nb\n\nC\n=\nc",
    A: "Hello.\n# A\n## B\nb\n\nC\n=\nc",
    B: "Hello.\n# A\na\n\nC\n=\nc",
    C: "Hello.\n# A\na\n## B\nb\n\n",
  });
});

Deno.test("instructions with one section are divided into paragraphs", () => {
  assert.deepEqual(without("# A\nOne.\n\nTwo.\n"), { "One.": "# A\n\nTwo.\n", "Two.": "# A\nOne.\n\n" });
});

Deno.test("a reference is a part however it was saved", () => {
  using space = workspace({
    "SKILL.md": skillText("a", "B.", ""),
    "notepad.md": Buffer.from("\ufeffCafé\r\nTea", "utf16le"),
    "western.md": Buffer.from("Café\r\nTea", "latin1"),
  });
  const { parts } = partsOf({ folder: space.folder, file: space.path("SKILL.md") });
  assert.deepEqual(parts.map(({ title, lines }) => [title, lines]), [
    ["notepad.md", [1, 2]],
    ["western.md", [1, 2]],
  ]);
});
