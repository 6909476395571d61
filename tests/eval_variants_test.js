import assert from "node:assert/strict";
import { runEval } from "../src/eval/run/run.ts";
import { median } from "../src/eval/summary/statistics.ts";
import { readSettings } from "../src/project/settings.ts";
import { renderEval } from "../src/report/render.ts";
import { datasetFile, evalJson, evalProject, isJudge, load, promptOf } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const CASES = {
  rain: ["Will it rain?", { ResponseContains: "wet" }],
  wind: ["Will it blow?", { ResponseContains: "gale" }],
};
const ANSWERS = { good: "Wet, and a gale.", poor: "Wet." };

const twoModels = (usage) => scriptedProvider(({ model }) => ({ text: ANSWERS[model], usage }));
const ownAgent = (name, answer) => ({ name, observes: new Set(["answer"]), solve: () => ({ answer }) });
const passes = ({ reports }) => reports.map(({ summary }) => summary.passed);

function run(space, config, env = {}) {
  const folders = { workingFolder: space.folder, homeFolder: space.home, dataFolder: space.home };
  return runEval(config, readSettings({ ...folders, env: { ...space.env, ...env } }));
}

Deno.test("several models are compared, and each is held to the gate", async () => {
  using space = evalProject(CASES);
  await using provider = twoModels();
  const variants = [{ model: "good" }, { model: "poor" }];
  const result = await run(space, { variants }, provider.env);
  assert.deepEqual([result.passed, passes(result)], [false, [2, 1]]);
  assert.deepEqual(result.decisions.map(({ outcome }) => outcome), ["passed", "failed"]);
  assert.deepEqual(result.comparison.runs.map(({ label }) => label), ["good", "poor"]);
  assert.deepEqual(result.comparison.cases.map(({ differs }) => differs), [false, true]);
  assert.equal((await run(space, { variants, minPassRate: 0.5 }, provider.env)).passed, true);

  const command = await evalJson(space, ["--model", "good", "--model", "poor"], { env: provider.env });
  const untimed = (json) => json.replace(/"median_duration_ms": \d+/g, "");
  assert.equal(untimed(await renderEval(result, "json")), untimed(command.stdout));
});

Deno.test("an empty list of skills does not leave out the datasets of skills", async () => {
  using space = evalProject(CASES, {
    "skills/tides/SKILL.md": "---\nname: tides\ndescription: Gives tide times.\n---\nLook them up.\n",
    "skills/tides/evals/sea.yaml": "cases: [{name: tide, inputs: When?, evaluators: [ResponseNotEmpty]}]",
  });
  const { reports } = await run(space, { skill: [], variants: [{ runtime: ownAgent("mute", "") }] });
  assert.deepEqual(reports[0].cases.map(({ name }) => name), ["rain", "wind", "tide"]);
});

Deno.test("several runtimes share a log, which merges to the same reports", async () => {
  using space = evalProject(CASES);
  await using provider = twoModels();
  const variants = [{ model: "good" }, { runtime: { command: "echo gale" } }];
  const log = space.path("run.jsonl");
  const result = await run(space, { variants, log }, provider.env);
  assert.deepEqual([passes(result), result.comparison], [[2, 1], undefined]);
  assert.deepEqual(result.reports.map(({ runtime }) => runtime), ["agent", "command"]);
  assert.equal(
    await renderEval(await run(space, { merge: [log] }), "json"),
    await renderEval(result, "json"),
  );
  assert.equal((await run(space, { compare: [log, log] })).passed, true);
});

Deno.test("models, runtimes and a program's own solver go in one list", async () => {
  using space = evalProject(CASES);
  await using provider = twoModels();
  const variants = [{ model: "good" }, { runtime: { command: "echo gale" } }, {
    runtime: ownAgent("mute", ""),
  }];
  const result = await run(space, { variants }, provider.env);
  assert.deepEqual(passes(result), [2, 1, 0]);
  assert.deepEqual(result.comparison.runs.map(({ label }) => label), [
    "agent:good",
    "command:default",
    "agent:mute",
  ]);
  await assert.rejects(run(space, { variants, log: space.path("log") }, provider.env), /holds one model/);
  await assert.rejects(
    run(space, { variants: variants.slice(2), record: space.path("rec") }),
    /cannot be recorded/,
  );
});

