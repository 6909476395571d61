import assert from "node:assert/strict";
import { summarise, talliesOf } from "./stats.ts";
import { recordTasks } from "./task_record.ts";

const usage = (tokens, cost) => ({ input_tokens: tokens, output_tokens: 0, cached_tokens: 0, cost });
const START = { type: "start", provider: "p", model: "m", prompt: "Hi" };
const done = (fields) => ({
  type: "done",
  outcome: "answered",
  skills_loaded: [],
  usage: usage(0),
  duration_ms: 1,
  ...fields,
});
const call = (name, result, ...during) => [
  { type: "tool_call", id: "c", name },
  ...during,
  { type: "tool_result", id: "c", name, ok: true, tokens: 1, duration_ms: 1, ...result },
];

function statsOf(events) {
  const tallies = [];
  events.forEach(recordTasks((task) => tallies.push(...talliesOf(task))));
  return summarise(tallies.sort((a, b) => a.ms - b.ms), { skills: [] });
}

Deno.test("a tool's mean and p95 come from all of its calls", () => {
  const calls = Array.from(
    { length: 100 },
    (_, index) => call("add", { duration_ms: 2 * (100 - index), ok: index > 2 }),
  );
  assert.deepEqual(statsOf([START, ...calls.flat(), done()]).tools, [
    { name: "add", calls: 100, errors: 3, mean_ms: 101, p95_ms: 190, tokens: 100, cost: null },
  ]);
});

Deno.test("skills that are loaded together share the task's tokens and cost", () => {
  const { skills, totals } = statsOf([START, done({ skills_loaded: ["a", "b"], usage: usage(100, 0.5) })]);
  assert.deepEqual(skills.map(({ tokens, cost, available }) => [tokens, cost, available]), [
    [50, 0.25, false],
    [50, 0.25, false],
  ]);
  assert.deepEqual([totals.tokens, totals.cost], [100, 0.5]);
});

Deno.test("a tool is charged for the model calls that it makes", () => {
  const own = { type: "model_call", purpose: "tool", usage: usage(40, 0.1), duration_ms: 1 };
  const [tool] = statsOf([START, ...call("translate", {}, own), done()]).tools;
  assert.deepEqual([tool.tokens, tool.cost], [41, 0.1]);
});

Deno.test("text in place of a tool's name is not kept", () => {
  assert.equal(statsOf([START, ...call("my password is swordfish"), done()]).tools[0].name, "(malformed)");
});
