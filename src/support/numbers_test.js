import assert from "node:assert/strict";
import { dollars } from "./numbers.ts";

Deno.test("a cost shows its cents, and a small one never shows as nothing", () => {
  const costs = [0, 0.0000312, 0.001234, 0.02, 0.5, 1234.567];
  assert.deepEqual(costs.map(dollars), [
    "$0.0000",
    "$0.0000312",
    "$0.00123",
    "$0.0200",
    "$0.5000",
    "$1234.57",
  ]);
});
