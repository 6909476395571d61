import assert from "node:assert/strict";
import { passagesOf } from "./ask.ts";

const section = (title, length = 500) => `## ${title}\n${"a".repeat(length)}\n`;
const titles = (body) => passagesOf(body).map((passage) => passage.split("\n")[0].slice(3));

Deno.test("each section is one passage, and the first three come from three thirds", () => {
  const order = titles([..."012345678"].map((title) => section(title)).join(""));
  assert.deepEqual(order.toSorted(), [..."012345678"]);
  assert.deepEqual(order.slice(0, 3).map((title) => Math.floor(title / 3)).sort(), [0, 1, 2]);
});

Deno.test("a short section joins the next, a comment in code is no heading, and a short skill is whole", () => {
  const code = "```sh\n# not one\n" + "b".repeat(500) + "\n```\n";
  assert.deepEqual(titles(section("a", 5) + section("b") + code + section("c")).sort(), ["a", "c"]);
  assert.deepEqual(passagesOf("Go.\n"), ["Go."]);
});
