import assert from "node:assert/strict";
import * as fc from "fast-check";
import { seeded } from "../../../tests/support/authoring.js";
import { findEffects } from "./search.ts";

const range = (length) => Array.from({ length }, (_, at) => at);

/** A case is a function of the removed parts. */
function find(count, cases) {
  const { true: passing = [], false: failing = [] } = Object.groupBy(cases, (passes) => passes([]));
  const run = (removed, batch) => Promise.resolve(batch.map((passes) => passes(removed)));
  return findEffects({ parts: range(count), passing, failing, saw: () => true, run });
}

Deno.test("findEffects() agrees with removing each part in turn", async () => {
  const part = fc.nat(24);
  const passing = fc.array(part, { maxLength: 4 }).map((needs) => (removed) =>
    !needs.some((at) => removed.includes(at))
  );
  const failing = fc.tuple(part, part).map(([harm, need]) => (removed) =>
    removed.includes(harm) && !removed.includes(need)
  );
  const repeated = fc.tuple(part, part).map((either) => (removed) =>
    either.some((at) => !removed.includes(at))
  );
  const property = fc.asyncProperty(
    fc.array(fc.oneof(passing, failing, repeated), { maxLength: 6 }),
    async (cases) => {
      for (const [at, { neededBy, harms }] of (await find(25, cases)).entries()) {
        const changed = cases.filter((passes) => passes([at]) !== passes([]));
        assert.deepEqual(new Set([...neededBy, ...harms]), new Set(changed));
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

Deno.test("findEffects() seldom finds an effect in coin tosses", async () => {
  const random = seeded(1);
  const effects = [];
  for (const _ of range(200)) {
    effects.push(...await find(10, range(8).map(() => () => random() < 0.5)));
  }
  const found = effects.filter(({ effect }) => effect === "needed" || effect === "harmful");
  assert.ok(found.length < 0.05 * effects.length, `${found.length} of ${effects.length}`);
});
