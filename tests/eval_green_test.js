// Exit 0 means that every case that was asked for ran, and that every check was decided.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import * as fc from "fast-check";
import { workspace } from "./support/cli.js";
import { asFirstLog, call, evalJson, isJudge, load, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { NOON, steps, tideDataset, tideProject } from "./support/tide_project.js";

const LOADED = { SkillWasLoaded: "tides" };
const TWO = { a: [NOON], b: [NOON] };
const codesOf = async (space, commands, options) =>
  (await Array.fromAsync(commands, (args) => space.agent(["eval", ...args], options))).map(({ code }) =>
    code
  );

Deno.test("with no model, a partly checked case is no pass, and the message says what to set", async () => {
  using space = tideProject({ partly: [LOADED, NOON], whole: [LOADED] });
  const { code, report, cases, stderr } = await evalJson(space, ["--filter", "partly"]);
  assert.deepEqual([code, cases.partly.status, cases.partly.partly_checked, report.pass_rate], [
    1,
    "skipped",
    true,
    null,
  ]);
  assert.match(stderr, /OPENROUTER_API_KEY.*--selection-only/);
  const lenient = ["--filter", "partly", "--no-fail-on-skip"];
  const commands = [
    ["--filter", "whole"],
    ["--selection-only"],
    lenient,
    [...lenient, "--min-pass-rate", "1"],
    ["--min-pass-rate", "0"],
  ];
  assert.deepEqual(await codesOf(space, commands), [0, 0, 0, 1, 1]);
});

Deno.test("the router does not stand in for a model whose key is missing", async () => {
  using space = tideProject({ whole: [LOADED] });
  const { code, stderr } = await space.agent(["eval"], { env: { LLM_MODEL: "some-model" } });
  assert.deepEqual([code, /OPENAI_API_KEY/.test(stderr)], [2, true]);
});

Deno.test("a case with no check is not green beside one that passes", async () => {
  using space = tideProject({ whole: [LOADED], empty: [] });
  assert.deepEqual(await codesOf(space, [[]]), [1]);
});

Deno.test("the bundled skill_loading is wholly decided with no model, on one screen that says who chose", async () => {
  using space = workspace();
  const { code, stdout, stderr } = await space.agent(["eval", "--dataset", "skill_loading"]);
  const lines = (stdout + stderr).trimEnd().split("\n");
  assert.deepEqual([code, lines.length <= 15], [0, true], stdout);
  assert.match(stdout, /Checks .* 0 skipped\n[^]*the offline router chose the skills.*\n.*0 skipped\n$/);
});

Deno.test("a report gives a cause once, however many cases share it", async () => {
  using space = tideProject(
    Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`c${at}`, [LOADED, NOON]])),
  );
  await using provider = scriptedProvider(() => ({ status: 400, error: "No such luck." }));
  const offline = await space.agent(["eval"]);
  const refused = await space.agent(["eval"], { env: provider.env });
  assert.equal(offline.stdout.match(/needs a model/g).length, 1);
  assert.equal(refused.stdout.match(/No such luck/g).length, 1);
  for (const { stdout } of [offline, refused]) assert.ok(stdout.split("\n").length < 24, stdout);
});

Deno.test("MaxCost is not decided while the cost of any call is unknown", async () => {
  using space = tideProject({ a: [NOON, { MaxCost: 0.01 }] });
  for (const cost of [undefined, 0.001]) {
    const first = { ...load("tides"), usage: { cost } };
    await using provider = scriptedProvider(steps(first, { text: "noon", usage: { input: 900_000 } }));
    const run = (...args) => evalJson(space, args, { env: provider.env });
    const unknown = await run();
    const priced = await run("--price", "1,1");
    assert.deepEqual([unknown.code, unknown.cases.a.status, unknown.report.usage.cost], [
      1,
      "skipped",
      undefined,
    ]);
    assert.equal(priced.cases.a.stage, "over_budget");
  }
});

Deno.test("a second price is refused, and the model that judged itself is named", async () => {
  using space = tideProject({ a: [{ LLMJudge: "Says noon." }] });
  await using provider = scriptedProvider((body) => isJudge(body) ? '{"reason":"Yes.","pass":true}' : "noon");
  const run = (...args) =>
    space.agent(["eval", "--model", "dear", "--model", "cheap", ...args], { env: provider.env });
  const twice = await run("--price", "1000,1000", "--price", "1,1");
  assert.deepEqual([twice.code, /takes one price/.test(twice.stderr)], [2, true]);
  const { stdout } = await run("--output", "r.md", "--output", "r.html", "--output", "r.xml");
  for (const text of [stdout, ...["r.md", "r.html", "r.xml"].map(space.read)]) {
    assert.match(text, /In dear, the model under test judged its own work/);
  }
  assert.doesNotMatch((await run("--judge-model", "third")).stdout, /judged its own/);
});

