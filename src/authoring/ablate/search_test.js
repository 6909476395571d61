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

Deno.test("findEffects() sees past one lucky pass, and past a failing case that needs two parts", async () => {
  let runsWithout = 0;
  const lucky = (removed) => !removed.includes(2) || runsWithout++ === 0;
  const spoilt = (removed) => removed.includes(0) && !removed.includes(1) && !removed.includes(3);
  const effects = (await find(9, [lucky, spoilt])).map(({ effect }) => effect);
  assert.deepEqual(effects.slice(0, 4), ["harmful", "untested", "needed", "untested"]);
});

Deno.test("findEffects() finds an effect in coin tosses for at most one skill in twenty", async () => {
  const random = seeded(1);
  for (const [parts, cases] of [[3, 2], [3, 8], [10, 8], [20, 20]]) {
    let found = 0;
    for (const _ of range(300)) {
      const findings = await find(parts, range(cases).map(() => () => random() < 0.5));
      found += findings.some(({ effect }) => effect === "needed" || effect === "harmful");
    }
    assert.ok(found <= 0.05 * 300, `${found} with ${parts} parts`);
  }
});
