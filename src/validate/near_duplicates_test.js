import * as fc from "fast-check";
import assert from "node:assert/strict";
import { nearDuplicates } from "./near_duplicates.ts";

Deno.test("the index finds what comparing all pairs finds", async () => {
  const words = fc.uniqueArray(fc.constantFrom(..."abcdefghij"), { minLength: 1 });
  await fc.assert(
    fc.property(fc.array(words, { maxLength: 20, size: "max" }), (lists) => {
      const sets = lists.map((list) => new Set(list));
      const isAlike = (a, b) => a.intersection(b).size / a.union(b).size >= 0.75;
      const expected = [...sets.keys()].filter((index) =>
        sets.slice(0, index).some((set) => isAlike(set, sets[index]))
      );
      assert.deepEqual(
        [...nearDuplicates(lists.map((list) => list.join(" ")), 0.75)].map(({ index }) => index),
        expected,
      );
    }),
    { seed: 2718, numRuns: 300 },
  );
});