Deno.test("a comparison is green only if every run is complete", async () => {
  using space = tideProject(TWO);
  await using good = scriptedProvider(() => "noon");
  await using half = scriptedProvider((body) => promptOf(body).endsWith("b") ? { status: 400 } : "noon");
  await using down = scriptedProvider(() => ({ status: 400 }));
  const logs = {
    old: [good],
    same: [good],
    refused: [half],
    down: [down],
    stopped: [good, "--concurrency", "1", "--price", "1000,1000", "--max-cost", "0.001"],
    shard: [good, "--shard", "1/2"],
    filtered: [good, "--filter", "a"],
  };
  await Array.fromAsync(
    Object.entries(logs),
    ([name, [{ env }, ...args]]) => space.agent(["eval", "--log", name, ...args], { env }),
  );
  const comparisons = {
    "old same": 0,
    "shard shard": 0,
    "old refused": 3,
    "refused old": 3,
    "old stopped": 1,
    "old shard": 1,
    "shard old": 1,
    "old filtered": 1,
    "old filtered --no-fail-on-skip": 0,
    "old same down": 3,
    "old same --filter a": 2,
    "old same --min-pass-rate 1": 2,
  };
  const codes = await codesOf(
    space,
    Object.keys(comparisons).map((words) => ["--compare", ...words.split(" ")]),
  );
  assert.deepEqual(
    Object.fromEntries(Object.keys(comparisons).map((words, at) => [words, codes[at]])),
    comparisons,
  );
});

Deno.test("a run of selection alone compares with its like, of any age, but not with a whole run", async () => {
  using space = tideProject({ a: [LOADED, NOON], b: ["NoSkillLoaded", NOON] });
  await using provider = scriptedProvider(steps(load("tides"), "noon"));
  const runs = [["--log", "whole"], ["--log", "picks", "--output", "picks.json", "--selection-only"]];
  await codesOf(space, runs, { env: provider.env });
  const asEarlier = (file) => space.read(file).replace(/,\s*"requested": ?true/g, "");
  space.write({ old: asEarlier("picks"), "old.json": asEarlier("picks.json") });
  const pairs = [["picks", "picks"], ["old", "old"], ["old.json", "old.json"], ["whole", "picks"]];
  assert.deepEqual(await codesOf(space, pairs.map((pair) => ["--compare", ...pair])), [0, 0, 0, 1]);
});

Deno.test("a pass with a skipped check in an earlier version's log is read as partly checked", async () => {
  using space = tideProject({ a: [LOADED, NOON] });
  await space.agent(["eval", "--log", "run"]);
  space.write({
    run: asFirstLog(space.read("run")).replace('"status":"skipped","stage"', '"status":"pass","stage"'),
  });
  const { code, cases: { a } } = await evalJson(space, ["--merge", "run"]);
  assert.deepEqual([code, a.status, a.partly_checked], [1, "skipped", true]);
});

Deno.test("shards of different datasets do not merge, in a log of any age", async () => {
  using space = tideProject(TWO);
  await using provider = scriptedProvider(() => "noon");
  await space.agent(["eval", "--shard", "1/2", "--log", "1"], { env: provider.env });
  space.write(tideDataset({ top: [NOON], ...TWO }));
  await space.agent(["eval", "--shard", "2/2", "--log", "2"], { env: provider.env });
  for (const name of ["1", "2"]) {
    space.write({ [`old${name}`]: space.read(name).replace(/"plan":"\w+",/, "") });
  }
  for (const logs of [["1", "2"], ["old1", "old2"]]) {
    const { code, stderr } = await space.agent(["eval", "--merge", ...logs]);
    assert.deepEqual([code, /shards of different datasets/.test(stderr)], [2, true]);
  }
});

Deno.test("a merge keeps a failure in either order, and refuses a flag that it would ignore", async () => {
  using space = tideProject(TWO);
  let answer = "noon";
  await using provider = scriptedProvider((body) => promptOf(body).endsWith("b") ? answer : "noon");
  await space.agent(["eval", "--log", "old"], { env: provider.env });
  answer = "dusk";
  await space.agent(["eval", "--log", "new"], { env: provider.env });
  const merges = [["old", "old"], ["new", "old"], ["old", "new"], [
    "new",
    "--filter",
    "b",
    "--min-pass-rate",
    "0.5",
  ]];
  assert.deepEqual(await codesOf(space, merges.map((args) => ["--merge", ...args])), [0, 1, 1, 2]);
});

Deno.test("a log that lacks a baseline's run, or a whole runtime, is not green", {
  ignore: Deno.build.os === "windows",
}, async () => {
  using space = tideProject();
  await using provider = scriptedProvider(() => "noon");
  const runs = [["--log", "lift", "--baseline"], [
    "--log",
    "two",
    "--runtime",
    "agent",
    "--runtime-command",
    "echo noon",
  ]];
  assert.deepEqual(await codesOf(space, runs, { env: provider.env }), [0, 0]);
  space.write({
    lift: space.read("lift").replace(/^.*"attempt":1,"baseline":true.*\n/m, ""),
    two: space.read("two").split("\n\n")[0],
  });
  assert.deepEqual(await codesOf(space, [["--merge", "lift"], ["--merge", "two"]]), [1, 2]);
});

