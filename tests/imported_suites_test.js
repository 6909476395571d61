// The formats follow code.claude.com/docs/en/plugin-evals, and schemas/ and docs/graders/ of microsoft/waza.
import assert from "node:assert/strict";
import { stringify } from "yaml";
import { skillText, workspace } from "./support/cli.js";
import { call, evalJson, isJudge, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const CASE = "plugins/sea/evals/noon";
const PLUGIN = {
  "plugins/sea/skills/tides/SKILL.md": skillText("tides", "Tide tables."),
  "plugins/sea/skills/tides/references/ports.md": "Oslo",
  "plugins/land/skills/roads/SKILL.md": skillText("roads", "Roads."),
  [`${CASE}/prompt.md`]: "---\r\nmax_turns: 8\r\nallowed_tools: [Skill]\r\ntags: [smoke]\r\n---\r\nWhen?\r\n",
};
const write = (path, content) => call("write_file", { path, content });
const markdown = ({ body = "", ...front }) => `---\n${stringify(front)}---\n${body}\n`;

/** Runs `eval` with an agent that gives these replies, and a judge that passes work that says noon. */
async function run(files, replies, args = []) {
  using space = workspace(files);
  await using provider = await scriptedProvider((body) =>
    isJudge(body)
      ? JSON.stringify({ reason: "So.", pass: /noon/i.test(body.messages[1].content) })
      : replies[body.messages.filter(({ role }) => role === "assistant").length]
  );
  const validated = await space.agent(["validate"]);
  assert.equal(validated.code, 0, validated.stdout);
  const result = await evalJson(space, args, { env: provider.env });
  return { ...result, ...result.report.cases[0], requests: provider.requests };
}

const skipsOf = ({ checks }) => checks.filter(({ status }) => status === "skipped").map(({ label }) => label);
const readsPorts = call("read_skill_file", { skill_name: "tides", file_path: "references/ports.md" });

Deno.test("each grader of claude plugin eval passes right work and fails wrong work", async () => {
  const file = { source: "file", path: "tide.md" };
  for (
    const [grader, right, wrong] of [
      [{ type: "regex", pattern: "noon" }, ["At noon."], ["At NOON."]],
      [{ type: "regex", flags: "i", body: "no+n" }, ["At NOON."], ["Never."]],
      [{ type: "regex", pattern: "^Noon$" }, ["Noon"], ["Maybe:\nNoon"]],
      [{ type: "regex", pattern: "^Noon.Yes", flags: "ms" }, ["So:\nNoon\nYes"], ["So: Noon\nYes"]],
      [{ type: "regex", pattern: "midnight", match: "not_contains" }, ["Noon."], ["At midnight."]],
      [{ type: "regex", pattern: "noon", target: file }, [write("tide.md", "noon"), "Done."], ["At noon."]],
      [{ type: "regex", pattern: "TODO", match: "not_contains", target: file }, [
        write("tide.md", "noon"),
        "Done.",
      ], [
        "Done.",
      ]],
      [{ type: "tool_used", tool: "Skill" }, [load("tides"), "Noon."], [load("roads"), "Noon."]],
      [{ type: "tool_used", tool: "Skill", input_match: '"skill"\\s*:\\s*"sea:tides"' }, [
        load("tides"),
        "Noon.",
      ], [
        "Noon.",
      ]],
      [{ type: "tool_used", tool: "Skill", min: 0, max: 0, arm: "both" }, ["Noon."], [
        load("tides"),
        "Noon.",
      ]],
      [{ type: "tool_used", tool: "Write", input_match: '"file_path":"[^"]*/tide\\.md"' }, [
        write("tide.md", "a"),
        "Done.",
      ], [write("other.md", "tide.md"), "Done."]],
      [{ type: "tool_used", tool: "Read", input_match: "ports\\.md", min: 0, max: 0 }, [
        load("tides"),
        "Noon.",
      ], [
        load("tides"),
        readsPorts,
        "Noon.",
      ]],
      [{ type: "file_exists", path: "**/tide.md" }, [write("a/tide.md", "a"), "Done."], ["Done."]],
      [{ type: "file_exists", path: "*.log", exists: false }, ["Done."], [write("a.log", "a"), "Done."]],
      [{ type: "llm", weight: 2, body: "Gives the hour." }, ["At noon."], ["Never."]],
      [{ type: "llm", focus: file, body: "Gives the hour." }, [write("tide.md", "noon"), "Done."], ["Done."]],
    ]
  ) {
    const files = { ...PLUGIN, [`${CASE}/graders/hour.md`]: markdown(grader) };
    const [good, bad] = [await run(files, right), await run(files, wrong)];
    assert.deepEqual([good.code, bad.status], [0, "fail"], `${JSON.stringify(grader)} ${good.reason}`);
    assert.deepEqual([good.dataset, good.name, good.prompt, good.checks[0].label], [
      "sea/noon",
      "noon",
      "When?",
      "hour",
    ]);
  }
});

Deno.test(
  "a plugin's case gets its folders and its scaffold, and nothing in them is a dataset",
  POSIX,
  async () => {
    const { [`${CASE}/prompt.md`]: _, ...plugin } = PLUGIN;
    const graders = [{
      name: "made",
      type: "regex",
      pattern: "it's",
      target: { source: "file", path: "made.txt" },
    }];
    const files = {
      ...plugin,
      [`${CASE}/case.yaml`]: stringify({
        schema_version: "1.1",
        name: "tide",
        context: { add_dirs: ["harbour"], scaffold_script: "start.sh" },
        execution: { prompt: "When?", timeout_seconds: 60 },
        graders,
      }),
      [`${CASE}/harbour/broken.json`]: "[",
      [`${CASE}/notes/empty.yaml`]: "",
      [`${CASE}/start.sh`]: `set -o pipefail\r\necho "it's $(cat harbour/broken.json)" > made.txt\r\n`,
    };
    const { code, name, report } = await run(files, ["Noon."], ["--allow", "commands"]);
    assert.deepEqual([code, name, report.cases.length], [0, "tide", 1]);
  },
);

Deno.test("what a plugin's case has with no counterpart is a skipped check that says so", async () => {
  const graders = {
    a: { type: "baseline", baseline_file: "gold.jsonl" },
    b: { type: "regex", pattern: "x", target: "trace" },
    c: { type: "regex", pattern: "x", match: "count:2" },
    d: { type: "tool_used", tool: "WebSearch", min: 0, max: 0 },
    e: { type: "tool_used", tool: "Write", min: 2 },
    f: { type: "regex", pattern: "[[:alpha:]]" },
    g: { type: "regex", pattern: "Noon" },
  };
  const files = Object.entries(graders).map((
    [name, grader],
  ) => [`${CASE}/graders/${name}.md`, markdown(grader)]);
  const yaml = stringify({ schema_version: "1.1", name: "noon", context: { history_file: "earlier.jsonl" } });
  const result = await run({ ...PLUGIN, ...Object.fromEntries(files), [`${CASE}/case.yaml`]: yaml }, [
    "Noon.",
  ]);
  assert.deepEqual([result.code, result.partly_checked], [1, true]);
  assert.deepEqual(skipsOf(result), [
    ...["a (type: baseline)", "b (target: trace)", "c (match: count:2)", "d (the tool WebSearch)"],
    ...["e (a count of calls)", "f", "history_file"],
  ]);
});

function waza(task, suite = {}, folder = "evals/tides") {
  return {
    "skills/tides/SKILL.md": skillText("tides", "Tide tables."),
    [`${folder}/eval.yaml`]: stringify({
      name: "tides-eval",
      skill: "tides",
      config: { trials_per_task: 3, executor: "mock" },
      metrics: [{ name: "task_completion", weight: 1, threshold: 0.8 }],
      tasks: ["tasks/*.yaml"],
      ...suite,
    }),
    [`${folder}/tasks/noon.yaml`]: typeof task === "string"
      ? task
      : stringify({ id: "noon", name: "Noon", inputs: { prompt: "When?" }, ...task }),
    [`${folder}/fixtures/port.csv`]: "Oslo",
  };
}

const graded = (type, config) => ({ graders: [{ type, name: "hour", config }] });

Deno.test("each grader of waza passes right work and fails wrong work", async () => {
  const reads = call("read_file", { path: "port.csv" });
  const withFile = {
    inputs: { prompt: "When?", files: [{ path: "port.csv" }, { path: "a.txt", content: "A" }] },
  };
  for (
    const [task, right, wrong] of [
      [{ expected: { output_contains: ["noon"], outcomes: [{ type: "task_completed" }] } }, ["NOON"], [
        "Never",
      ]],
      [{ expected: { output_not_contains: ["never"] } }, ["Noon"], ["Never"]],
      [{ expected: { output_contains_any: ["12:00?", "noon"] } }, ["Noon"], ["12:0"]],
      [{ expected: { should_trigger: true } }, [load("tides"), "Noon"], ["Noon"]],
      [{ expected: { should_trigger: false } }, ["Noon"], [load("tides"), "Noon"]],
      [{ ...withFile, expected: { behavior: { max_tool_calls: 1 } } }, [reads, "Noon"], [
        load("tides"),
        reads,
        "Noon",
      ]],
      ["id: noon\ninputs:\n  prompt: When?\nexpected:\n  output_contains: [1.10]\n", ["1.10 m"], ["1.15 m"]],
      [graded("text", { contains_cs: ["Noon"] }), ["Noon"], ["noon"]],
      [graded("text", { regex_match: ["(?i)noon|(?i)midday"] }), ["MIDDAY"], ["Never"]],
      [graded("text", { regex_match: ["Noon"], regex_not_match: ["^No$"] }), ["No\nNoon"], ["noon"]],
      [graded("code", { assertions: ["len(output) > 4"] }), ["Noon."], ["Noon"]],
      [graded("code", { assertions: ["'noon' in output.lower() or 'Mid' in output"] }), ["NOON"], ["mid"]],
      [
        graded("skill_invocation", { required_skills: ["tides"], mode: "in_order" }),
        [load("tides"), "Noon"],
        ["Noon"],
      ],
      [graded("prompt", { prompt: "Gives the hour." }), ["Noon"], ["Never"]],
      [graded("json_schema", { schema: { required: ["hour"] } }), ['{"hour": 12}'], ["{}"]],
      [
        graded("file", {
          content_patterns: [{ path: "a.md", must_match: ["noon"], must_not_match: ["TODO"] }],
        }),
        [
          write("a.md", "noon"),
          "Done",
        ],
        [write("a.md", "noon TODO"), "Done"],
      ],
      [{
        ...withFile,
        ...graded("action_sequence", { expected_actions: ["view"], matching_mode: "in_order_match" }),
      }, [
        reads,
        "Noon",
      ], ["Noon"]],
      [graded("behavior", { forbidden_tools: ["create"] }), ["Noon"], [write("a.md", "a"), "Noon"]],
    ]
  ) {
    const [good, bad] = [await run(waza(task), right), await run(waza(task), wrong)];
    assert.deepEqual([good.code, bad.status], [0, "fail"], `${JSON.stringify(task)} ${good.reason}`);
    assert.deepEqual([good.report.cases.length, good.dataset, good.name], [1, "tides-eval", "noon"]);
  }
});

Deno.test("a waza suite in a skill's folder runs with its triggers, and the agent cannot read its tasks", async () => {
  const files = {
    ...waza(
      { expected: { output_contains: ["noon"] } },
      graded("text", { not_contains: ["never"] }),
      "skills/tides",
    ),
    "skills/tides/trigger_tests.yaml": stringify({
      skill: "tides",
      should_trigger_prompts: [{ prompt: "High tide?", reason: "Direct", confidence: "high" }],
      should_not_trigger_prompts: [{ prompt: "A joke?" }],
    }),
  };
  const peeks = call("read_skill_file", { skill_name: "tides", file_path: "tasks/noon.yaml" });
  const { report, requests } = await run(files, [load("tides"), peeks, "Noon? Never."]);
  assert.deepEqual(report.cases.map(({ status }) => status), ["fail", "pass", "fail"]);
  assert.doesNotMatch(JSON.stringify(requests), /output_contains/);
});

Deno.test("what a waza suite has with no counterpart is a skipped check that says so", async () => {
  const task = {
    inputs: { prompt: "When?", files: [{ path: "gone.csv" }] },
    expected: { output_contains: [12], tool_calls: { count: 1 } },
    graders: [
      { type: "program", name: "a", config: { command: "true" } },
      { type: "code", name: "b", config: { assertions: ["len(errors) == 0"] } },
    ],
  };
  const result = await run(waza(task, { skill: "captain", hooks: { before_run: [{ command: "true" }] } }), [
    "12",
  ]);
  assert.equal(result.code, 1);
  assert.deepEqual(skipsOf(result), [
    "tool_calls",
    "a (type: program)",
    "b (len(errors) == 0)",
    "files",
    "skill",
    "hooks",
  ]);
});

Deno.test("a grader that cannot be read keeps its case from passing", async () => {
  const fine = { [`${CASE}/graders/a.md`]: markdown({ type: "regex", pattern: "Never" }) };
  for (const text of ["Says noon.", "---\ntype: regex\nnoon", "\n---\ntype: regex\n---\nnoon"]) {
    assert.equal(
      (await run({ ...PLUGIN, ...fine, [`${CASE}/graders/b.md`]: text }, ["Never."])).code,
      1,
      text,
    );
  }
  for (
    const grader of [{ kind: "text", has: ["noon"] }, {
      type: "text",
      contains: ["noon"],
      config: { contains: ["Never"] },
    }]
  ) {
    const task = `id: a\ninputs: {prompt: When?}\nexpected:\n  should_trigger: false\n${
      stringify({ graders: [grader] })
    }`;
    assert.equal((await run(waza(task), ["Never."])).code, 1);
  }
});

Deno.test("a suite cannot hand the agent its graders, nor a file from outside", POSIX, async () => {
  const yaml = stringify({ schema_version: "1.1", name: "noon", context: { add_dirs: ["."] } });
  const grader = { [`${CASE}/graders/a.md`]: markdown({ type: "regex", pattern: "high water" }) };
  const peeks = call("read_file", { path: "graders/a.md" });
  const { requests } = await run({ ...PLUGIN, ...grader, [`${CASE}/case.yaml`]: yaml }, [peeks, "Noon."]);
  assert.doesNotMatch(JSON.stringify(requests), /high water/);
  for (
    const files of [
      { ...PLUGIN, ...grader, ".env": "A=1", [`${CASE}/prompt.md`]: { link: "../../../../.env" } },
      { ...waza({}, { tasks: ["../../../*.yaml"] }), "../private.yaml": "inputs: {prompt: Mine}" },
    ]
  ) {
    using space = workspace(files);
    assert.match((await space.agent(["eval"])).stderr, /is out of bounds/);
  }
});

Deno.test("skills pack leaves out a waza suite with its tasks", async () => {
  using space = workspace(waza({ expected: { output_contains: ["noon"] } }, {}, "skills/tides/tests"));
  assert.equal((await space.agent(["skills", "pack", "skills/tides", "--output", "tides.skill"])).code, 0);
  const archive = new TextDecoder().decode(Deno.readFileSync(space.path("tides.skill")));
  assert.deepEqual([/SKILL\.md/.test(archive), /noon\.yaml|eval\.yaml/.test(archive)], [true, false]);
});

Deno.test("a suite that does not run is named", async () => {
  const others = {
    "evals/promptfooconfig.yaml": stringify({
      prompts: ["{{request}}"],
      tests: [{ vars: { request: "When?" } }],
    }),
    "evals/harbor/one/task.toml": 'version = "1.0"\n',
    "evals/harbor/one/instruction.md": "When?",
    "evals/harbor/one/tests/empty.json": "",
    "drafts/evals.json": "[]",
  };
  const { code, stderr } = await run({ ...waza({ expected: { output_contains: ["noon"] } }), ...others }, [
    "Noon",
  ]);
  assert.equal(code, 0);
  assert.match(
    stderr,
    /Seen and not run: evals.promptfooconfig\.yaml, as agent does not run promptfoo suites/,
  );
  assert.match(stderr, /Seen and not run: evals.harbor.one.task\.toml, as agent does not run Harbor suites/);
  assert.match(stderr, /Seen and not run: drafts.evals\.json, as datasets are not looked for there/);

  using space = workspace({ "skills/tides/SKILL.md": skillText("tides", "Tide tables."), ...others });
  const alone = await space.agent(["eval"]);
  assert.deepEqual([alone.code, /Seen and not run: evals.promptfoo/.test(alone.stderr)], [2, true]);
  for (const file of ["evals/promptfooconfig.yaml", "evals/harbor/one/task.toml"]) {
    const named = await space.agent(["eval", "--dataset", file]);
    assert.deepEqual(
      [named.code, /suite, which agent does not run/.test(named.stderr)],
      [2, true],
      named.stderr,
    );
  }
});
