import assert from "node:assert/strict";
import { Throttle } from "./limits.ts";

const tick = () => new Promise((resolve) => setTimeout(resolve));

Deno.test("a burst of rate limits halves the limit once, and calm restores it", () => {
  const throttle = new Throttle(8);
  for (const now of [0, 10, 20]) throttle.rateLimited(now);
  assert.equal(throttle.concurrency, 4);
  for (const now of [2000, 4000, 6000]) throttle.rateLimited(now);
  assert.equal(throttle.concurrency, 1);
  for (let call = 0; call < 100; call++) throttle.succeeded();
  assert.equal(throttle.concurrency, 8);
});

Deno.test("forEach follows the limit as it changes", async () => {
  const throttle = new Throttle(4);
  const running = new Set();
  const seen = [];
  await throttle.forEach([...Array(10).keys()], async (item) => {
    seen.push(running.add(item).size);
    if (item === 3) throttle.rateLimited();
    await tick();
    running.delete(item);
  });
  assert.deepEqual([seen.length, seen[3], Math.max(...seen.slice(4)), running.size], [10, 4, 2, 0]);
});

Deno.test("forEach starts nothing after a failure, and waits for what is under way", async () => {
  const ended = [];
  const work = async (item) => {
    await tick();
    if (item === 0) throw new Error("Aground.");
    ended.push(item);
  };
  await assert.rejects(new Throttle(2).forEach([0, 1, 2, 3], work), { message: "Aground." });
  assert.deepEqual(ended, [1]);
});
