// The script of action.yml, on a real repository, with the variables that GitHub would set.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { skillText } from "./support/cli.js";
import { byPrompt, datasetFile, load } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { ACTION, runAction, shownAnnotations } from "./support/github_runner.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const test = (name, run) => Deno.test({ name, ignore: Deno.build.os === "windows" }, run);

const CASES = {
  rain: ["Rain forecast?", { SkillWasLoaded: "weather" }],
  odd: ["Umbrella?", { SkillWasLoaded: "weather" }],
};
const weather = (body) => ({
  "skills/weather/SKILL.md": skillText(
    "weather",
    "Weather forecast: rain, wind and temperature in a city.",
    body,
  ),
});
const FILES = {
  ...weather(),
  ...datasetFile(CASES),
  "skills/recipes/SKILL.md": skillText("recipes", "Cooking recipes for dinner, soup and cake."),
  "skills/old/SKILL.md": skillText("old", "Use for knots.", "See [this](gone.md).\n"),
};
const BASELINE = { baseline: "baseline.json", strict: "true" };

async function adopted() {
  const space = gitWorkspace(FILES);
  await space.agent(["validate", "--baseline", "baseline.json", "--update-baseline"]);
  return space;
}

function commit(space) {
  space.commit();
  return space.git("rev-parse", "HEAD").trim();
}

function shallowClone(space) {
  space.git("clone", "--quiet", "--depth=1", pathToFileURL(space.folder).href, "../clone");
  return join(space.root, "clone");
}

Deno.test("no expression is written into a script of the action, and every input is passed on", () => {
  const { steps } = ACTION.runs;
  assert.deepEqual(steps.filter(({ run }) => run.includes("${{")), []);
  const passed = steps.flatMap(({ env = {} }) => Object.values(env)).flatMap((value) =>
    /inputs\.([\w-]+)/.exec(value)?.[1] ?? []
  );
  assert.deepEqual(new Set(passed), new Set(Object.keys(ACTION.inputs)));
});

test("the job is green with a baseline, and red for one new broken link, after which eval still runs", async () => {
  using space = await adopted();
  const base = commit(space);
  const gated = await runAction(space, BASELINE);
  assert.deepEqual(
    [gated.code, /^::error file=evals\/set.yaml,line=6/m.test(gated.log)],
    [1, true],
    gated.log,
  );
  const push = await runAction(space, { ...BASELINE, "fail-on-eval": "false" });
  assert.equal(push.code, 0, push.log);
  assert.match(
    push.log,
    /^::warning file=evals\/set.yaml,line=6,title=odd%3A no skill chosen \(offline router\)/m,
  );
  assert.match(push.summary, /2 cases: 1 passed, 1 failed[^]*does not fail the job/);
  assert.equal((await runAction(space, { ...BASELINE, "eval-flags": "--min-pass-rate 0.9" })).code, 1);

  space.write({
    "skills/recipes/SKILL.md": `${space.read("skills/recipes/SKILL.md")}See [that](lost.md).\n`,
  });
  space.commit();
  const { code, log, summary } = await runAction(space, { ...BASELINE, base });
  assert.equal(code, 1);
  assert.deepEqual(log.match(/^::(error|warning) file=[^,]+/gm).map((line) => line.split("=")[1]), [
    "skills/recipes/SKILL.md",
  ]);
  assert.match(summary, /affect none of 2 cases[^]*lost\.md/);
});

test("a shallow checkout is fetched as far as it takes, or else everything is checked", async () => {
  using space = gitWorkspace(FILES);
  const base = commit(space);
  const more = await space.bash(
    "for _ in {1..101}; do git commit --quiet --allow-empty --message More; done",
  );
  assert.equal(more.code, 0, more.log);
  const cwd = shallowClone(space);
  const origin = space.git("-C", cwd, "remote", "get-url", "origin").trim();
  space.git("-C", cwd, "remote", "set-url", "origin", join(space.root, "nowhere"));
  const blind = await runAction(space, { base, cwd, strict: "true" });
  assert.deepEqual([blind.code, /^::warning.*fetch-depth: 0/m.test(blind.log)], [1, true]);

  space.git("-C", cwd, "remote", "set-url", "origin", origin);
  const fetched = await runAction(space, { base, cwd, strict: "true" });
  assert.deepEqual([fetched.code, /affect none of 2 cases/.test(fetched.summary)], [0, true], fetched.log);
});

test("a stale recording fails the job unless it is told not to, and the summary says how to record", async () => {
  using space = await adopted();
  await using provider = scriptedProvider(
    byPrompt({ "Rain forecast?": [load("weather"), "Wet."], "Umbrella?": [load("weather"), "Yes."] }),
  );
  await space.agent(["eval", "--record", "evals/recorded"], { env: provider.env });
  const inputs = { ...BASELINE, base: commit(space), recording: "evals/recorded" };
  space.write(weather("Look at the sky.\n"));
  for (const [fails, code, level] of [["true", 3, "error"], ["false", 0, "warning"]]) {
    const result = await runAction(space, { ...inputs, "fail-on-stale": fails });
    assert.equal(result.code, code, result.log);
    assert.match(result.log, new RegExp(`^::${level} file=evals/set.yaml,line=2,title=rain%3A stale`, "m"));
    assert.match(result.summary, /2 cases to record again[^]*agent eval .*--record evals\/recorded --since/);
  }
  const lost = await runAction(space, { ...inputs, recording: "nowhere" });
  assert.deepEqual([lost.code, /eval could not run.*\s+nowhere holds no recording/.test(lost.summary)], [
    2,
    true,
  ]);
});

