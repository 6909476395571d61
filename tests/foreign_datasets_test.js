// The shapes are those of public repositories, which each test names. The texts are our own.
import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { call, evalJson, isJudge, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const EVALS = "skills/tides/evals/evals.json";
const SKILLS = {
  "skills/tides/SKILL.md": skillText("tides", "Tide tables."),
  "skills/ferries/SKILL.md": skillText("ferries", "Ferry times."),
};
const json = (value) => JSON.stringify(value, null, 1);
const one = (keys) => ({ skill_name: "tides", evals: [{ id: 1, prompt: "When?", ...keys }] });
const RIGHT = [load("tides"), "At NOON."];
const WRONG = [load("tides"), "At midnight."];

/** Runs `eval` with an agent that gives these replies, and a judge that passes an answer that says noon. */
async function run(space, replies, args = []) {
  const rubrics = [];
  await using provider = await scriptedProvider((body) => {
    if (!isJudge(body)) return replies[body.messages.filter(({ role }) => role === "assistant").length];
    rubrics.push(body.messages[0].content.split("Rubric:\n")[1]);
    return json({ reason: "So.", pass: /noon/i.test(JSON.parse(body.messages[1].content).answer) });
  });
  return { ...await evalJson(space, args, { env: provider.env }), rubrics };
}

const says = ["Says noon"];
const reads = call("read_file", { path: "port.csv" });
const VARIANTS = {
  "a named assertion (daymade/claude-code-skills)": [
    one({ assertions: [{ name: "hour", description: "Says noon" }] }),
  ],
  "an assertion with a check": [one({ assertions: [{ id: "a", check: "Says noon" }] })],
  "content_contains (netresearch/typo3-testing-skill)": [
    one({ assertions: [{ type: "content_contains", value: "noon", description: "Is kind" }] }),
    { judged: false },
  ],
  "content_regex": [one({ assertions: [{ type: "content_regex", value: "no+n" }] }), { judged: false }],
  "content with a pattern (dirnbauer/webconsulting-skills)": [
    one({ assertions: [{ type: "content", pattern: "(noon|midday)" }] }),
    { judged: false },
  ],
  "any of some words": [one({ assertions: [{ type: "contains_any", values: ["12:00?", "noon"] }] }), {
    judged: false,
  }],
  "a pattern beside a sentence": [one({ assertions: [{ text: "Says noon", pattern: "At" }] })],
  "a key as the type": [one({ assertions: [{ not_contains: "midnight" }] }), { judged: false }],
  "tool_use (netresearch/typo3-conformance-skill)": [
    one({
      files: [{ path: "port.csv", content: "Oslo" }],
      assertions: [{ type: "tool_use", value: "Read" }],
    }),
    { right: [load("tides"), reads, "Noon."], wrong: RIGHT, judged: false },
  ],
  "task (samber/cc-skills-golang)": [[{ task: "When?", assertions: says }]],
  "input (akillness/oh-my-skills)": [[{ input: "When?", expectations: says }]],
  "test_cases (13DJTEQ/multi-agent-workflows)": [
    { skill_name: "tides", test_cases: [{ prompt: "When?", evaluation_criteria: { hour: "Says noon" } }] },
  ],
  "a query with expected behaviour": [{ skills: ["tides"], query: "When?", expectedBehaviour: says }],
  "checks under expected": [one({ expected: { contains: ["noon"], should_trigger: true } }), {
    judged: false,
  }],
  "queries (netresearch/typo3-testing-skill)": [
    { skill_name: "tides", queries: [{ query: "When?", should_trigger: true }] },
    { wrong: ["No idea."], judged: false },
  ],
  "eval_queries (adityakamath/ros2-skill)": [
    { skill_name: "tides", eval_queries: [{ query: "When?", should_trigger: false }] },
    { right: ["No idea."], judged: false },
  ],
  "bare queries beside the evals": [
    { evals: [], triggers: { should_not_trigger: ["When?"] } },
    { right: ["No idea."], judged: false },
  ],
  "no skill expected": [[{ query: "When?", expect_skill: "none" }], { right: ["No idea."], judged: false }],
  "a skill that must stay out": [
    one({ expected_activation: "tides", must_not_activate: ["ferries"] }),
    { wrong: [load("ferries"), ...RIGHT], judged: false },
  ],
  "a word for triggering": [[{ query: "When?", expected: "no_trigger" }], {
    right: ["No idea."],
    judged: false,
  }],
  "evaluations (amd/skills)": [
    {
      evaluations: [{ prompt: "When?", skill_should_trigger: true, unexpected_behavior: ["Says midnight"] }],
    },
  ],
  "skill_should_trigger": [
    { evaluations: [{ prompt: "When?", skill_should_trigger: false }] },
    { right: ["No idea."], judged: false },
  ],
  "files_exist, at any depth": [one({ files_exist: ["tide.md"] }), {
    right: [load("tides"), call("write_file", { path: "out/tide.md", content: "Noon" }), "Done."],
    wrong: RIGHT,
    judged: false,
  }],
  "a hand-over (coreyhaines31/marketingskills)": [
    one({ expected_output: "Should defer to or cross-reference the ferries skill." }),
    { right: [load("ferries"), "Noon."], wrong: ["Noon."] },
  ],
  "no hand-over": [
    one({ expected_output: "Mentions the ferries skill. Should not defer to the ferries skill." }),
    { wrong: [load("ferries"), "Noon."] },
  ],
};

for (
  const [name, [dataset, { right = RIGHT, wrong = WRONG, judged = true } = {}]] of Object.entries(VARIANTS)
) {
  Deno.test(`evals.json runs unchanged with ${name}`, async () => {
    using space = workspace({ ...SKILLS, [EVALS]: json(dataset) });
    const good = await run(space, right);
    assert.deepEqual(
      [good.code, good.report.cases.length, good.rubrics.length > 0],
      [0, 1, judged],
      good.stderr,
    );
    assert.equal((await run(space, wrong)).report.cases[0].status, "fail");
    assert.match((await space.agent(["validate"])).stdout, /and 1 dataset: 2 notes\./);
  });
}

Deno.test("a fixture may be written out, lie in a sibling skill or have a stale start, but is never .env", async () => {
  const files = {
    "skills/ferries/evals/files/port.csv": "Oslo",
    "skills/tides/evals/files/port.csv": "Oslo",
  };
  const seesOslo = (path) => [load("tides"), call("read_file", { path }), "Noon."];
  const asserting = (file) => json(one({ files: [file], assertions: [{ type: "tool_use", value: "Read" }] }));
  for (
    const [file, path] of [
      ["../ferries/evals/files/port.csv", "port.csv"],
      ["skills/tides/evals/files/port.csv", "skills/tides/evals/files/port.csv"],
      ["/home/me/old-name/evals/files/port.csv", "port.csv"],
      [{ path: "../../port.csv", content: "Oslo" }, "port.csv"],
    ]
  ) {
    using space = workspace({ ...SKILLS, ...files, [EVALS]: asserting(file) });
    assert.equal((await run(space, seesOslo(path))).code, 0, path);
  }
  const secrets = { "skills/ferries/.env": "A=1", "skills/notes/a.txt": "A", "key.txt": "A" };
  for (const file of ["../ferries/.env", "../notes/a.txt", "../../key.txt", "key.txt"]) {
    using space = workspace({ ...SKILLS, ...secrets, [EVALS]: asserting(file) });
    assert.match((await space.agent(["eval"])).stderr, /is out of bounds/, file);
  }
});

Deno.test("what is not read is named, and a label is metadata", async () => {
  const keys = { tags: ["smoke"], lure: "Hard.", expected_buoys: [3] };
  const assertions = [{ type: "exit_code", value: 0, text: "Ends well" }];
  using space = workspace({ ...SKILLS, [EVALS]: json(one({ ...keys, assertions })) });
  const { code, report: { cases: [{ checks }] }, stderr } = await run(space, RIGHT, [
    "--filter",
    "tags=smoke",
  ]);
  const skipped = checks.filter(({ status }) => status === "skipped").map(({ label }) => label);
  assert.deepEqual([code, skipped], [1, ["value", "expected_buoys"]]);
  assert.match(stderr, /taken for notes: lure\./);
});

Deno.test("an assertion that cannot be carried out is refused by name, and is no error in validate", async () => {
  using space = workspace({
    ...SKILLS,
    [EVALS]: json(one({ assertions: [{ type: "sql_rows", value: 3 }] })),
  });
  const { code, stderr } = await space.agent(["eval"]);
  assert.equal(code, 2);
  assert.match(stderr, /evals\.json:\d+:\d+: An assertion of type "sql_rows" cannot be carried out/);
  const validated = await space.agent(["validate"]);
  assert.deepEqual([validated.code, /dataset-unsupported/.test(validated.stdout)], [0, true]);
});

Deno.test("a name that turns a criterion round is shown to the judge", async () => {
  const rubric = { hour: "Says noon", must_avoid: ["Says midnight"] };
  using space = workspace({ ...SKILLS, [EVALS]: json(one({ rubric })) });
  assert.deepEqual((await run(space, RIGHT)).rubrics, ["Says noon", "must_avoid: Says midnight"]);
});

Deno.test("no spelling turns a check round, or drops a part of it in silence", async () => {
  const midnight = { type: "contains", value: "midnight" };
  const exact = (more) => one({ assertions: [{ ...midnight, ...more }] });
  for (
    const dataset of [
      one({ assertions: { must_not: [midnight] } }),
      one({ assertions: [{ type: "lacks", value: "midnight" }] }),
      exact({ negated: true }),
      exact({ count: 3 }),
      exact({ value: "Midnight", caseSensitive: true }),
      one({ required: ["noon"] }),
      one({ expectedSkill: null }),
      { suite: { evals: [{ prompt: "When?" }], assertions: says } },
      { triggers: { should_trigger: ["When?"], near_misses: ["Why?"] } },
      { ...one({}), negative_cases: [{ prompt: "Why?" }] },
    ]
  ) {
    using space = workspace({ ...SKILLS, [EVALS]: json(dataset) });
    assert.equal((await run(space, WRONG)).code, 1, json(dataset));
  }
  for (
    const keys of [
      { must_not: ["Defer to the ferries skill"] },
      { assertions: ["Answers rather than deferring to the ferries skill"] },
      { assertions: ["Avoids redirecting to the ferries skill"] },
      { assertions: ["Gives the route, and mentions the ferries skill"] },
    ]
  ) {
    using space = workspace({ ...SKILLS, [EVALS]: json(one(keys)) });
    assert.equal((await run(space, [load("ferries"), "Noon."])).code, 1, json(keys));
  }
});

Deno.test("other programs' files with the same names are left alone, and a slip in ours is still named", async () => {
  using space = workspace({
    ...SKILLS,
    "evals/x/case.yaml": "schema_version: 1\nmodel: small\n",
    "evals/x/ours.yaml": "cases:\n- {inputs: When?, evaluators: [SkillWasLoaded: tides]}\n",
    "testing/model/evals.json": json({ accuracy: 0.9 }),
    "eval.yaml": "scenario: mmlu\ntasks: [{name: a}]\n",
    "marketplace.json": json({ plugins: [{ source: ".", skills: [{ toString: 1 }] }] }),
  });
  const { code, report } = await run(space, RIGHT);
  assert.deepEqual([code, report.cases.length], [0, 1]);
  space.write({ "evals/x/ours.yaml": "cases:\n- {input: When?, expected_output: Noon, http: []}\n" });
  assert.match((await space.agent(["eval"])).stderr, /Did you mean "inputs"/);
});

Deno.test("a list outside its skill is about the skill on its path, or the only one", async () => {
  const queries = json([{ query: "When?", should_trigger: true }]);
  const { "skills/ferries/SKILL.md": _, ...alone } = SKILLS;
  for (
    const files of [
      { ...SKILLS, "testing/tides/evals/evals.json": queries },
      { ...SKILLS, "testing/tides/trigger-eval.json": queries.replace("query", "prompt") },
      { ...SKILLS, "evals/both.json": json({ skill_name: "tides", positive: ["When?"] }) },
      { ...SKILLS, "evals/tides/queries.json": queries },
      { ...SKILLS, "evals/all.json": json([{ skill: "tides", query: "When?", should_trigger: true }]) },
      { ...alone, "evals/queries.json": queries },
      { ...alone, "evals/evals.json": json({ skill_name: "old-name", cases: [{ prompt: "When?" }] }) },
    ]
  ) {
    using space = workspace(files);
    assert.deepEqual([(await run(space, RIGHT)).code, (await run(space, ["No."])).code], [0, 1]);
    assert.equal((await space.agent(["validate"])).code, 0);
  }
  using space = workspace({
    ...SKILLS,
    "testing/tides/evals.json": queries,
    "evals/ferries/evals.json": queries,
  });
  const { report } = await run(space, RIGHT, ["--skill", "tides"]);
  assert.deepEqual(report.cases.map(({ dataset }) => dataset), ["tides/evals"]);
});

Deno.test("in a file about no one skill, a query that expects none forbids all", async () => {
  using space = workspace({
    ...SKILLS,
    "evals/evals.json": json([{ query: "When?", expected_skill: null }]),
  });
  assert.deepEqual([(await run(space, ["No."])).code, (await run(space, RIGHT)).code], [0, 1]);
});

Deno.test("the results of trigger queries are not run as queries", async () => {
  const results = [{ query: "When?", should_trigger: true, trigger_rate: 1, runs: 3 }];
  using space = workspace({
    ...SKILLS,
    [EVALS]: json(one({})),
    "skills/tides/evals/baseline.json": json({ results }),
  });
  assert.equal((await run(space, RIGHT)).report.cases.length, 1);
});

Deno.test("a marketplace's plugins are found with no flag, by eval and by validate", async () => {
  using space = workspace({
    ".claude-plugin/marketplace.json": json({
      plugins: [{ source: "./ferries" }, { source: "../outside" }, { source: { source: "github" } }],
    }),
    "ferries/SKILL.md": skillText("ferries", "Ferry times."),
    "plugins/sea/skills/tides/SKILL.md": skillText("tides", "Tide tables."),
    "plugins/sea/skills/tides/evals/evals.json": json(one({ assertions: says })),
    "plugins/sea/evals/more.yaml": "cases:\n- {inputs: When?, evaluators: [SkillNotLoaded: ferries]}\n",
  });
  const { code, report } = await run(space, RIGHT);
  assert.deepEqual([code, report.cases.length], [0, 2]);
  assert.match((await space.agent(["validate"])).stdout, /2 skills/);
  space.write({ "plugins/sea/evals/more.yaml": "cases:\n- {inputs: When?, evaluators: [Nothing]}\n" });
  assert.equal((await space.agent(["validate"])).code, 1);
});

Deno.test("of two plugins' skills with one name, a dataset tests its own", async () => {
  using space = workspace({
    "plugins/a/skills/tides/SKILL.md": `${skillText("tides", "Tide tables.")}\nSay noon.`,
    "plugins/b/skills/tides/SKILL.md": `${skillText("tides", "Tide tables.")}\nSay midnight.`,
    "plugins/a/skills/tides/evals/evals.json": json(one({ must_contain: ["noon"] })),
    "plugins/b/skills/tides/evals/evals.json": json(one({ must_contain: ["noon"] })),
  });
  await using provider = await scriptedProvider(({ messages }) =>
    messages.at(-1).role === "tool" ? /Say \w+/.exec(messages.at(-1).content)[0] : load("tides")
  );
  const { report } = await evalJson(space, [], { env: provider.env });
  assert.deepEqual(report.cases.map(({ status }) => status), ["pass", "fail"]);
});
