import assert from "node:assert/strict";
import { differenceOf, signTest, wilson } from "./statistics.ts";

const rounded = (values) => values.map((value) => Number(value.toFixed(4)));

Deno.test("wilson gives the textbook intervals", () => {
  assert.deepEqual(rounded(wilson(0.8, 10)), [0.4902, 0.9433]);
  assert.deepEqual(rounded(wilson(1, 3)), [0.4385, 1]);
  assert.deepEqual(rounded(wilson(0, 20)), [0, 0.1611]);
});

Deno.test("signTest is exact, and holds for thousands of cases", () => {
  assert.deepEqual(rounded([signTest(0, 0), signTest(5, 0), signTest(2, 8), signTest(3, 3)]), [
    1,
    0.0625,
    0.1094,
    1,
  ]);
  assert.ok(Math.abs(signTest(2550, 2450) - 0.1615) < 0.001);
});

Deno.test("differenceOf pairs the cases", () => {
  const { lift, better, worse } = differenceOf([[0, 1], [0.5, 1], [1, 0.5], [1, 1]]);
  assert.deepEqual([lift, better, worse], [0.25, 2, 1]);
  assert.equal(differenceOf([]), null);
});