Deno.test("the command runs each runtime with each model", async () => {
  using space = evalProject(CASES);
  await using provider = twoModels();
  const runtimes = ["--runtime", "agent", "--runtime-command", "echo $AGENT_MODEL gale"];
  const args = [...runtimes, "--model", "good", "--model", "poor"];
  const { code, report } = await evalJson(space, args, { env: provider.env });
  const passed = report.runs.map(({ label, summary }) => `${label} ${summary.passed}`);
  assert.deepEqual([code, passed], [1, ["agent:good 2", "agent:poor 1", "command:good 1", "command:poor 1"]]);
  assert.equal((await space.agent(["eval", ...args, "--runtime", "agent:other"])).code, 2);
});

Deno.test("a variant that names a model never gets the router's score instead", async () => {
  using space = evalProject(CASES);
  await assert.rejects(run(space, { variants: [{}, { model: "good" }] }), /No model provider is set up/);
});

Deno.test("variants share one cost limit, and a variant that it stops does not pass", async () => {
  using space = evalProject(CASES);
  await using provider = twoModels({ input: 10, output: 1, cost: 1 });
  const variants = [{ model: "poor" }, { model: "good" }];
  const result = await run(space, { variants, maxCost: 3, concurrency: 1, minPassRate: 0 }, provider.env);
  assert.deepEqual([provider.requests.length, result.passed], [3, false]);
  assert.deepEqual(result.decisions.map(({ outcome }) => outcome), ["passed", "not_run"]);
});

Deno.test("an option that would be ignored is refused, by its name in the library or its flag", async () => {
  using space = evalProject(CASES);
  for (
    const [config, message] of [
      [{ merge: ["log"], filter: ["rain"] }, /^`filter` has no effect with `merge`/],
      [{ compare: ["a", "b"], minPassRate: 0 }, /^`minPassRate` has no effect with `compare`/],
      [{ regrade: "log", variants: [{ model: "good" }] }, /^`variants` has no effect with `regrade`/],
      [{ record: "a", replay: "a" }, /^`record` has no effect with `replay`/],
      [{ merge: [] }, /^`merge` needs at least one log/],
      [{ allowStale: true }, /^`allowStale` needs `replay`/],
    ]
  ) {
    await assert.rejects(run(space, config), { message });
  }
  const { code, stderr } = await space.agent(["eval", "--merge", "log", "--max-cost", "1"]);
  assert.deepEqual([code, /--max-cost has no effect with --merge/.test(stderr)], [2, true]);
});

