import assert from "node:assert/strict";
import {
  createModel,
  defineEvaluator,
  evaluate,
  loadSkills,
  loopSolver,
  recordSolver,
  replaySolver,
  routerSolver,
  verdict,
} from "../src/mod.ts";
import { skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";

function project(evaluators, more = {}) {
  const space = workspace({
    "skills/tides/SKILL.md": skillText("tides", "Gives tide times. Use when asked about high water."),
    "evals/sea.json": JSON.stringify({
      cases: [{ name: "tide", inputs: "When is high water?", evaluators, ...more }],
    }),
  });
  const given = { datasets: [space.path("evals/sea.json")], catalogue: loadSkills([space.path("skills")]) };
  return { ...space, run: (solver, options) => evaluate({ ...given, solver, ...options }) };
}

const own = (observes, solve) => ({ name: "own", observes: new Set(observes), solve });
const statuses = ({ cases }) => cases[0].checks.map(({ status }) => status);
const modelAt = ({ env }) =>
  createModel({ provider: "openai", baseUrl: env.LLM_BASE_URL, apiKey: "none", model: "scripted" });

Deno.test("a program records a run with its judge, and replays it to the same report", async () => {
  using space = project([{ SkillWasLoaded: "tides" }, { LLMJudge: "Gives a time." }]);
  await using provider = scriptedProvider(["At noon.", '{"reason": "It does.", "pass": true}']);
  const model = modelAt(provider);
  const recorded = await space.run(recordSolver(space.path("tapes"), { model, select: "router" }), {
    judge: model,
  });
  assert.deepEqual(statuses(recorded), ["pass", "pass"]);
  assert.deepEqual(await space.run(replaySolver(space.path("tapes"))), recorded);
  assert.equal(provider.requests.length, 2);
  assert.deepEqual(statuses(await space.run(routerSolver)), ["pass", "skipped"]);
});

Deno.test("an edit between two runs of one program makes the recording stale", async () => {
  using space = project([{ ResponseContains: "noon" }], { files: ["table.txt"] });
  space.write({ "evals/table.txt": "Noon" });
  await using provider = scriptedProvider([
    { calls: [{ name: "read_file", args: { path: "table.txt" } }] },
    "At noon.",
  ]);
  await space.run(recordSolver(space.path("tapes"), { model: modelAt(provider) }));
  space.write({ "evals/table.txt": "Dusk" });
  assert.equal((await space.run(replaySolver(space.path("tapes")))).cases[0].stage, "recording");
});

Deno.test("an edit while a case is being recorded makes the recording stale", async () => {
  using space = project([{ ResponseContains: "noon" }]);
  space.write({ "skills/tides/table.md": "Noon" });
  const read = { name: "read_skill_file", args: { skill_name: "tides", file_path: "table.md" } };
  await using provider = scriptedProvider((_, index) => {
    if (index === 0) return { calls: [read] };
    space.write({ "skills/tides/table.md": "Dusk" });
    return "At noon.";
  });
  const recorded = await space.run(
    recordSolver(space.path("tapes"), { model: modelAt(provider), select: "router" }),
  );
  const replayed = await space.run(replaySolver(space.path("tapes")));
  assert.deepEqual([recorded.cases[0].status, replayed.cases[0].stage], ["pass", "recording"]);
});

Deno.test("a program is told of options, not of flags", async () => {
  using space = project([{ ResponseContains: "noon" }]);
  await using provider = scriptedProvider(() => ({
    calls: [{ name: "load_skill", args: { skill_name: "tides" } }],
  }));
  const { cases } = await space.run(loopSolver({ model: modelAt(provider), limits: { steps: 1 } }));
  assert.equal(cases[0].reason, "No answer after 1 step. Raise `limits.steps`.");
  await assert.rejects(space.run(routerSolver, { filter: ["none"] }), {
    message: "No case matches `filter`.",
  });
});

Deno.test("an empty filter keeps every case", async () => {
  using space = project([{ SkillWasLoaded: "tides" }]);
  assert.deepEqual(statuses(await space.run(routerSolver, { filter: [] })), ["pass"]);
});

Deno.test("warnings about a dataset after the twentieth are counted", async () => {
  using space = project(Array.from({ length: 23 }, (_, index) => ({ ToolWasCalled: `missing_${index}` })));
  const notices = [];
  await space.run(routerSolver, { onNotice: (notice) => notices.push(notice) });
  assert.deepEqual(notices.slice(20), ["and 3 more"]);
});

Deno.test("no check of absence passes on evidence that the solver cannot observe", async () => {
  using space = project([
    ...["NoSkillLoaded", { ToolNotCalled: "read_file" }, { FileNotRead: "tides" }, { MaxToolCalls: 0 }],
    ...[{ MaxModelRequests: 1 }, { MaxSkillTokens: 1 }, {
      LLMJudge: { rubric: "Idle.", include_transcript: true },
    }],
  ]);
  const report = await space.run(own(["answer"], () => ({ answer: "Noon." })));
  assert.deepEqual([new Set(statuses(report)), report.pass_rate, report.model], [
    new Set(["skipped"]),
    null,
    "own",
  ]);
});

Deno.test("a solver that throws, and a judge that is missing, are errors", async () => {
  using space = project([{ LLMJudge: "Gives a time." }]);
  const thrown = await space.run(own(["answer"], () => Promise.reject(new Error("Aground."))));
  assert.deepEqual([thrown.cases[0].stage, thrown.cases[0].reason], ["harness", "Aground."]);
  const unjudged = await space.run(own(["answer"], () => ({ answer: "Noon." })));
  assert.deepEqual([unjudged.cases[0].status, unjudged.summary.passed], ["error", 0]);
});

Deno.test("what a solver or an evaluator forgets to give never passes", async () => {
  using space = project([{ ResponseMatches: "\\w" }, "Mute"]);
  const mute = defineEvaluator({
    name: "Mute",
    group: "response",
    needs: [],
    parameters: {},
    evaluate: () => true,
  });
  const statusesOf = async (trace) =>
    statuses(await space.run(own(["answer"], () => trace), { evaluators: [mute] }));
  assert.deepEqual(await statusesOf({ answer: "Noon." }), ["pass", "error"]);
  assert.deepEqual(await statusesOf({ answer: undefined }), ["fail", "error"]);
  for (const trace of [undefined, { answer: 12 }]) {
    assert.deepEqual(await statusesOf(trace), ["error", "error"]);
  }
});

Deno.test("the log holds the trace that was graded, with what the trial wrote and no secret", async () => {
  using space = project(["Spy", { FileContains: "named.txt" }], {
    files: { "same.txt": "a", "edited.txt": "a", "named.txt": "a" },
  });
  space.write({
    "skills/keys/SKILL.md": skillText("keys", "Has a key.", "Go.", "metadata:\n  env: SEA_KEY\n"),
  });
  let graded;
  const evaluate = (_, { trace }) => verdict(!!(graded = trace), "seen");
  const spy = defineEvaluator({ name: "Spy", group: "response", needs: [], parameters: {}, evaluate });
  const solver = own(["files"], (_, { folder, env }) => {
    Deno.writeTextFileSync(`${folder}/edited.txt`, "b");
    Deno.writeTextFileSync(`${folder}/key.txt`, env.SEA_KEY);
    Deno.writeFileSync(`${folder}/chart.png`, new Uint8Array([0xff]));
    return {};
  });
  const catalogue = loadSkills([space.path("skills")]);
  await space.run(solver, {
    catalogue,
    evaluators: [spy],
    log: space.path("log"),
    env: { SEA_KEY: "k-123456" },
  });
  const { trace } = JSON.parse(space.read("log").split("\n")[1]);
  assert.deepEqual(
    trace,
    JSON.parse(JSON.stringify(graded).replace("k-123456", "REDACTED_SEA_KEY")),
  );
  assert.equal(graded.files.at(-1).text, "k-123456");
  assert.deepEqual(trace.files.map(({ path, text }) => [path, text]), [
    ["named.txt", "a"],
    ["chart.png", undefined],
    ["edited.txt", "b"],
    ["key.txt", "REDACTED_SEA_KEY"],
  ]);
});

Deno.test("every trial starts in an empty folder, whatever the one before did to its own", async () => {
  using space = project([{ ResponseContains: "0 entries" }]);
  const deeds = [
    () => {},
    (folder) => Deno.writeTextFileSync(`${folder}/left.txt`, "x"),
    (folder) => Deno.mkdirSync(`${folder}/.git`),
    (folder) => Deno.removeSync(folder),
    () => {},
  ];
  const answers = [];
  const solver = own(["answer", "tool_calls"], (_, { folder }) => {
    answers.push(`${[...Deno.readDirSync(folder)].length} entries`);
    deeds[answers.length - 1](folder);
    return { answer: answers.at(-1) };
  });
  const { cases } = await space.run(solver, { repeat: deeds.length, concurrency: 1 });
  assert.deepEqual(answers, deeds.map(() => "0 entries"));
  assert.equal(cases[0].runs.passed, deeds.length);
});
