import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { byPrompt, call, evalJson, evalProject, isJudge, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const WEATHER = { SkillWasLoaded: "weather" };
const pick = (cases, field) =>
  Object.fromEntries(Object.values(cases).map((item) => [item.name, item[field]]));

Deno.test("with no model the router selects, and other checks are skipped", async () => {
  using space = evalProject({
    rain: ["Weather forecast for Oslo: rain?", WEATHER, { ResponseContains: "Oslo" }],
    wordy: ["Hello", "ResponseNotEmpty"],
  });
  const json = await evalJson(space);
  const text = await space.agent(["eval"]);
  const none = await space.agent(["eval", "--filter", "wordy"]);
  assert.deepEqual([json.code, json.report.model, json.report.select], [1, null, "router"]);
  assert.deepEqual(json.report.summary, { passed: 0, failed: 0, errored: 0, skipped: 2 });
  assert.deepEqual(json.cases.rain.checks.map(({ status }) => status), ["pass", "skipped"]);
  assert.match(text.stdout, /1 passed, 0 failed, 0 errored, 2 skipped[^]*No model.*offline router/);
  assert.equal(none.code, 2);
  assert.match(none.stdout, /wordy/);
});

Deno.test("a failure names its stage, and selection is scored for each skill", async () => {
  const codes = { FileWasRead: { skill_name: "weather", file_path: "references/codes.md" } };
  const read = (file_path) => call("read_skill_file", { skill_name: "weather", file_path });
  const rain = { ResponseContains: "rain" };
  const expected = {
    fine: [[WEATHER, codes, rain], [load("weather"), read("references/codes.md"), "rain"]],
    not_discovered: [[{ SkillWasLoaded: "broken" }], ["no"]],
    not_offered: [[{ SkillWasLoaded: "manual" }], ["no"]],
    other_chosen: [[WEATHER, rain], [load("recipes"), "soup"]],
    not_chosen: [[WEATHER], ["no"]],
    unwanted_skill: [["NoSkillLoaded"], [load("weather"), "hi"]],
    reference_unread: [[WEATHER, codes, rain], [load("weather"), "sun"]],
    tool_failed: [[rain], [read("nothing.md"), "sorry"]],
    limit_reached: [[rain], [load("weather"), read("references/codes.md"), load("recipes")]],
    tool_use: [[{ ToolWasCalled: "read_file" }], ["no"]],
    answer_wrong: [[rain], [read("nothing.md"), read("references/codes.md"), "sun"]],
    over_budget: [[{ MaxModelRequests: 1 }], [load("weather"), "rain"]],
    provider: [[WEATHER], [{ status: 400 }]],
  };
  const entries = Object.entries(expected);
  using space = evalProject(
    Object.fromEntries(entries.map(([name, [checks]]) => [name, [name, ...checks]])),
    {
      "skills/broken/SKILL.md": new Uint8Array([0xff, 0xfe, 0]),
      "skills/manual/SKILL.md": skillText("manual", "By hand.", "Body", "disable-model-invocation: true\n"),
    },
  );
  await using provider = scriptedProvider(
    byPrompt(Object.fromEntries(entries.map(([name, [, replies]]) => [name, replies]))),
  );
  const { code, report, cases } = await evalJson(space, ["--max-steps", "3"], { env: provider.env });

  assert.deepEqual(pick(cases, "stage"), { ...pick(cases, "name"), fine: null });
  assert.deepEqual([code, report.model, report.select], [3, "scripted", "tools"]);
  assert.deepEqual(report.summary, { passed: 1, failed: 11, errored: 1, skipped: 0 });
  assert.match(cases.other_chosen.reason, /recipes/);
  assert.deepEqual(
    report.skills.find(({ skill }) => skill === "weather"),
    { skill: "weather", right: 2, missed: 2, wrong: 1, precision: 2 / 3, recall: 0.5 },
  );
  assert.ok(report.confusions.some(({ expected, loaded }) => expected === "weather" && loaded === "recipes"));
  assert.deepEqual(report.coverage.unreached_skills, ["manual"]);
  assert.deepEqual(report.coverage.unread_references, ["weather/references/winds.md"]);
  assert.ok(Object.values(report.disclosure).every((tokens) => tokens > 0));
});

Deno.test("a mistake in a dataset is refused before any model call", async () => {
  using space = evalProject({ good: ["Hi", WEATHER], bad: ["Hi", { SkillWasLoaded: "wether" }] });
  await using provider = scriptedProvider();
  const [mistake, unknown] = await Array.fromAsync(
    [[], ["--dataset", "sett"]],
    (args) => space.agent(["eval", ...args], { env: provider.env }),
  );
  assert.deepEqual([mistake.code, unknown.code, provider.requests.length], [2, 2, 0]);
  assert.match(mistake.stderr, /set\.yaml:9:\d+: Unknown skill "wether"\. Did you mean "weather"\?/);
  assert.match(unknown.stderr, /Did you mean "set"/);
});

Deno.test("only the project's skills and what they require are offered, unless more are asked for", async () => {
  using space = evalProject({ hi: ["Hi", "NoSkillLoaded"] }, {
    "../home/.agents/skills/private/SKILL.md": skillText("private", "Installed here only."),
    "skills/sums/SKILL.md": skillText("sums", "Sums.", "Add.", "requires_skills: calculator\n"),
  });
  await using provider = scriptedProvider(() => "Hello");
  for (const args of [[], ["--include-skills", "home"]]) await evalJson(space, args, { env: provider.env });
  const offered = provider.requests.map(({ messages }) =>
    ["weather", "calculator", "world-clock", "private"].filter((name) =>
      messages[0].content.includes(`- ${name}:`)
    )
  );
  assert.deepEqual(offered, [["weather", "calculator"], ["weather", "calculator", "private"]]);
});

Deno.test("each case has its own conversation, scratch folder and mocked network", async () => {
  using space = evalProject({
    writer: {
      inputs: ["write", "again"],
      files: { "in.txt": "inline", "data": { from: "files" } },
      http: [{ url: "https://api.example.test/v1/*", json: { mm: 12 } }],
      evaluators: [{ FileContains: { path: "out.txt", text: "mm" } }, { Equals: "copied" }],
    },
    reader: ["read", { FileContains: "out.txt" }],
  }, { "evals/files/a.txt": "copied" });
  const last = ({ messages }) => messages.at(-1).content;
  await using provider = scriptedProvider(byPrompt({
    write: [
      call("http_get", { url: "https://api.example.test/v1/rain" }),
      (body) => call("write_file", { path: "out.txt", content: last(body) }),
      "done",
      call("read_file", { path: "data/a.txt" }),
      last,
    ],
    read: ["nothing"],
  }));
  const { cases } = await evalJson(space, ["--concurrency", "1"], { env: provider.env });
  assert.deepEqual(pick(cases, "status"), { writer: "pass", reader: "fail" });
  assert.equal(provider.requests.at(-1).messages.length, 2);
  assert.throws(() => space.read("out.txt"));
});

Deno.test("a mock offers HTTP tools only once a skill that may need them is loaded", async () => {
  const http = [{ url: "https://api.example.test/rain", json: {} }];
  using space = evalProject({ rain: { inputs: "rain", http, evaluators: ["ResponseNotEmpty"] } });
  await using provider = scriptedProvider(byPrompt({
    rain: [call("load_skill", { skill_name: "weather" }), "It will be dry."],
  }));
  await evalJson(space, [], { env: provider.env });
  const offersHttp = ({ tools }) => tools.some((tool) => tool.function.name === "http_get");
  assert.deepEqual(provider.requests.map(offersHttp), [false, true]);
});

Deno.test("the judge has its own model, and its faults are errors", async () => {
  const judged = (rubric, model) => ["Hi", { LLMJudge: { rubric, model } }];
  using space = evalProject({
    yes: judged("yes"),
    no: judged("no", "openai:own"),
    junk: judged("junk"),
    down: judged("down"),
  });
  const rulings = {
    yes: '{"reason":"Good.","pass":true}',
    no: '{"reason":"Rude.","pass":false}',
    junk: "PASS",
    down: { status: 400 },
  };
  await using provider = scriptedProvider(
    byPrompt({ Hi: ["Hello"] }, ({ messages }) => rulings[messages[0].content.split("\n").at(-1)]),
  );
  const { code, cases } = await evalJson(space, ["--judge-model", "wise"], { env: provider.env });
  assert.deepEqual(pick(cases, "status"), { yes: "pass", no: "fail", junk: "error", down: "error" });
  assert.deepEqual([code, cases.junk.stage, cases.down.stage], [3, "judge", "judge"]);
  assert.match(cases.no.reason, /Rude/);
  assert.deepEqual(
    new Set(provider.requests.filter(isJudge).map(({ model }) => model)),
    new Set(["wise", "own"]),
  );
});

Deno.test("--judge-model may be written PROVIDER:NAME", async () => {
  using space = evalProject({ greets: ["Hi", { LLMJudge: "Greets." }] });
  await using provider = scriptedProvider(
    byPrompt({ Hi: ["Hello"] }, () => '{"reason":"Good.","pass":true}'),
  );
  const run = (judge) => evalJson(space, ["--judge-model", judge], { env: provider.env });
  const other = await run("openai:wise");
  const own = await run("openai:scripted");
  assert.deepEqual(provider.requests.filter(isJudge).map(({ model }) => model), ["wise", "scripted"]);
  assert.deepEqual([other.code, other.report.self_judged, own.report.self_judged], [0, false, true]);
});

Deno.test("repeats give rates and mark flaky cases, and --min-pass-rate gates on them", async () => {
  using space = evalProject({ steady: ["steady", { Equals: "yes" }], flaky: ["flaky", { Equals: "yes" }] });
  let calls = 0;
  await using provider = scriptedProvider(
    byPrompt({ steady: ["yes"], flaky: [() => calls++ % 2 ? "yes" : "no"] }),
  );
  const run = (rate) => evalJson(space, ["--repeat", "4", "--min-pass-rate", rate], { env: provider.env });
  const [met, missed] = [await run("75%"), await run("0.76")];
  assert.deepEqual([met.code, missed.code, met.report.pass_rate], [0, 1, 0.75]);
  assert.deepEqual(pick(met.cases, "flaky"), { steady: false, flaky: true });
  assert.deepEqual([met.cases.flaky.status, met.cases.flaky.interval.map((end) => end.toFixed(2))], ["fail", [
    "0.15",
    "0.85",
  ]]);
});

Deno.test("--baseline reports the lift on the answers alone", async () => {
  using space = evalProject({
    needs: ["needs", WEATHER, { Equals: "rain" }],
    knows: ["knows", WEATHER, { Equals: "sun" }],
  });
  const ifOffered = (otherwise) => ({ messages }) =>
    messages[0].content.includes("weather") ? load("weather") : otherwise;
  await using provider = scriptedProvider(
    byPrompt({ needs: [ifOffered("no idea"), "rain"], knows: [ifOffered("sun"), "sun"] }),
  );
  const { code, report } = await evalJson(space, ["--baseline"], { env: provider.env });
  assert.equal(code, 0);
  assert.deepEqual(report.baseline, {
    cases: 2,
    before: 0.5,
    after: 1,
    lift: 0.5,
    better: 1,
    worse: 0,
    p_value: 1,
  });
});

Deno.test("a skill's own datasets run from its folder, and --skill narrows to them", async () => {
  const queries = JSON.stringify([{ query: "Weather forecast: rain?", should_trigger: true }, {
    query: "Hi",
    should_trigger: false,
  }]);
  using space = evalProject({ soup: ["Soup", { SkillWasLoaded: "recipes" }] }, {
    "skills/weather/evals/eval_queries.json": queries,
  });
  const runs = [
    await evalJson(space, ["--skill", "weather"]),
    await evalJson(space, [], { cwd: space.path("skills/weather") }),
  ];
  for (const { code, report } of runs) {
    assert.deepEqual([code, report.cases.map(({ dataset }) => dataset)], [
      0,
      Array(2).fill("weather/eval_queries"),
    ]);
  }
});

Deno.test("a bundled dataset runs against the bundled skills, whatever the project holds", async () => {
  using space = workspace({ "skills/world-clock/SKILL.md": skillText("world-clock", "Something else.") });
  const { report } = await evalJson(space, ["--dataset", "skill_loading"]);
  assert.ok(report.skills.find(({ skill }) => skill === "world-clock").right > 0);
});

Deno.test("a misspelt tool, which ToolNotCalled would always pass, is warned of", async () => {
  using space = evalProject({
    rain: ["Will it rain?", { SkillWasLoaded: "weather" }, { ToolNotCalled: "read_fiel" }],
  });
  const { code, stderr } = await space.agent(["eval", "--selection-only"]);
  assert.equal(code, 0);
  assert.match(stderr, /evals\/set.yaml:6:24: There is no tool "read_fiel". Did you mean "read_file"\?/);
});
