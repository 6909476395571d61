import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { skillText, workspace } from "./support/cli.js";
import { datasetFile, evalJson } from "./support/eval_project.js";
import { asCaptured, captured, fakeRuntimes, printing } from "./support/fake_runtime.js";
import { CASES, PROMPTS, TIDES } from "./support/tides.js";

const BOTH = ["--runtime", "claude", "--runtime", "pi"];
/** pi never loads the skill. */
const SCRIPTS = { claude: asCaptured("claude"), pi: printing(captured("pi", "negative")) };
const VERDICTS = [
  ...["claude negative pass", "claude positive pass", "claude writing pass"],
  ...["pi negative pass", "pi positive fail", "pi writing fail"],
];
const verdicts = ({ cases }) =>
  cases.map(({ runtime, name, status }) => `${runtime} ${name} ${status}`).sort();
const logOf = ({ stderr }) => /saved in (.*\.jsonl)/.exec(stderr)[1];

function test(name, body) {
  Deno.test({ name, ignore: Deno.build.os === "windows" }, async () => {
    using space = workspace(TIDES);
    const { env, seen } = fakeRuntimes(space, SCRIPTS);
    const run = (...args) => evalJson(space, args, { env });
    await body({ space, env, run, trials: () => seen("prompts").split("\n").length - 1 });
  });
}

test("every format gives each case on each runtime", async ({ space, env, run }) => {
  const { code, report } = await run(...BOTH);
  assert.deepEqual([code, verdicts(report)], [1, VERDICTS]);
  assert.deepEqual(report.runs.map(({ runtime, pass_rate }) => [runtime, pass_rate]), [["claude", 1], [
    "pi",
    1 / 3,
  ]]);
  const formats = {
    text: /Case +claude +pi\n.*positive +✓ pass +✗ fail/,
    markdown: /\| Case \| claude \| pi \|\n.*\n.*positive \| ✓ pass \| ✗ fail/,
    html: /<th[^>]*>claude<\/th><th[^>]*>pi<\/th>[^]*positive/,
    junit: /<testsuite [^>]*claude[^>]*failures="0"[^]*<testsuite [^>]*pi[^>]*failures="2"/,
  };
  for (const [format, pattern] of Object.entries(formats)) {
    assert.match((await space.agent(["eval", ...BOTH, "--format", format], { env })).stdout, pattern);
  }
});

test("repeats and a baseline run on each runtime", async ({ run, trials }) => {
  const { report } = await run(...BOTH, "--repeat", "2", "--baseline");
  assert.deepEqual(verdicts(report), VERDICTS);
  assert.equal(trials(), 24);
  assert.deepEqual(report.runs.map(({ baseline }) => baseline.lift > 0), [true, false]);
});

test("shards merge into the whole table", async ({ space, run }) => {
  const logs = [logOf(await run(...BOTH, "--shard", "1/2")), logOf(await run(...BOTH, "--shard", "2/2"))];
  assert.deepEqual(
    verdicts((await space.agent(["eval", "--merge", ...logs, "--format", "json"])).json()),
    VERDICTS,
  );
});

test("a resumed run repeats only the errors", async ({ space, run, trials }) => {
  fakeRuntimes(space, { pi: "exit 1" });
  assert.equal((await run(...BOTH)).report.summary.errored, 3);
  fakeRuntimes(space, SCRIPTS);
  assert.deepEqual([verdicts((await run(...BOTH, "--resume")).report), trials()], [VERDICTS, 9]);
});

test("new checks regrade a run without the runtimes", async ({ space, run, trials }) => {
  const log = logOf(await run(...BOTH));
  space.write(datasetFile({ ...CASES, negative: [PROMPTS.negative, { ResponseContains: "Bergen" }] }));
  const { report } = await run("--regrade", log);
  assert.deepEqual(verdicts(report), VERDICTS.map((line) => line.replace("negative pass", "negative fail")));
  assert.equal(trials(), 6);
});

test("a comparison finds what got worse on one runtime", async ({ space, run }) => {
  const before = logOf(await run(...BOTH));
  fakeRuntimes(space, { claude: printing(captured("claude", "negative")) });
  const { code, stdout } = await space.agent(["eval", "--compare", before, logOf(await run(...BOTH))]);
  assert.equal(code, 1);
  assert.match(stdout, /claude.*positive|positive.*claude/);
});

test("a recording replays with no runtime, holds no key, and says when it is stale", async ({ space, env }) => {
  const key = "sk-made-up-0123456789";
  fakeRuntimes(space, { claude: `echo "$ANTHROPIC_API_KEY" > leak.txt\n${SCRIPTS.claude}` });
  await evalJson(space, [...BOTH, "--record", "tapes"], { env: { ...env, ANTHROPIC_API_KEY: key } });
  const tapes = readdirSync(space.path("tapes"), { recursive: true }).filter((path) =>
    path.endsWith(".json")
  );
  const stored = tapes.map((path) => space.read(join("tapes", path))).join("");
  assert.deepEqual(["leak.txt", key, space.root].map((text) => stored.includes(text)), [true, false, false]);

  const replay = async () =>
    (await evalJson(space, ["--replay", "tapes"], { env: { PATH: "/nowhere" } })).report;
  const stale = async () => (await replay()).cases.filter(({ stage }) => stage === "recording");
  assert.deepEqual(verdicts(await replay()), VERDICTS);
  space.write({ "skills/tides/SKILL.md": TIDES["skills/tides/SKILL.md"].replace("14:37", "15:00") });
  assert.deepEqual(verdicts({ cases: await stale() }), ["claude positive error", "claude writing error"]);
  space.write({ ...TIDES, "skills/sums/SKILL.md": skillText("sums", "Adds.") });
  assert.deepEqual((await stale()).map(({ reason }) => /sums/.test(reason)), Array(6).fill(true));
});

test("a damaged recording of one runtime is not passed over", async ({ space, run }) => {
  await run(...BOTH, "--record", "tapes");
  space.write({ "tapes/@pi/recording.json": "<<<<<<< HEAD\n" });
  const { code, stderr } = await space.agent(["eval", "--replay", "tapes"]);
  assert.deepEqual([code, /recording of pi/.test(stderr)], [2, true]);
});

test("an edit to a key that only the runtime reads is run again on resuming", async ({ space, run, trials }) => {
  await run("--runtime", "claude");
  space.write({
    "skills/tides/SKILL.md": TIDES["skills/tides/SKILL.md"].replace("name:", "model: haiku\nname:"),
  });
  await run("--runtime", "claude", "--resume");
  assert.equal(trials(), 6);
});
