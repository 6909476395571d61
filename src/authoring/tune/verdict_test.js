import assert from "node:assert/strict";
import { split } from "./queries.ts";
import { compare } from "./verdict.ts";

const outcomes = (rights) => rights.map((right) => ({ query: { label: "trigger" }, right }));

Deno.test("compare() calls at most one in twenty of all coin tosses a gain", () => {
  for (let count = 1; count <= 12; count++) {
    const tosses = Array.from(
      { length: 2 ** count },
      (_, bits) => Array.from({ length: count }, (_, at) => bits >> at & 1),
    );
    const gains = tosses.filter((toss) =>
      compare(outcomes(toss), outcomes(toss.map((bit) => 1 - bit))).isGain
    );
    assert.ok(gains.length <= 0.05 * tosses.length, `${gains.length} of ${tosses.length}`);
    assert.equal(gains.length > 0, count >= 5);
  }
});

Deno.test("compare() gives the one-sided p", () => {
  const p = (before, after) => compare(outcomes(before), outcomes(after)).p_value.toFixed(4);
  assert.equal(p([0, 0, 0, 1], [1, 1, 1, 0]), "0.3125");
  assert.equal(p([0, 1], [1, 0]), "0.7500");
  assert.equal(p([1, 1], [0, 1]), "1.0000");
  assert.equal(p([1], [1]), "1.0000");
});

Deno.test("compare() counts an unsettled run against the candidate only", () => {
  const { before, after, better, worse } = compare(outcomes([undefined, 1, 0]), outcomes([1, undefined, 1]));
  assert.deepEqual([before.of, after.right, better, worse], [2, 1, 1, 1]);
});

Deno.test("split() gives parts with the same mix, whatever the order", () => {
  const queries = Array.from(
    { length: 60 },
    (_, at) => ({ prompt: `q${at}`, label: at < 36 ? "trigger" : "near_miss" }),
  );
  const parts = split(queries);
  assert.deepEqual(split(queries.toReversed()), parts);
  assert.equal(new Set(Object.values(parts).flat()).size, 60);
  const mix = (part) => [part.filter(({ label }) => label === "trigger").length, part.length];
  assert.deepEqual([parts.propose, parts.choose, parts.heldOut].map(mix), [[9, 15], [9, 15], [18, 30]]);
});
