import assert from "node:assert/strict";
import { applyEdits, copiedWords } from "./edits.ts";

const copied = (added, args, expectedOutput) =>
  copiedWords("Give tides in Oslo.", `Give tides in Oslo.\n${added}`, [{
    checks: [{ args }],
    expectedOutput,
  }]);

Deno.test("copiedWords() finds the words of any kind of check", () => {
  assert.equal(copied("Say **4.2m**.", { text: "4.2 m" }), "4 2 m");
  assert.equal(
    copied("End with fair winds.", { pattern: String.raw`^(?i)\d+|\bFair\s+winds\b` }),
    "fair winds",
  );
  assert.equal(copied("It is 42.", {}, { depth: [42] }), "42");
  assert.equal(copied("答案是满潮。", { text: "满潮" }), "满 潮");
  assert.equal(copied("Say Fridays.", { text: "Friday" }), "friday");
  assert.equal(copied("End with ✅", { text: "✅" }), "✅");
  assert.equal(copied("Answer 7.", { text: "7" }), "7");
  const rubric = "The answer warns of the sand bar at low water, politely.";
  assert.equal(copied("Warn of the sand bar at low water.", { rubric }), "of the sand bar at low");
  assert.equal(copied("Warn of the sand bar.", { rubric }), undefined);
});

Deno.test("copiedWords() allows a format, a part of a word, a list's number and what the skill had", () => {
  assert.equal(copied("Write dates as 2020-01-31.", { pattern: String.raw`\d{4}-\d\d-[0-9]{2}` }), undefined);
  assert.equal(copied("Be informal.", { text: "form" }), undefined);
  assert.equal(copied("3. Stop.", { text: "3" }), undefined);
  assert.equal(copied("Oslo comes first.", { text: "Oslo" }), undefined);
});

Deno.test("applyEdits() needs an anchor that is there once, and takes its text literally", () => {
  const apply = (find, replace = "$& too") => applyEdits("a (b)\n  c a.\n", [{ find, replace }]);
  assert.deepEqual(apply("(b) c"), { text: "a $& too a.\n" });
  assert.match(apply("a").problem, /more than one/);
  assert.match(apply("d").problem, /do not have/);
  assert.match(apply("c", "x".repeat(2_000)).problem, /too long/);
});
