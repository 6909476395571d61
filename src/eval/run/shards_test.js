import assert from "node:assert/strict";
import * as fc from "fast-check";
import { sum } from "../../support/numbers.ts";
import { splitCases } from "./shards.ts";

Deno.test("with no durations, or equal ones, a shard gets every Nth case", () => {
  for (const duration of [undefined, 0, 3000]) {
    assert.deepEqual(splitCases(Array(7).fill(duration), 3), [1, 2, 3, 1, 2, 3, 1]);
  }
});

Deno.test("a case with no duration counts as a usual one", () => {
  assert.deepEqual(splitCases([undefined, 9000, 1000, 2000, undefined], 2), [2, 1, 1, 2, 2]);
});

Deno.test("no shard is left empty, or has more work than another by more than one of its cases", () => {
  const durations = fc.array(fc.integer({ min: 1, max: 600_000 }), { minLength: 8, maxLength: 60 });
  fc.assert(fc.property(durations, fc.integer({ min: 1, max: 8 }), (durations, count) => {
    const shards = splitCases(durations, count);
    const parts = [...Map.groupBy(durations, (_, at) => shards[at]).values()];
    assert.equal(parts.length, count);
    const least = Math.min(...parts.map(sum));
    for (const part of parts) assert.ok(sum(part) - least <= Math.min(...part));
  }));
});
