import assert from "node:assert/strict";
import { AGENT, skillText, workspace } from "./support/cli.js";
import {
  byPrompt,
  call,
  datasetFile,
  evalJson,
  evalProject,
  load,
  promptOf,
} from "./support/eval_project.js";
import { asCaptured, fakeRuntimes } from "./support/fake_runtime.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { TIDES } from "./support/tides.js";

const [RAIN, SOUP] = ["Will it rain, by the forecast?", "Soup for dinner?"];
const CASES = {
  rain: [RAIN, { SkillWasLoaded: "weather" }, { ResponseContains: "wet" }],
  soup: [SOUP, { SkillWasLoaded: "recipes" }, { ResponseContains: "leek" }],
};
const REPLIES = { [RAIN]: [load("weather"), "Wet."], [SOUP]: [load("recipes"), "Leek soup."] };
const [WEATHER, RECIPES] = ["weather", "recipes"].map((name) => `skills/${name}/SKILL.md`);
const REPLAY = ["--replay", "tapes"];

function edit(space, file, from, to) {
  assert.ok(space.read(file).includes(from));
  space.write({ [file]: space.read(file).replace(from, to) });
}

async function record(space, replies = REPLIES, flags = []) {
  await using provider = scriptedProvider(byPrompt(replies, () => '{"reason":"Yes.","pass":true}'));
  assert.equal((await evalJson(space, ["--record", "tapes", ...flags], { env: provider.env })).code, 0);
}

async function staleIn(space, options) {
  const { report } = await evalJson(space, REPLAY, options);
  assert.equal(report.summary.passed + report.cases.filter(({ stale }) => stale).length, report.cases.length);
  return report.cases.filter(({ stale }) => stale).map(({ name }) => name);
}

Deno.test("a case that ended before the model saw the body outlives an edit to it, on another day too", async () => {
  using space = evalProject(CASES, {
    "skills/weather/evals/eval_queries.json": JSON.stringify([{ query: RAIN, should_trigger: true }]),
  });
  await record(space);
  edit(space, WEATHER, "these steps", "these, steps");
  // These two zones never have the same date.
  for (const TZ of ["Pacific/Kiritimati", "Pacific/Pago_Pago"]) {
    assert.deepEqual(await staleIn(space, { env: { TZ } }), ["rain"]);
  }
});

Deno.test("a description is stale only where it was shown, and as it was shown", async () => {
  using space = evalProject(CASES);
  await record(space);
  edit(space, WEATHER, "rain, wind", "rain,   wind");
  assert.deepEqual(await staleIn(space), []);
  edit(space, WEATHER, "rain,", "rain");
  assert.deepEqual(await staleIn(space), ["rain", "soup"]);

  await record(space, { [RAIN]: [], [SOUP]: [] }, ["--select", "router", "--selection-only"]);
  edit(space, WEATHER, "a city", "a town");
  assert.deepEqual(await staleIn(space), []);
});

Deno.test("a fixture, or a skill's file, is stale only if it changes what a tool said", async () => {
  const withFiles = (files) =>
    datasetFile({ rain: { inputs: RAIN, files, evaluators: CASES.rain.slice(1) } });
  using space = evalProject({}, withFiles({ read: "1", unread: "1" }));
  await record(space, { [RAIN]: [load("weather"), call("read_file", { path: "read" }), "Wet."] });
  space.write({ ...withFiles({ read: "1", unread: "2" }), "skills/weather/references/winds.md": "New" });
  assert.deepEqual(await staleIn(space), []);
  space.write(withFiles({ read: "2", unread: "1" }));
  assert.deepEqual(await staleIn(space), ["rain"]);
});

Deno.test("a changed prompt, search result or list of names never replays as a pass", async () => {
  using space = evalProject(CASES);
  await record(space, {
    ...REPLIES,
    [RAIN]: [call("search_skills", { query: "recipes" }), ...REPLIES[RAIN]],
  });
  edit(space, RECIPES, "name: recipes", "name: recipes\ntags: [food]");
  assert.deepEqual(await staleIn(space), ["rain"]);
  edit(space, "evals/set.yaml", SOUP, "Soup, for dinner?");
  assert.deepEqual(await staleIn(space), ["rain", "soup"]);

  using routed = evalProject(CASES);
  await using provider = scriptedProvider(() => "Wet leek.");
  await evalJson(routed, ["--record", "tapes", "--select", "router"], { env: provider.env });
  routed.write({ "skills/maps/SKILL.md": skillText("maps", "Routes.") });
  assert.deepEqual(await staleIn(routed), ["rain", "soup"]);
});

