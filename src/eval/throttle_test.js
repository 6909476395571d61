import assert from "node:assert/strict";
import { forEachThrottled, Throttle } from "./throttle.ts";

Deno.test("a burst of rate limits halves the limit once, and calm restores it", () => {
  const throttle = new Throttle(8);
  for (const now of [0, 10, 20]) throttle.rateLimited(now);
  assert.equal(throttle.limit, 4);
  for (const now of [2000, 4000, 6000]) throttle.rateLimited(now);
  assert.equal(throttle.limit, 1);
  for (let call = 0; call < 100; call++) throttle.succeeded();
  assert.equal(throttle.limit, 8);
});

Deno.test("forEachThrottled follows the limit as it changes", async () => {
  const throttle = new Throttle(4);
  const running = new Set();
  const seen = [];
  await forEachThrottled([...Array(10).keys()], throttle, () => false, async (item) => {
    seen.push(running.add(item).size);
    if (item === 3) throttle.rateLimited();
    await new Promise((resolve) => setTimeout(resolve));
    running.delete(item);
  });
  assert.deepEqual([seen.length, seen[3], Math.max(...seen.slice(4)), running.size], [10, 4, 2, 0]);
});
