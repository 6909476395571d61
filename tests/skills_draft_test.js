import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parse } from "yaml";
import { following, GOOD, interrupted, isWriter } from "./support/authoring.js";
import { skillText, workspace } from "./support/cli.js";
import { call, datasetFile, load, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const FILE = "skills/tide-tables/evals/drafted.yaml";
const SKILL = {
  "skills/tide-tables/SKILL.md": skillText(
    "tide-tables",
    GOOD,
    "Give heights above `chart datum`, in `metres`. See `ports.md`.\n",
  ),
  "skills/tide-tables/ports.md": "The `chart datum` at Oslo\n",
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
  key_terms: ["ports.md", "chart datum"],
  answer: "4 m above chart datum.",
};
const wants = (body, key) => promptOf(body).includes(`Reply as {"${key}"`);

/** Replies by the kind of question, from a list each. */
function writing(lists) {
  const left = structuredClone(lists);
  let task;
  return (body) => {
    const prompt = promptOf(body);
    if (!isWriter(body)) {
      if (!body.messages[0].content.includes("tide-tables")) {
        return prompt.includes("known") ? "Chart datum." : "Deep.";
      }
      return body.messages.length === 2 ? load("tide-tables") : "4 m above chart datum.";
    }
    if (wants(body, "key_terms")) task = left.tasks?.shift();
    if (!wants(body, "requests")) return JSON.stringify(task ?? {});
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
  tasks: [
    {
      ...TASK,
      request: "Depth in metres at dawn please",
      key_terms: ["metres", "invented"],
    },
    { ...TASK, request: "What is well known?" },
    TASK,
  ],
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
    [TASK.request, loaded, { ResponseContains: "chart datum" }],
  ]);
  assert.deepEqual([cases[5].files, cases[5].metadata.passed_with_skill], [undefined, true]);
  assert.equal(cases[3].metadata.neighbour, "ferries");
  assert.equal(new Set(requests.slice(0, 6).map(promptOf)).size, 6, "each question has its own voice");
  assert.match(
    stderr,
    /Dropped 1 that named a skill, 1 that repeated another, 2 that tested nothing and 1 that did not need the skill/,
  );
  assert.equal((await space.agent(["validate", "--strict"])).code, 0);
  const dry = await space.agent(["eval", "--dry-run", "--format", "json"]);
  assert.equal(dry.code, 0);
  assert.ok(dry.json().cases.every(({ weak_checks }) => weak_checks.length === 0));
  // One call for each query, which ends at the choice, and two for the task.
  assert.deepEqual(dry.json().model_calls, { agent: 7, judge: 0 });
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

const LOG_SKILL = {
  "skills/tables/SKILL.md": skillText(
    "tables",
    GOOD,
    "## Units\nUse metres.\n\n## Log\nEnd each log with `SIGNED`.\n\n## Storms\nSay “gale”.\n",
  ),
  ...datasetFile({ height: ["How high?", { SkillWasLoaded: "tables" }, { ResponseContains: "metres" }] }),
};
const LOG_TASKS = {
  Log: {
    request: "Finish my log.txt",
    files: [{ path: "log.txt", text: "Left at six.\n" }, { path: "../log.txt", text: "" }],
    changes_file: true,
    key_terms: ["SIGNED", "Left"],
    answer: "Left at six.\nSIGNED",
  },
  Storms: { request: "May I sail today?", key_terms: ["gale"], answer: "No, there is a gale." },
};
const logKeeper = following((told, prompt, { messages }) => {
  if (!prompt.includes("log.txt")) return told.includes("Use metres") ? "4 metres" : "4";
  return messages.length > 4
    ? "Done."
    : call("write_file", { path: "log.txt", content: "Left at six.\nSIGNED" });
});
function logReplies(body) {
  if (isWriter(body)) return JSON.stringify(LOG_TASKS[/## (\w+)/.exec(promptOf(body))[1]]);
  return body.messages[0].content.includes("- tables") ? logKeeper(body) : "I cannot say.";
}
const DRAFT_TASKS = ["skills", "draft", "tables", "--queries", "0", "--concurrency", "1"];

Deno.test("draft writes a task for each untested part, with its files, and says which fail with the skill", async () => {
  using space = workspace(LOG_SKILL);
  await using provider = scriptedProvider(logReplies);
  const { code, stderr } = await space.agent(DRAFT_TASKS, { env: provider.env });
  assert.equal(code, 0, stderr);
  const { cases } = parse(space.read("skills/tables/evals/drafted.yaml"));
  assert.deepEqual(cases.map(({ metadata, files, evaluators }) => [metadata, files, evaluators.slice(1)]), [
    [{ kind: "task", part: "Log", passed_with_skill: true }, { "log.txt": "Left at six.\n" }, [
      { FileContains: { path: "log.txt", text: "SIGNED" } },
    ]],
    [{ kind: "task", part: "Storms", passed_with_skill: false }, undefined, [{ ResponseContains: "gale" }]],
  ]);
  assert.match(stderr, /1 task failed with the skill too/);
});

Deno.test("a task is dropped unrun if the writer's own solution lacks its term", async () => {
  using space = workspace(SKILL);
  const tasks = [{ ...TASK, answer: "4 m deep." }];
  const { code, stderr, requests } = await draft(space, { tasks }, ["--queries", "0"]);
  assert.deepEqual([code, requests.every(isWriter)], [3, true]);
  assert.match(stderr, /Dropped 1 that tested nothing/);
});

Deno.test("a request that gave its term away does not rule out a like one that keeps it back", async () => {
  using space = workspace(SKILL);
  const tasks = [{ ...TASK, request: `${TASK.request} Chart datum!` }, TASK];
  const { cases } = await draft(space, { tasks }, ["--queries", "0"]);
  assert.deepEqual(cases.map(({ inputs }) => inputs), [TASK.request]);
});

Deno.test("a request that passed without the skill is not tried again", async () => {
  using space = workspace(SKILL);
  const tasks = ["?", "??"].map((end) => ({ ...TASK, request: `What is well known${end}` }));
  const { stderr } = await draft(space, { tasks }, ["--queries", "0"]);
  assert.match(stderr, /Dropped 1 that repeated another and 1 that did not need the skill/);
});

Deno.test("a part with no term gets a judged task, unless the writer is a small model", async () => {
  const files = { "skills/tables/SKILL.md": skillText("tables", GOOD, "Warn of the sand bar.\n") };
  const task = { rule: "Warn of the sand bar.", request: "Can I sail out at low water?" };
  const replies = (body) => {
    if (isWriter(body)) return JSON.stringify(task);
    if (body.response_format) {
      return JSON.stringify({ reason: "Seen.", pass: /Mind it/.test(promptOf(body)) });
    }
    if (!body.messages[0].content.includes("- tables")) return "Yes.";
    return body.messages.length === 2 ? load("tables") : "Mind it.";
  };
  using space = workspace(files);
  await using small = scriptedProvider(replies, { ollama: { tiny: { parameters: 1e9 } } });
  const refused = await space.agent(DRAFT_TASKS, { env: small.env });
  assert.deepEqual([refused.code, small.requests.length], [3, 0]);
  assert.match(refused.stderr, /No task was written for 1 part.*--writer-model/);

  await using large = scriptedProvider(replies);
  assert.equal((await space.agent(DRAFT_TASKS, { env: large.env })).code, 0);
  const [{ evaluators, metadata }] = parse(space.read("skills/tables/evals/drafted.yaml")).cases;
  assert.equal(evaluators[1].LLMJudge.rubric, "The answer follows this rule: Warn of the sand bar.");
  assert.equal(metadata.passed_with_skill, true);
});

Deno.test({
  name: "draft goes on after Ctrl-C, and replaces its own file unless that was edited",
  ignore: Deno.build.os === "windows",
  async fn() {
    using space = workspace(LOG_SKILL);
    await using whole = scriptedProvider(logReplies);
    await space.agent([...DRAFT_TASKS, "--output", "whole.yaml"], { env: whole.env });
    const lastQuestion = whole.requests.findLastIndex((body) => wants(body, "key_terms"));
    assert.equal((await interrupted(space, DRAFT_TASKS, logReplies, lastQuestion)).code, 130);
    const file = "skills/tables/evals/drafted.yaml";
    assert.equal(parse(space.read(file)).cases.length, 1);

    await using rest = scriptedProvider(logReplies);
    const resume = () => space.agent([...DRAFT_TASKS, "--resume"], { env: rest.env });
    assert.equal((await resume()).code, 0);
    assert.deepEqual(parse(space.read(file)).cases, parse(space.read("whole.yaml")).cases);
    assert.equal(rest.requests.length, whole.requests.length - lastQuestion);
    space.write({ [file]: `${space.read(file)}# mine\n` });
    assert.match((await resume()).stderr, /already exists/);
  },
});
