import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parse } from "yaml";
import { GOOD } from "./support/authoring.js";
import { skillText, workspace } from "./support/cli.js";
import { promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const FILE = "skills/tide-tables/evals/drafted.yaml";
const SKILL = {
  "skills/tide-tables/SKILL.md": skillText(
    "tide-tables",
    GOOD,
    "Give heights above chart datum, in metres. See ports.md.\n",
  ),
  "skills/tide-tables/ports.md": "Oslo\n",
};
const OTHERS = {
  "skills/ferries/SKILL.md": skillText(
    "ferries",
    "Gives ferry times for a harbour. Use when asked.",
    "Ferries.\n",
  ),
  "skills/soup/SKILL.md": skillText("soup", "Cooks broth.", "Broth.\n"),
};
const TASK = {
  request: "How deep is the water at noon, in metres?",
  rubric: "The answer gives a height.",
  key_terms: ["ports.md", "above chart datum", "chart datum"],
};

/** Replies by the kind of question, from a list each. */
function writing(lists) {
  const left = structuredClone(lists);
  return (body) => {
    const prompt = promptOf(body);
    if (prompt.includes('"rubric"')) return JSON.stringify(left.tasks?.shift() ?? {});
    const kind = prompt.includes("Ferries.")
      ? "ferries"
      : prompt.includes("does NOT do")
      ? "outside"
      : "triggers";
    const next = left[kind]?.shift();
    return typeof next === "object" ? next : JSON.stringify({ requests: next === undefined ? [] : [next] });
  };
}

async function draft(space, lists, args = []) {
  await using provider = scriptedProvider(writing(lists));
  const result = await space.agent([
    "skills",
    "draft",
    "tide-tables",
    "--queries",
    "5",
    "--tasks",
    "1",
    ...args,
  ], {
    env: provider.env,
  });
  const cases = existsSync(space.path(FILE)) ? parse(space.read(FILE))?.cases : undefined;
  return { ...result, cases, requests: provider.requests };
}

const LISTS = {
  triggers: [
    "When is high water: 'soon' #1?\nOr later",
    "Use the Tide Tables for Oslo",
    "when is high water soon, or later? 1",
    "...",
    "no",
    "Can I walk to the island today?",
  ],
  ferries: ["Next boat to Calais", "Is there a night crossing?"],
  tasks: [{ ...TASK, request: "Depth in metres at dawn please", key_terms: ["metres", "invented"] }, TASK],
};

Deno.test("draft writes a dataset that validates, tests something, and asks for review", async () => {
  using space = workspace({ ...SKILL, ...OTHERS });
  const { code, stdout, stderr, cases, requests } = await draft(space, LISTS);
  assert.deepEqual([code, stdout], [0, `${FILE}\n`], stderr);
  assert.match(space.read(FILE), /^# Model-written and model-labelled, by scripted\. It wants your review/);
  const [loaded, notLoaded] = [{ SkillWasLoaded: "tide-tables" }, { SkillNotLoaded: "tide-tables" }];
  assert.deepEqual(cases.map(({ inputs, evaluators }) => [inputs, ...evaluators]), [
    [LISTS.triggers[0], loaded],
    ["no", loaded],
    ["Can I walk to the island today?", loaded],
    ["Next boat to Calais", notLoaded],
    ["Is there a night crossing?", notLoaded],
    [TASK.request, loaded, { ResponseContains: "chart datum" }, {
      LLMJudge: { rubric: TASK.rubric, include_input: true, include_files: true },
    }],
  ]);
  assert.equal(cases[3].metadata.neighbour, "ferries");
  assert.equal(new Set(requests.slice(0, 6).map(promptOf)).size, 6, "each question has its own voice");
  assert.match(stderr, /Dropped 1 that named a skill, 1 that repeated another and 2 that tested nothing/);
  assert.equal((await space.agent(["validate", "--strict"])).code, 0);
  const dry = await space.agent(["eval", "--dry-run", "--format", "json"]);
  assert.equal(dry.code, 0);
  assert.ok(dry.json().cases.every(({ weak_checks }) => weak_checks.length === 0));
  // One call for each query, which ends at the choice, and two for the task.
  assert.deepEqual(dry.json().model_calls, { agent: 7, judge: 1 });
});

Deno.test("a skill with no neighbour gets near misses from its field, and no query that it has already", async () => {
  using space = workspace({
    ...SKILL,
    "skills/tide-tables/evals/eval_queries.json": JSON.stringify([{
      query: "Low water?",
      should_trigger: true,
    }]),
  });
  const { code, cases, stderr } = await draft(space, {
    triggers: ["low water", "Fix dripping tap, 15mm pipe", "Ebb at six?"],
    outside: ["Tie a knot"],
  });
  assert.equal(code, 0);
  assert.deepEqual(cases.map(({ inputs }) => inputs), ["Ebb at six?", "Tie a knot"]);
  assert.match(stderr, /fewer than the 5 queries and 1 task/);
});

Deno.test("draft never writes over a file, and says so before any call", async () => {
  using space = workspace({ ...SKILL, [FILE]: "# mine\n" });
  const { code, stderr, requests } = await draft(space, LISTS);
  assert.deepEqual([code, requests.length, space.read(FILE)], [2, 0, "# mine\n"]);
  assert.match(stderr, /already exists.*--output/);
  assert.equal((await draft(space, LISTS, ["--output", "evals/more.yaml"])).stdout, "evals/more.yaml\n");
  assert.equal(parse(space.read("evals/more.yaml")).name, "tide-tables-more");
});

Deno.test("what was written before a failure or the cost limit is kept, and the exit code tells", async () => {
  const paid = {
    text: JSON.stringify({ requests: ["Ebb at six?"] }),
    usage: { input: 1, output: 1, cost: 1 },
  };
  for (const [args, expected] of [[[], 3], [["--max-cost", "1"], 1]]) {
    using space = workspace(SKILL);
    const { code, cases } = await draft(space, { triggers: [paid, { status: 401 }] }, args);
    assert.deepEqual([code, cases.map(({ inputs }) => inputs)], [expected, ["Ebb at six?"]]);
  }
});

Deno.test("a model that writes nothing usable leaves no file", async () => {
  using space = workspace(SKILL);
  const { code, cases, stderr } = await draft(space, { triggers: [{ text: "Sure!" }] });
  assert.deepEqual([code, cases], [3, undefined]);
  assert.match(stderr, /no usable request/);
});

Deno.test("a built-in skill is not written to", async () => {
  using space = workspace();
  for (const args of [["draft", "weather"], ["tune", "weather", "--write"]]) {
    const { code, stderr } = await space.agent(["skills", ...args]);
    assert.equal(code, 2);
    assert.match(stderr, /weather is built in/);
  }
});