test("inputs stay data, and the bundled datasets never stand in", async () => {
  const folder = "my skills/$(touch made)";
  using space = gitWorkspace({
    [`${folder}/knots/SKILL.md`]: skillText("knots", "Ties knots. Use when asked for a knot."),
  });
  const result = await runAction(space, {
    paths: `\n  ${folder}\r\n`,
    targets: "claude, codex",
    audit: "true",
  });
  assert.equal(result.code, 0, result.log);
  assert.match(result.summary, /There are no datasets[^]*1 skill/);
  assert.deepEqual([...Deno.readDirSync(space.folder)].map(({ name }) => name).sort(), [".git", "my skills"]);
  for (const [name, value] of [["strict", "yes"], ["shard", "x[$(touch made)]/2"], ["shard", "2"]]) {
    const { code, log } = await runAction(space, { [name]: value });
    assert.deepEqual([code, log.startsWith(`::error title=agent::The input ${name} must be `)], [2, true]);
  }
});

test("a changed workflow checks everything, and the datasets of a path run", async () => {
  using space = gitWorkspace({
    "pack/skills/old/SKILL.md": FILES["skills/old/SKILL.md"],
    "pack/evals/set.yaml": "cases: [{ inputs: Hi, evaluators: [SkillWasLoaded: old] }]",
  });
  const inputs = { base: commit(space), paths: "pack" };
  assert.equal((await runAction(space, { ...inputs, strict: "true" })).code, 0);
  const push = await runAction(space, { paths: "pack" });
  assert.deepEqual([push.code, /1 case: 0 passed, 1 failed/.test(push.summary)], [1, true]);
  space.write({ ".github/workflows/skills.yml": "" });
  commit(space);
  assert.equal((await runAction(space, { ...inputs, strict: "true", "fail-on-eval": "false" })).code, 1);
});

test("with no inputs, the job is green only if eval is, or if there are no datasets", async () => {
  using space = gitWorkspace({ "skills/tides/SKILL.md": skillText("tides", "Tide tables. Use for tides.") });
  const codeWith = async (evaluator, inputs) => {
    space.write(datasetFile({ only: ["Tide tables for the tides, please.", ...[evaluator].flat()] }));
    return (await runAction(space, inputs)).code;
  };
  assert.equal((await runAction(space, { "eval-flags": "--min-pass-rate 1" })).code, 2);
  space.write({ "eval/d.yaml": "cases: [{ inputs: Hi, evaluators: [NoSkillLoaded] }]" });
  assert.equal((await runAction(space)).code, 2);
  assert.equal(await codeWith({ SkillWasLoaded: "tides" }), 0);
  assert.equal(await codeWith({ SkillNotLoaded: "tides" }), 1);
  const partly = [{ SkillWasLoaded: "tides" }, { ResponseContains: "noon" }];
  assert.equal(await codeWith(partly), 1);
  assert.equal(await codeWith(partly, { "eval-flags": "--selection-only" }), 0);
});

test("of the ten annotations that GitHub shows, each command gets some, and the first gives their number", async () => {
  const links = Array.from({ length: 23 }, (_, at) => `[Page](gone-${at}.md)\n`).join("");
  const failing = (length) =>
    datasetFile(Object.fromEntries(Array.from({ length }, (_, at) => [`odd-${at}`, CASES.odd])));
  const rules = { "agent-validate.yaml": "rules: { broken-link: error }\n" };
  const skill = { "skills/weather/SKILL.md": skillText("weather", "Gives the forecast of rain.", links) };
  using space = gitWorkspace({ ...skill, ...rules, ...failing(12) });
  const shown = async (run) => shownAnnotations(await run, "error");
  const ofAction = () => shown(runAction(space).then(({ log }) => log));
  const count = (lines, text) => lines.filter((line) => line.includes(text)).length;

  for (const [command, total] of [["validate", 23], ["eval", 12]]) {
    const counted = new RegExp(`^::error title=agent ${command}::${total} errors in all\\..*summary`, "m");
    const alone = await shown(space.agent([command, "--format", "github"]).then(({ stdout }) => stdout));
    assert.match(alone[0], counted);
    assert.match((await ofAction()).join("\n"), counted);
  }
  // With no count to say otherwise, every failure must be shown.
  space.write(failing(4));
  const few = await ofAction();
  assert.deepEqual([count(few, "title=odd-"), count(few, "title=agent eval")], [4, 0]);

  space.write(datasetFile({ rain: CASES.rain }));
  const { code, log } = await runAction(space);
  assert.deepEqual([code, count(shownAnnotations(log, "error"), "broken-link")], [1, 8]);
  assert.equal(count(log.split("\n"), "title=broken-link"), 23);
});