Deno.test("a run that is stopped before it starts leaves an earlier log alone", async () => {
  using space = evalProject(CASES);
  const config = { variants: [{ runtime: ownAgent("own", "Wet.") }], log: space.path("log") };
  await run(space, config);
  const before = space.read("log");
  await assert.rejects(run(space, { ...config, signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.equal(space.read("log"), before);
});

Deno.test("in a replay, LLM_MODEL counts as --model does", async () => {
  using space = evalProject(CASES);
  await using provider = twoModels();
  await run(space, { record: space.path("recorded"), variants: [{ model: "good" }] }, provider.env);
  const replay = (env) => evalJson(space, ["--replay", "recorded"], { env });
  for (const env of [{}, { LLM_MODEL: "good" }, { LLM_MODEL: "good:latest" }]) {
    assert.equal((await replay(env)).code, 0);
  }

  const { code, report } = await replay({ LLM_MODEL: "poor" });
  assert.deepEqual([code, report.cases.map(({ stage }) => stage)], [3, ["recording", "recording"]]);
  assert.match(report.record_commands[0], /--model poor /);
  space.write({ ".env": "LLM_MODEL=poor\n" });
  assert.equal((await replay({})).code, 3);
  assert.equal((await evalJson(space, ["--replay", "recorded", "--model", "good"])).code, 0);
});

Deno.test("models are compared under one judge, each with its own price, interval, tokens and time", async () => {
  using space = evalProject({ rain: ["Will it rain?", { LLMJudge: "Says wet." }], wind: CASES.wind });
  const usage = { input: 1_000, output: 100 };
  await using provider = scriptedProvider((body) => (
    { text: isJudge(body) ? '{"reason":"Yes.","pass":true}' : ANSWERS[body.model], usage }
  ));
  const agent = (...args) => space.agent(["eval", ...args], { env: provider.env });
  const both = ["--model", "good", "--model", "poor", "--price", "good=10,100", "--price", "poor=1,10"];
  const { runs } = (await agent(...both, "--format", "json")).json();
  assert.deepEqual(provider.requests.filter(isJudge).map(({ model }) => model), ["good", "good"]);
  assert.deepEqual(runs.map(({ usage, judge_model }) => [usage.cost, judge_model]), [[0.04, "good"], [
    0.004,
    "good",
  ]]);
  assert.match(
    (await agent(...both)).stdout,
    /Pass rate +100% +50%\n +95% interval +34–100% +9–91%\n +Cost +\$0.0400 +\$0.00400\n +Tokens +2,200 +2,200\n +Median time +[\d.]+ s +[\d.]+ s/,
  );
  assert.deepEqual([median([9, 1, 2]), median([10, 1, 4, 2])], [2, 3]);

  // The judge's calls cost what the judge does.
  const judged = ["--model", "poor", "--judge-model", "good", ...both.slice(4)];
  assert.equal((await agent(...judged, "--format", "json")).json().judge_usage.cost, 0.02);
  assert.match(
    (await agent(...judged, "--max-cost", "0.01", "--concurrency", "1")).stderr,
    /did not run: wind/,
  );
  const mistyped = await agent(...both, "--price", "god=1,1");
  assert.deepEqual([mistyped.code, /names god, but this run has good and poor/.test(mistyped.stderr)], [
    2,
    true,
  ]);

  for (const model of ["good", "poor"]) await agent("--model", model, "--log", model);
  assert.match((await agent("--compare", "good", "poor")).stdout, /different judges, good and poor/);
});

Deno.test("a baseline gives the lift of each skill", async () => {
  const wet = { ResponseContains: "wet" };
  using space = evalProject({
    rain: ["weather", { SkillWasLoaded: "weather" }, wet],
    unnamed: ["weather", wet],
    missed: ["Hello", { SkillWasLoaded: "recipes" }, wet],
  });
  await using provider = scriptedProvider((body) => {
    if (body.messages.at(-1).role === "tool") return "wet";
    return promptOf(body) === "weather" && JSON.stringify(body.tools ?? []).includes("load_skill")
      ? load("weather")
      : "dry";
  });
  const { report } = await evalJson(space, ["--baseline"], { env: provider.env });
  const lifts = report.baseline_by_skill.map(({ skill, cases, lift }) => [skill, cases, lift]);
  assert.deepEqual(lifts, [["recipes", 1, 0], ["weather", 2, 1]]);
  const { stdout } = await space.agent(["eval", "--baseline"], { env: provider.env });
  assert.match(stdout, /Lift by skill[^]*weather +2 +100% +0% +\+100 points/);
});

Deno.test("a log names its date, and its commit if there is one", async () => {
  const config = (space) => ({ variants: [{ runtime: ownAgent("own", "Wet.") }], log: space.path("log") });
  const headerIn = async (space) => {
    await run(space, config(space));
    return JSON.parse(space.read("log").split("\n")[0]);
  };
  using plain = evalProject(CASES);
  const start = new Date().toISOString();
  const { date, commit } = await headerIn(plain);
  assert.deepEqual([start <= date && date <= new Date().toISOString(), commit], [true, undefined]);

  using space = gitWorkspace(datasetFile(CASES));
  const head = space.git("rev-parse", "HEAD").trim();
  assert.equal((await headerIn(space)).commit, head);
  space.write(datasetFile({ rain: CASES.rain }));
  assert.equal((await headerIn(space)).commit, `${head}-dirty`);
});