Deno.test("a regrade leaves out only what the saved run was told to leave out", async () => {
  using space = tideProject({ a: [LOADED, NOON], b: [LOADED, NOON] });
  await using provider = scriptedProvider(steps(load("tides"), "noon"));
  const runs = [["--log", "part", "--filter", "a"], ["--log", "picks", "--selection-only"], [
    "--log",
    "whole",
  ]];
  await codesOf(space, runs, { env: provider.env });
  const regrades = ["part", "picks", "whole"].map((log) => ["--regrade", log]);
  assert.deepEqual(await codesOf(space, regrades), [0, 0, 0]);
  space.write(tideDataset({ a: [LOADED, NOON], b: [LOADED, NOON], c: [LOADED] }));
  assert.deepEqual(await codesOf(space, regrades), [0, 3, 3]);
});

Deno.test("a green run that loses any one input is no longer green", async () => {
  const checks = [LOADED, NOON, { ToolWasCalled: "list_files" }, { MaxCost: 1 }, { LLMJudge: "Says noon." }];
  const other = { "evals/e.json": tideDataset({ c: checks })["evals/d.json"] };
  using green = tideProject({ a: checks, b: checks }, other);
  const work = steps(load("tides"), call("list_files", {}), "noon");
  await using provider = scriptedProvider((body) =>
    isJudge(body) ? '{"reason":"Yes.","pass":true}' : work(body)
  );
  await using refusing = scriptedProvider(() => ({ status: 401 }));
  const price = ["--price", "1,1"];
  const saves = [["--record", "tapes"], ["--log", "old"], ["--log", "new"]];
  const shards = [1, 2].map((index) => ["--shard", `${index}/2`, "--log", `shard${index}`]);
  await codesOf(green, [...saves, ...shards].map((args) => [...args, ...price]), { env: provider.env });

  const remove = (file) => ({ space }) => Deno.removeSync(space.path(file));
  const edit = (file, change) => ({ space }, share) =>
    space.write({ [file]: change(space.read(file), share) });
  const cutOff = (text, share) => text.slice(0, Math.floor((text.trimEnd().length - 1) * share));
  const dropLine = (text, share) => {
    const lines = text.trimEnd().split("\n");
    return lines.toSpliced(Math.floor(lines.length * share), 1).join("\n");
  };
  const misspell = (text, share) => {
    const keys = [...text.matchAll(/"(cases|inputs|evaluators|ResponseContains|MaxCost)"/g)];
    const { index } = keys[Math.floor(keys.length * share)];
    return text.slice(0, index + 2) + text.slice(index + 3);
  };
  const ofFiles = (files, changes) =>
    files.flatMap((file) => [remove(file), ...changes.map((how) => edit(file, how))]);
  const ofDatasets = ["evals/d.json", "evals/e.json"].flatMap((
    file,
  ) => [edit(file, cutOff), edit(file, misspell)]);
  const withoutCase = (args) => async ({ space }) => {
    space.write(tideDataset({ b: checks }));
    await space.agent(["eval", ...args, ...price], { env: provider.env });
  };
  const modes = {
    live: [price, [
      (run) => run.env = {},
      (run) => run.env = refusing.env,
      (run) => run.args = [],
      remove("skills/tides/SKILL.md"),
      ...ofDatasets,
    ]],
    replay: [["--replay", "tapes"], [
      ...ofFiles(["tapes/recording.json", "tapes/d/a.json", "tapes/e/c.json"], [cutOff]),
      edit("tapes/recording.json", (text) => JSON.stringify({ ...JSON.parse(text), price: undefined })),
      ...ofDatasets,
    ]],
    merge: [["--merge", "shard1", "shard2"], [
      (run, share) => run.args = ["--merge", share < 0.5 ? "shard1" : "shard2"],
      withoutCase(shards[1]),
      ...ofFiles(["shard1", "shard2"], [cutOff, dropLine]),
    ]],
    compare: [["--compare", "old", "new"], [
      withoutCase(["--log", "new"]),
      ...ofFiles(["old", "new"], [cutOff, dropLine]),
    ]],
  };

  async function exitCode(args, damage, share) {
    using space = workspace();
    cpSync(green.folder, space.folder, { recursive: true });
    const run = { space, args, env: provider.env };
    await damage(run, share);
    return (await space.agent(["eval", ...run.args], { env: run.env })).code;
  }
  const place = fc.integer({ min: 0, max: 999 }).map((at) => at / 1000);
  for (const [mode, [args, damages]] of Object.entries(modes)) {
    assert.equal(await exitCode(args, () => {}), 0, mode);
    // Each run of the property tries every damage, at places that the seed chooses.
    const places = fc.noBias(fc.array(place, { minLength: damages.length, maxLength: damages.length }));
    await fc.assert(
      fc.asyncProperty(places, async (shares) => {
        const codes = await Array.fromAsync(damages, (damage, at) => exitCode(args, damage, shares[at]));
        assert.deepEqual(codes.flatMap((code, at) => code === 0 ? `${mode}, damage ${at}` : []), []);
      }),
      { seed: 24, numRuns: 2, endOnFailure: true },
    );
  }
});