Deno.test("stale and unrecorded cases get the router's opinion, which is no pass, in every format", async () => {
  using space = evalProject(CASES);
  await record(space);
  for (const format of ["text", "markdown", "html"]) {
    assert.doesNotMatch((await space.agent(["eval", ...REPLAY, "--format", format])).stdout, /record again/);
  }
  edit(space, WEATHER, "these steps", "those steps");
  space.write(datasetFile({ ...CASES, fresh: ["Knit a scarf", { SkillWasLoaded: "recipes" }] }));
  const { code, report, cases } = await evalJson(space, REPLAY);
  assert.deepEqual([code, report.summary, report.checks.passed], [3, {
    passed: 1,
    failed: 0,
    errored: 2,
    skipped: 0,
  }, 2]);
  assert.deepEqual(
    [cases.rain, cases.fresh].map(({ stale: { why, router } }) => [why, router.status]),
    [["the skill weather changed", "pass"], ["the case fresh is not in it", "fail"]],
  );
  const outputs = ["r.xml", "r.md", "r.html"];
  const { stdout } = await space.agent(["eval", ...REPLAY, ...outputs.flatMap((file) => ["--output", file])]);
  const github = (await space.agent(["eval", ...REPLAY, "--format", "github"])).stdout;
  for (const text of [stdout, github, ...outputs.map(space.read)]) {
    assert.match(text, /ffline router, not the model/);
    assert.match(
      text,
      /agent eval --model scripted --provider openai --record tapes --filter \S*\^rain\$\S* --filter \S*\^fresh/,
    );
  }
  const line = space.read("evals/set.yaml").split("\n").indexOf("  - name: fresh") + 1;
  assert.match(
    github,
    new RegExp(`^::error file=evals/set.yaml,line=${line},title=fresh%3A stale recording::`, "m"),
  );
});

Deno.test("the command that a replay gives records just its stale cases, with the recording's settings", async () => {
  using space = evalProject({ "it's $HOME": CASES.rain, soup: CASES.soup });
  await record(space, REPLIES, [
    "--repeat",
    "2",
    "--max-steps",
    "7",
    "--catalogue",
    "full",
    "--allow-host",
    "a.example",
  ]);
  const manifest = space.read("tapes/recording.json");
  edit(space, WEATHER, "these steps", "those steps");
  const [command] = (await evalJson(space, REPLAY)).report.record_commands;
  await using provider = scriptedProvider(byPrompt(REPLIES));
  const { success } = await new Deno.Command("sh", {
    args: ["-c", command.replace(/^agent/, '"$@"'), "sh", ...AGENT],
    cwd: space.folder,
    clearEnv: true,
    env: { ...space.env, ...provider.env, LLM_MODEL: "another" },
  }).output();
  assert.deepEqual([success, [...new Set(provider.requests.map(promptOf))]], [true, [RAIN]]);
  assert.deepEqual([space.read("tapes/recording.json"), await staleIn(space)], [manifest, []]);
});

Deno.test("stale wins over failed, and --allow-stale lets through nothing but staleness", async () => {
  using space = evalProject(CASES);
  await record(space);
  const codes = async () => [
    (await evalJson(space, REPLAY)).code,
    (await evalJson(space, [...REPLAY, "--allow-stale"])).code,
  ];
  edit(space, WEATHER, "these steps", "those steps");
  assert.deepEqual(await codes(), [3, 0]);
  const failing = [SOUP, { ResponseContains: "onion" }];
  space.write(datasetFile({ ...CASES, soup: failing }));
  assert.deepEqual(await codes(), [3, 1]);
  assert.match((await evalJson(space, REPLAY)).stderr, /1 case could not be graded, and 1 failed/);
  // Only its verdict is stale, and its other check fails.
  space.write(datasetFile({ soup: [...failing, { LLMJudge: "Is kind" }] }));
  assert.deepEqual(await codes(), [3, 1]);
  assert.equal((await evalJson(space, [...REPLAY, "--allow-stale", "--min-pass-rate", "0.5"])).code, 1);
  assert.equal((await space.agent(["eval", "--allow-stale"])).code, 2);
});

Deno.test({
  name: "a runtime's tape outlives paperwork in a skill that it did not open",
  ignore: Deno.build.os === "windows",
}, async () => {
  using space = workspace(TIDES);
  const { env } = fakeRuntimes(space, { claude: asCaptured("claude") });
  await evalJson(space, ["--runtime", "claude", "--record", "tapes"], { env });
  const file = "skills/tides/SKILL.md";
  edit(space, file, "name: tides", 'name: tides\nlicense: MIT\nmetadata:\n  version: "2"');
  assert.deepEqual(await staleIn(space), ["positive", "writing"]);
  const { report, cases } = await evalJson(space, REPLAY);
  assert.deepEqual(cases.positive.stale.router.skills_loaded, ["tides"]);
  assert.deepEqual(report.record_commands, [
    "agent eval --runtime claude --record tapes --filter '^positive$' --filter '^writing$'",
  ]);
  edit(space, file, "license: MIT", "paths: src");
  assert.deepEqual(await staleIn(space), ["positive", "negative", "writing"]);
});

Deno.test({
  name: "a script's linked file counts, and so does any edit where time is checked",
  ignore: Deno.build.os === "windows",
}, async () => {
  const timed = [SOUP, { ResponseContains: "leek" }, { MaxDuration: 99 }];
  using space = evalProject({ rain: CASES.rain, timed }, {
    "skills/weather/scripts/a.sh": '. "$(dirname "$0")/lib.sh"',
    "skills/weather/scripts/lib.sh": { link: "../../../lib.sh" },
    "lib.sh": "echo wet",
  });
  const calls = [
    load("weather"),
    call("run_skill_script", { skill_name: "weather", script: "scripts/a.sh" }),
  ];
  const allow = ["--allow", "scripts"];
  await record(space, { [RAIN]: [...calls, "Wet."], [SOUP]: [...calls, "Leek."] }, allow);
  const statuses = async () =>
    (await evalJson(space, [...REPLAY, ...allow])).report.cases.map(({ status }) => status);
  edit(space, "lib.sh", "echo", "sleep 0; echo");
  assert.deepEqual(await statuses(), ["pass", "error"]);
  edit(space, "lib.sh", "wet", "dry");
  assert.deepEqual(await statuses(), ["error", "error"]);
});
