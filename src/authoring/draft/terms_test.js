import assert from "node:assert/strict";
import { termsIn } from "./terms.ts";

const skill = {
  folder: import.meta.dirname,
  file: import.meta.filename,
  description: "Builds with `ninja`.",
};

Deno.test("termsIn() takes code and quotations, but no prose or comment", () => {
  const text =
    'Do a binary search (`git bisect`), and say "found".\n\n```sh\n# first step\nmake all # slow build\n```';
  assert.deepEqual([...termsIn(text, skill).keys()], ["git bisect", "make all", "found"]);
});

Deno.test("termsIn() leaves out what a right answer would change or need not say", () => {
  for (
    const [text, terms] of [
      ["```\nuv remove requests numpy --dev\n```", ["uv remove", "--dev"]],
      ["Mark it `[Fact]`, and call `x = pd.read_csv(path)`.", ["[Fact]", "pd.read_csv"]],
      ['Write "Initializes a new <Class>", or “Gets the…”.', ["Initializes a new", "Gets the"]],
      ["```shell-session\r$ git bisect start\rcat données.csv\r```", ["git bisect", "données.csv"]],
      ["Sag „Moin“, « bonjour » oder 「你好吗」.", ["Moin", "bonjour", "你好吗"]],
      ["Put `---` before `{skill_dir}`, as `./terms.ts` says.", []],
      ["Call `Task.WhenAll()`.", ["Task.WhenAll"]],
      ["Run `ninja`, then `ls`, and read `terms.ts`.", []],
    ]
  ) assert.deepEqual([...termsIn(text, skill).keys()], terms);
});

Deno.test("termsIn() gives the line that has the whole term as code", () => {
  const text = "## Using --force\rNever use `--force-with-lease`.\rUse `--force`.";
  assert.equal(termsIn(text, skill).get("--force"), "Use `--force`.");
});
