import assert from "node:assert/strict";
import { readLog } from "../src/eval/log/result_log.ts";
import { evaluate, loadSkills } from "../src/mod.ts";
import { datasetFile, evalJson, evalProject, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const NAMES = ["a", "b", "c", "d", "e"];
const CASES = Object.fromEntries(
  NAMES.map((
    name,
  ) => [name, { inputs: name, metadata: { odd: "ace".includes(name) }, evaluators: [{ Equals: "ja ✓" }] }]),
);
const ONE_BY_ONE = ["--concurrency", "1"];

Deno.test({
  name: "Ctrl-C exits 130, and --resume runs only what is left",
  ignore: Deno.build.os === "windows",
}, async () => {
  using space = evalProject(CASES);
  await using provider = scriptedProvider((_, index) =>
    index === 2 ? (child.kill("SIGINT"), { text: "", stall: true }) : "ja ✓"
  );
  const child = space.spawn(["eval", ...ONE_BY_ONE], { env: provider.env });
  await child.stdin.close();
  const { code, stderr } = await child.output();
  assert.equal(code, 130);
  assert.match(new TextDecoder().decode(stderr), /2 of 5 runs are done.*--resume/);

  const resumed = await evalJson(space, ["--resume", ...ONE_BY_ONE], { env: provider.env });
  assert.deepEqual([resumed.code, resumed.report.summary.passed], [0, 5]);
  assert.deepEqual(provider.requests.slice(3).map(promptOf), ["c", "d", "e"]);
  assert.equal((await space.agent(["eval", "--resume", "--model", "other"], { env: provider.env })).code, 2);
});

Deno.test("--resume repeats errors, edited cases and a torn last line, and nothing else", async () => {
  using space = evalProject(CASES);
  await using provider = scriptedProvider((_, index) => index === 0 ? { status: 400 } : "ja ✓");
  const run = () => evalJson(space, ["--log", "run.jsonl", "--resume", ...ONE_BY_ONE], { env: provider.env });
  assert.equal((await run()).code, 3);
  const bytes = Deno.readFileSync(space.path("run.jsonl"));
  space.write({
    "run.jsonl": bytes.subarray(0, bytes.lastIndexOf(0x9c)),
    ...datasetFile({ ...CASES, c: ["C", "NoSkillLoaded"] }),
  });
  assert.equal((await run()).report.summary.passed, 5);
  assert.deepEqual(provider.requests.slice(5).map(promptOf), ["a", "C", "e"]);
});

Deno.test("a log that is torn at a line end, in a line or in a character resumes, with its traces whole", async () => {
  using space = evalProject(
    Object.fromEntries(NAMES.map((name) => [name, [name, { FileContains: "ø.txt" }]])),
  );
  const solved = [];
  const solve = ({ testCase: { name } }, { folder }) => {
    solved.push(name);
    Deno.writeTextFileSync(`${folder}/ø.txt`, name + "✓".repeat(30_000));
    return { answer: "Done." };
  };
  const log = space.path("run.jsonl");
  const options = {
    datasets: [space.path("evals/set.yaml")],
    catalogue: loadSkills([space.path("skills")]),
    solver: { name: "writer", observes: new Set(["answer", "files"]), solve },
    log,
  };
  await evaluate(options);
  const whole = Deno.readFileSync(log);
  const ends = [...whole.keys()].filter((at) => whole[at] === 10);
  const nearEnds = ends.flatMap((end) => [end - 1, end, end + 1]).slice(1);
  for (
    const length of [
      ...nearEnds,
      ...ends.slice(1).flatMap((end) => [end - 50_000, end - 50_001, end - 50_002]),
    ]
  ) {
    Deno.writeFileSync(log, whole.subarray(0, length));
    solved.length = 0;
    const { summary } = await evaluate({ ...options, resume: log });
    assert.deepEqual([summary.passed, solved.length], [5, ends.filter((end) => end > length).length]);
    const texts = readLog(log)[0].trials.map(({ readRecord }) => readRecord().trace.files[0].text);
    assert.deepEqual(texts.sort(), NAMES.map((name) => name + "✓".repeat(30_000)));
  }
});

Deno.test("--log does not write over another kind of file", async () => {
  using space = evalProject(CASES, { "notes.txt": "mine" });
  assert.equal((await space.agent(["eval", "--log", "notes.txt"])).code, 2);
  assert.equal(space.read("notes.txt"), "mine");
});

Deno.test("a shard with no cases says so", async () => {
  using space = evalProject({ rain: ["Will it rain?", { SkillWasLoaded: "weather" }] });
  const { code, stderr } = await space.agent(["eval", "--shard", "2/2"]);
  assert.equal(code, 2);
  assert.match(stderr, /This shard has no cases/);
});

Deno.test("shards merge into the report of the whole run, and a missing one is refused", async () => {
  using space = evalProject(CASES);
  await using provider = scriptedProvider((body) => promptOf(body) === "d" ? "nei" : "ja ✓");
  const run = (...args) => evalJson(space, args, { env: provider.env });
  await Array.fromAsync([1, 2], (index) => run("--shard", `${index}/2`, "--log", `${index}.jsonl`));
  assert.deepEqual(provider.requests.map(promptOf).sort(), NAMES);
  const whole = await run();
  const merged = await run("--merge", "2.jsonl", "1.jsonl");
  const part = await space.agent(["eval", "--merge", "1.jsonl"]);
  const untimed = ({ stdout }) => stdout.replace(/duration_ms": \d+/g, "");
  assert.deepEqual([merged.code, untimed(merged)], [1, untimed(whole)]);
  assert.deepEqual([part.code, /shard 2\/2/.test(part.stderr)], [2, true]);
});

Deno.test("models and saved runs are compared case by case", async () => {
  using space = evalProject(CASES);
  await using provider = scriptedProvider((body) =>
    body.model === "small" && promptOf(body) === "b" ? "nei" : "ja ✓"
  );
  const run = (...args) => space.agent(["eval", ...args], { env: provider.env });
  const models = await run("--model", "large", "--model", "small", "--format", "json");
  await run("--model", "large", "--log", "old.jsonl");
  await run("--model", "small", "--output", "new.json");
  assert.deepEqual(models.json().cases.filter(({ differs }) => differs).map(({ name }) => name), ["b"]);
  assert.deepEqual([models.code, models.json().runs[1].change.worse], [1, 1]);
  const worse = await run("--compare", "old.jsonl", "new.json");
  const better = await run("--compare", "new.json", "old.jsonl");
  assert.deepEqual([worse.code, better.code], [1, 0]);
  assert.match(worse.stdout, /set +b +✓ pass +✗ fail[^]*-20 points/);
});

Deno.test("--max-cost stops the run, by the provider's cost or by --price", async () => {
  using space = evalProject(CASES);
  await using provider = scriptedProvider(({ model }) => ({
    text: "ja ✓",
    usage: { input: 1000, output: 0, cost: model === "billed" ? 0.5 : undefined },
  }));
  const runs = await Array.fromAsync(
    [["--model", "billed"], ["--price", "400,0"], []],
    (args) => evalJson(space, ["--max-cost", "1", ...ONE_BY_ONE, ...args], { env: provider.env }),
  );
  assert.deepEqual(runs.map(({ code, report }) => [code, report.summary.passed, report.not_run]), [
    [1, 2, 3],
    [1, 3, 2],
    [1, 1, 4],
  ]);
  assert.match(runs[2].stderr, /reports no cost.*--price/);
});

Deno.test("a rate limit is waited out, and a bad key is not tried for every case", async () => {
  using space = evalProject(CASES);
  await using limited = scriptedProvider((_, index) => index < 3 ? { status: 429 } : "ja ✓");
  await using refusing = scriptedProvider(() => ({ status: 401 }));
  const waited = await evalJson(space, [], { env: limited.env });
  const refused = await evalJson(space, ONE_BY_ONE, { env: refusing.env });
  assert.deepEqual([waited.code, refused.code, refused.report.summary.errored, refusing.requests.length], [
    0,
    3,
    5,
    3,
  ]);
});

Deno.test("--filter selects by name, pattern or metadata", async () => {
  using space = evalProject(CASES);
  const { cases } = await evalJson(space, ["--filter", "odd=true", "--filter", "^(B|x)$"]);
  assert.deepEqual(Object.keys(cases), ["a", "b", "c", "e"]);
});

Deno.test("the parts around * in --filter match in their order", async () => {
  using space = evalProject({ "Rain (then) sun": CASES.a, "sun then rain (": CASES.b });
  const { cases } = await evalJson(space, ["--filter", "rain (*SUN"]);
  assert.deepEqual(Object.keys(cases), ["Rain (then) sun"]);
});
