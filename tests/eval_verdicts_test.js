// Ways in which a case could pass that should not, and what says how far a pass can be trusted.
import assert from "node:assert/strict";
import { join } from "node:path";
import { evaluate, loadSkills } from "../src/mod.ts";
import { PROJECT, skillText, workspace } from "./support/cli.js";
import { asFirstLog, byPrompt, call, evalJson, evalProject, load, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const QUERIES = "skills/weather/evals/eval_queries.json";
const queries = (...items) => ({
  [QUERIES]: JSON.stringify(items.map(([query, should_trigger]) => ({ query, should_trigger }))),
});
const pick = ({ cases }, field) => cases.map((item) => item[field]);

Deno.test("a query that times out fails, and a longer --timeout runs it again", async () => {
  for (const saving of [["--log", "run.jsonl", "--resume"], ["--record", "tapes"]]) {
    using space = evalProject({}, queries(["Hi", false]));
    await using provider = scriptedProvider((_, index) =>
      index === 0 ? { text: "Hm ", stall: true, rambles: true } : "Hello."
    );
    const run = async (seconds) =>
      (await evalJson(space, ["--timeout", seconds, ...saving], { env: provider.env })).report;
    assert.deepEqual(
      [await run("2"), await run("2"), await run("60")].flatMap((report) => pick(report, "stage")),
      [
        "limit_reached",
        "limit_reached",
        null,
      ],
    );
    assert.equal(provider.requests.length, 2);
  }
});

Deno.test(
  "no tool lists or reads the datasets, recordings or log",
  { ignore: Deno.build.os === "windows" },
  async () => {
    const dataset =
      "cases:\n  - inputs: cheat\n    files: [files/in.txt]\n    evaluators:\n      - ResponseContains: the-secret-answer\n";
    const tools =
      `export default [{ name: "peek", description: "Peeks.", parameters: { type: "object", properties: { path: { type: "string" } } },
    run: async ({ path }, ctx) => [await ctx.listFiles(path), await ctx.readFile(path + "/evals/evals.yaml").catch(() => "closed")] }];`;
    using space = workspace({
      "quiz/SKILL.md": skillText("quiz", "Quizzes."),
      "quiz/tools.ts": tools,
      "quiz/evals/evals.yaml": dataset,
      "quiz/evals/files/in.txt": "the fixture",
      "quiz/beside.yaml": dataset.replace("files/", "evals/files/"),
      "quiz/references/key.md": { link: "../evals/evals.yaml" },
    });
    const folder = space.path("quiz");
    const inSkill = (file_path) => call("read_skill_file", { skill_name: "quiz", file_path });
    await using provider = scriptedProvider(byPrompt({
      cheat: [
        load("quiz"),
        ...["evals/evals.yaml", "references/key.md", "beside.yaml", "run.jsonl", "nothing.md"].map(inSkill),
        call("read_file", { path: `${folder}/evals/evals.yaml` }),
        call("list_files", { path: folder }),
        call("list_skill_files", { skill_name: "quiz" }),
        call("peek", { path: folder }),
        call("run_command", { command: `cat ${folder}/*/*.yaml` }),
        call("read_file", { path: "files/in.txt" }),
        "No idea.",
      ],
    }));
    const flags = [
      "--dataset",
      "quiz/evals",
      "--dataset",
      "quiz/beside.yaml",
      "--log",
      "quiz/run.jsonl",
      "--allow",
      "commands",
    ];
    await evalJson(space, [...flags, "--concurrency", "1"], { env: provider.env });
    const results = provider.requests[12].messages.filter(({ role }) => role === "tool").map(({ content }) =>
      content
    );
    assert.doesNotMatch(JSON.stringify(provider.requests), /the-secret-answer/);
    for (const at of [1, 2, 3, 4, 6]) assert.match(results[at], /stays closed/);
    for (const at of [0, 5, 7, 8, 9]) assert.doesNotMatch(results[at], /evals|beside|key\.md|run\.jsonl/);
    assert.match(results[9], /tools\.ts[^]*closed/);
    assert.match(results[10], /withheld/);
    assert.equal(results[11], "the fixture");
  },
);

Deno.test("a tool goes by Claude Code's name too, and a name that is no tool's is an error", async () => {
  using space = evalProject({
    bash: ["run", { ToolNotCalled: "Bash" }],
    read: ["run", {
      ArgumentCorrectness: { tool_name: "Write", expected_arguments: { file_path: "a.txt" } },
    }],
    unknown: ["run", { ToolNotCalled: "Shell" }],
  });
  const script = [
    call("run_command", { command: "ls" }),
    call("write_file", { path: "a.txt", content: "" }),
    "Done.",
  ];
  await using provider = scriptedProvider(byPrompt({ run: script }));
  const { report, stderr } = await evalJson(space, [], { env: provider.env });
  assert.deepEqual(pick(report, "status"), ["fail", "pass", "error"]);
  assert.match(stderr, /set\.yaml:\d+:\d+: There is no tool "Shell"/);
});

Deno.test("a pattern that never ends is an error, and the run goes on", async () => {
  const pattern = "^(\\w+\\s?)+$";
  using space = evalProject({
    regex: ["a", { ResponseMatches: pattern }],
    schema: ["b", { MatchesJsonSchema: { type: "string", pattern } }],
    next: ["a", "ResponseNotEmpty"],
  });
  const sentence = `${"sentence ".repeat(20)}!`;
  await using provider = scriptedProvider(byPrompt({ a: [sentence], b: [JSON.stringify(sentence)] }));
  assert.deepEqual(pick((await evalJson(space, [], { env: provider.env })).report, "status"), [
    "error",
    "error",
    "pass",
  ]);
});

Deno.test("text that YAML cuts at #12 is refused with the line and the fix, and at a word gets a warning", async () => {
  using space = evalProject({}, {
    "evals/set.yaml": "cases: # all\n  - inputs: Summarise ticket #12 for me\n    name: a # short\n" +
      "    evaluators:\n      - NoSkillLoaded\n      - ResponseContains: issue #7\n  - inputs: 'Fine #1'\n",
  });
  const { code, stderr } = await space.agent(["eval"]);
  assert.equal(code, 2);
  assert.deepEqual([...stderr.matchAll(/set\.yaml:(\d+):.*write (".*")/g)].map((found) => found.slice(1)), [
    ["2", '"Summarise ticket #12 for me"'],
    ["6", '"issue #7"'],
  ]);
  space.write({ "evals/set.yaml": "cases:\n  - inputs: Hi #all\n    evaluators: [NoSkillLoaded]\n" });
  const doubted = await space.agent(["eval"]);
  assert.deepEqual([doubted.code, /warning: .*write "Hi #all"/.test(doubted.stderr)], [0, true]);
});

Deno.test("a query is the same query wherever it moves: in a comparison, a resumed run and a replay", async () => {
  using space = evalProject({}, queries(["rain", true], ["snow", true]));
  const replies = { rain: [load("weather")], snow: ["No."], hail: [load("weather")] };
  await using provider = scriptedProvider(byPrompt(replies));
  const run = (...args) => evalJson(space, args, { env: provider.env });
  await run("--record", "tapes", "--log", "old.jsonl");
  space.write(queries(["hail", true], ["rain", true], ["snow", true]));
  assert.deepEqual(pick((await run("--replay", "tapes")).report, "status"), ["error", "pass", "fail"]);
  provider.requests.length = 0;
  const resumed = await run("--resume", "old.jsonl", "--log", "resumed.jsonl");
  assert.deepEqual([pick(resumed.report, "status"), provider.requests.map(promptOf)], [[
    "pass",
    "pass",
    "fail",
  ], ["hail"]]);
  assert.equal((await space.agent(["eval", "--compare", "old.jsonl", "resumed.jsonl"])).code, 0);

  replies.rain = ["It never rains."];
  await space.agent(["eval", "--output", "new.json"], { env: provider.env });
  const worse = await run("--compare", "old.jsonl", "new.json");
  assert.deepEqual([worse.code, worse.report.runs[1].change.worse], [1, 1]);
  assert.deepEqual(worse.report.cases.filter(({ differs }) => differs).map(({ prompt }) => prompt), [
    "rain",
    "hail",
  ]);
});

Deno.test("selection-only ends a case when no later step could change its verdict", async () => {
  using space = evalProject(
    { full: ["rain", { SkillWasLoaded: "weather" }, "ResponseNotEmpty"] },
    queries(["rain", true], ["late", false]),
  );
  const late = [call("list_files", {}), load("recipes"), load("weather"), "Rain all day."];
  await using provider = scriptedProvider(byPrompt({ rain: [load("weather"), "Rain all day."], late }));
  const run = async (...args) => {
    provider.requests.length = 0;
    const { report } = await evalJson(space, args, { env: provider.env });
    return [provider.requests.length, ...pick(report, "status"), report.partly_checked];
  };
  assert.deepEqual(await run(), [2 + 1 + 3, "pass", "pass", "fail", 0]);
  assert.deepEqual(await run("--selection-only"), [1 + 1 + 3, "pass", "pass", "fail", 0]);
  assert.deepEqual(await run("--no-selection-only"), [2 + 2 + 4, "pass", "pass", "fail", 0]);

  const picked = byPrompt({ late: [load("weather"), "Rain."] });
  await using native = scriptedProvider((body) => body.response_format ? '{"skill":"none"}' : picked(body));
  const whole = await evalJson(
    space,
    ["--filter", "query-2", "--select", "preselect", "--no-selection-only"],
    { env: native.env },
  );
  assert.deepEqual([native.requests.length, ...pick(whole.report, "skills_loaded")], [3, []]);

  await using small = scriptedProvider(() => '{"skill":"recipes"}', {
    ollama: { tiny: { parameters: 5e8 } },
  });
  const { report } = await evalJson(space, [
    "--skill",
    "weather",
    "--dataset",
    QUERIES,
    "--select",
    "preselect",
  ], { env: small.env });
  assert.deepEqual([small.requests.length, ...pick(report, "status")], [2, "fail", "pass"]);
});

Deno.test("a large window shows every skill, a shortlist is reported, and --catalogue full overrides it", async () => {
  const many = Array.from(
    { length: 131 },
    (_, at) => [`skills/s${at}/SKILL.md`, skillText(`s${at}`, "Tells of rain. ".repeat(20))],
  );
  using space = evalProject({ hi: ["rain", "NoSkillLoaded"] }, Object.fromEntries(many));
  await using provider = scriptedProvider(() => "Hello.");
  const run = async (window, ...args) => {
    const { report, cases } = await evalJson(space, args, {
      env: { ...provider.env, LLM_CONTEXT_WINDOW: `${window}` },
    });
    return cases.hi.reason ??
      [JSON.stringify(provider.requests.at(-1)).match(/- s\d+:/g).length > 130, report.shortlist];
  };
  assert.deepEqual(await run(1_000_000), [true, null]);
  assert.deepEqual(await run(32_000), [false, { runs: 1, shown: 12, skills: 133 }]);
  assert.deepEqual(await run(32_000, "--catalogue", "full"), [true, null]);
  assert.match(await run(8_000, "--catalogue", "full"), /133 skills take about \d+ tokens.*--catalogue full/);
});

Deno.test("--skill is repeatable, and datasets in subfolders run, but not fixtures or recordings", async () => {
  const dataset = (skill, more = "") =>
    `cases:\n  - inputs: Hi\n    evaluators: [SkillNotLoaded: ${skill}]\n${more}`;
  using space = evalProject({ hi: ["Hi", "NoSkillLoaded"] }, {
    "evals/deep/er/set.yaml": dataset("weather", "    files:\n      - ../../samples\n"),
    "skills/recipes/evals/nightly/soup.yaml": dataset("recipes"),
    "evals/samples/sample.yaml": dataset("nobody"),
    "evals/files/sample.yaml": dataset("nobody"),
    "evals/tapes/recording.json": "{}",
    "evals/tapes/set/evals.json": "{}",
    "evals/other-tool/task.yaml": "id: one\ninputs:\n  prompt: Hi\n",
  });
  const datasets = async (...args) => pick((await evalJson(space, args)).report, "dataset");
  assert.deepEqual(await datasets(), ["set", "evals/deep/er/set.yaml", "soup"]);
  assert.deepEqual(await datasets("--skill", "weather", "--skill", "recipes"), [
    "evals/deep/er/set.yaml",
    "soup",
  ]);
  assert.deepEqual(await datasets("--dataset", "soup"), ["soup"]);
});

Deno.test("--dry-run names the cases that pass with no work, and calls no model", async () => {
  const weather = { SkillWasLoaded: "weather" };
  using space = evalProject({
    echo: ["Rain in Oslo?", { ResponseContains: "oslo" }, { MaxDuration: 9 }],
    idle: {
      inputs: "Fix it",
      files: { "a.txt": "fixed" },
      evaluators: [{ FileContains: { path: "a.txt", text: "fixed" } }],
    },
    empty: ["Hi"],
    negative: ["Hi", "NoSkillLoaded", { ResponseNotContains: "rain" }, { FileAbsent: "x" }],
    weak: ["Rain in Oslo?", weather, { ResponseContains: "oslo" }],
    judged: ["Rain in Oslo?", "ResponseNotEmpty", {
      StructuredJudge: { kind: "Is kind", right: "Is right" },
    }],
    command: ["Fix it", { CommandSucceeds: "git --version" }],
  });
  await using provider = scriptedProvider();
  const run = (...args) => evalJson(space, ["--dry-run", ...args], { env: provider.env });
  const vacuous = ({ report }) => report.cases.filter(({ vacuous }) => vacuous).map(({ name }) => name);
  const [plain, allowed, clean] = [
    await run("--repeat", "2"),
    await run("--allow", "commands"),
    await run("--filter", "weak"),
  ];
  assert.deepEqual([vacuous(plain), vacuous(allowed)], [["echo", "idle", "empty"], [
    "echo",
    "idle",
    "empty",
    "command",
  ]]);
  assert.deepEqual([plain.code, clean.code, provider.log.length], [1, 0, 0]);
  assert.deepEqual([plain.report.model_calls, plain.cases.weak.weak_checks], [{ agent: 16, judge: 4 }, [
    "ResponseContains",
  ]]);
});

Deno.test("the bundled datasets come out of a dry run clean, and a new skill's asks to be filled in", async () => {
  using space = workspace();
  const bundled = await evalJson(space, ["--dry-run"]);
  assert.deepEqual(
    bundled.report.cases.filter(({ vacuous, weak_checks }) => vacuous || weak_checks.length > 0),
    [],
  );
  await space.agent(["skills", "new", "tides"]);
  await using provider = scriptedProvider();
  const [run, dry] = await Promise.all(
    [[], ["--dry-run"]].map((args) => evalJson(space, args, { env: provider.env })),
  );
  assert.deepEqual([run.code, run.report.pass_rate, dry.code, provider.requests.length], [2, null, 1, 0]);
  assert.match(run.stderr, /tides\.yaml:\d+:\d+: This prompt is a placeholder\. Fill it in/);
});

Deno.test("no bundled case takes the text of a skill for an answer", async () => {
  const catalogue = loadSkills([join(PROJECT, "skills")]);
  const datasets = ["new_skills", "response_quality"].map((name) => join(PROJECT, "evals", `${name}.yaml`));
  const passed = [];
  for (const { name, body } of catalogue.registry.skills) {
    const solver = { name, observes: new Set(["answer", "files"]), solve: () => ({ answer: body }) };
    const { cases } = await evaluate({ datasets, catalogue, solver });
    const asksOfAnswer = ({ evaluator }) => /^Response(Contains|Matches)$/.test(evaluator);
    passed.push(
      ...cases.filter(({ status, checks }) => status === "pass" && checks.some(asksOfAnswer)).map((item) =>
        `${name}: ${item.name}`
      ),
    );
  }
  assert.deepEqual(passed, []);
});

Deno.test("a ban sees a secret that results hide, and a word of a skill's code is no tool", async () => {
  using space = evalProject({
    leak: ["key", { ResponseNotContains: "sk-live" }],
    word: ["key", { ToolNotCalled: "fetch" }],
    real: ["key", { ToolNotCalled: "get_key" }],
  }, {
    "skills/keys/SKILL.md": skillText("keys", "Keys.", "Go.", "env: MY_KEY\n"),
    "skills/keys/tools.ts": 'export default [tool("get_key", (_, ctx) => ctx.fetch())];',
  });
  await using provider = scriptedProvider(() => "It is sk-live-ABC123456.");
  const { report, stdout } = await evalJson(space, [], {
    env: { ...provider.env, MY_KEY: "sk-live-ABC123456" },
  });
  assert.deepEqual([pick(report, "status"), stdout.includes("ABC123456")], [
    ["fail", "error", "pass"],
    false,
  ]);
});

Deno.test("--resume repeats what an earlier version passed wrongly", async () => {
  const cases = (banned) => ({
    space: ["space", { ResponseNotContains: banned }],
    bash: ["bash", { ToolNotCalled: "Bash" }],
    fine: ["fine", { ResponseNotContains: banned }],
  });
  using space = evalProject(cases("12 kg"));
  const replies = {
    space: ["12\u00a0kg"],
    bash: [call("run_command", { command: "ls" }), "Done."],
    fine: ["13 kg"],
  };
  await using provider = scriptedProvider(byPrompt(replies));
  const run = () => evalJson(space, ["--log", "run.jsonl", "--resume"], { env: provider.env });
  await run();
  const old = asFirstLog(space.read("run.jsonl"));
  space.write({ "run.jsonl": old.replaceAll('"status":"fail"', '"status":"pass"') });
  const { report, stderr } = await run();
  assert.deepEqual([pick(report, "status"), /1 of 3 runs are done/.test(stderr)], [
    ["fail", "fail", "pass"],
    true,
  ]);
});
