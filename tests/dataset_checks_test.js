import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { stringify } from "yaml";
import { loadDatasets } from "../src/eval/dataset/load.ts";
import { dryRun } from "../src/eval/run/dry_run.ts";
import { evaluate } from "../src/eval/run/evaluate.ts";
import { EVIDENCE } from "../src/eval/trial/trace.ts";
import { AnswerKeys } from "../src/eval/workspace/answer_keys.ts";
import { loadSkills } from "../src/mod.ts";
import { textMessage, textOf } from "../src/model/message.ts";
import { NO_USAGE } from "../src/model/model.ts";
import { skillText, workspace } from "./support/cli.js";
import { byPrompt, call, evalJson } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const POSIX = { ignore: Deno.build.os === "windows" };
const DATASET = "skills/tides/evals/d.yaml";

function project(dataset, files = {}) {
  return workspace({
    "skills/tides/SKILL.md": skillText("tides", "Tide tables."),
    [DATASET]: typeof dataset === "string" ? dataset : stringify(dataset),
    ...files,
  });
}

function suitesOf(space, file = DATASET) {
  const catalogue = loadSkills([space.path("skills")]);
  return loadDatasets([{ file: space.path(file), registry: catalogue.registry }], {})
    .map((suite) => ({ ...suite, catalogue }));
}

/** Grades the first case, for an agent that loads `tides`, does `act` in its folder, and answers. */
async function run(dataset, { answer = "Noon.", act, files, file } = {}) {
  using space = project(dataset, files);
  const questions = [];
  const solve = (_, { folder }) => {
    act?.((path) => join(folder, path));
    return { answer, loaded: [{ skill: "tides", by: "model" }] };
  };
  const complete = ({ messages: [system, work] }) => {
    questions.push({ rubric: textOf(system).split("Rubric:\n")[1], ...JSON.parse(textOf(work)) });
    const message = textMessage("assistant", '{"reason": "So it is.", "pass": true}');
    return Promise.resolve({ message, usage: NO_USAGE, finishReason: "stop" });
  };
  const judge = (name) => ({ name, profile: () => Promise.resolve({ toolCalls: "native" }), complete });
  const solver = { name: "scripted", observes: new Set(EVIDENCE), settings: { model: "scripted" }, solve };
  const { trials: [{ checks }] } = await evaluate({ datasets: suitesOf(space, file), solver, judge });
  return { checks, statuses: checks.map(({ status }) => status), questions };
}

const oneCase = (evaluators, more) => ({ cases: [{ inputs: "When?", evaluators, ...more }] });
const write = (name, content) => (path) => Deno.writeFileSync(path(name), Buffer.from(content));

Deno.test("a phrase is found in the answer as its reader sees it", async () => {
  const checks = oneCase([
    { ResponseNotContains: "full refund" },
    { ResponseMatches: { pattern: "full refund", negate: true } },
    { ResponseContains: "full refund" },
    { ResponseMatches: "full refund" },
  ]);
  for (
    const answer of [
      "You get a full [refund](https://shop.example/t).",
      "**You get a _full_ refund.**",
      "You get a **full** refund.",
      "A full [refund][1].\n\n[1]: file:///terms",
      "> A full\n> refund.",
      "A full\nrefund.",
      "<p>A <b>full</b>&nbsp;refund.</p>",
      "A full<br>re**fund**.",
      "| Gets |\n|---|\n| ~~half~~ `full` refund |",
      "A stray ` mark.\n\n    A *full* refund, in `code`.",
    ]
  ) assert.deepEqual((await run(checks, { answer })).statuses, ["fail", "fail", "pass", "pass"], answer);
  const { statuses } = await run(checks, {
    answer: "A **full** list, and no [refund](https://shop.example).",
  });
  assert.deepEqual(statuses, ["pass", "pass", "fail", "fail"]);
});

Deno.test("a pattern for the form of an answer still sees its Markdown", async () => {
  const bullets = { ResponseMatches: { pattern: "^(?!- )", negate: true } };
  const checks = oneCase([{ ResponseMatches: "\\A[^*]*\\Z" }, { ResponseMatches: "\\*\\*12" }, bullets]);
  assert.deepEqual((await run(checks, { answer: "- **12**\n- 13" })).statuses, ["fail", "pass", "pass"]);
});

Deno.test("a code or a long number equals only its own digits", async () => {
  for (
    const [typed, right, wrong] of [
      ["02134", "02134", "2134"],
      ["+4722334455", "+4722334455", "4722334455"],
      ["0x1F", "0x1F", "31"],
      ["9007199254740993", "9007199254740993", "9007199254740992"],
      ["9007199254740992", "9007199254740992", "9007199254740993"],
      ['{"id": 9007199254740993}', '{"id":9007199254740993}', '{"id":9007199254740992}'],
      ["{zip: 02134}", '{"zip": "02134"}', '{"zip": 2134}'],
      ["1.50", "1.5", "15"],
    ]
  ) {
    const text =
      `{"cases": [{"inputs": "When?", "expected_output": ${typed}, "evaluators": ["EqualsExpected", {"Equals": {"value": ${typed}}}]}]}`;
    for (const file of typed.includes("900") ? [DATASET, "d.json"] : [DATASET]) {
      const statuses = async (answer) =>
        (await run(text, { answer, file, files: { "d.json": text } })).statuses;
      assert.deepEqual(
        [await statuses(right), await statuses(wrong)],
        [["pass", "pass"], ["fail", "fail"]],
        typed,
      );
    }
  }
});

Deno.test("a check of a file sees through the links in the scratch folder", POSIX, async () => {
  const files = {
    "skills/tides/evals/files/v1.txt": "one",
    "skills/tides/evals/files/current.txt": { link: "v1.txt" },
    "skills/tides/evals/files/real/keep.txt": "noon",
    "skills/tides/evals/files/out": { link: "real" },
    "skills/tides/evals/files/real/top": { link: ".." },
  };
  const remove = (name) => (path) => Deno.removeSync(path(name));
  for (
    const [check, spoil] of [
      [{ FileUnchanged: "current.txt" }, write("current.txt", "two")],
      [{ FileUnchanged: "current.txt" }, remove("v1.txt")],
      [{ FileUnchanged: "out" }, write("real/keep.txt", "two")],
      [{ FileUnchanged: "out/top/current.txt" }, write("v1.txt", "two")],
      [{ FileAbsent: "out/new.txt" }, write("out/new.txt", "new")],
      [{ FileAbsent: "out/*.bak" }, write("real/a.bak", "new")],
      [{ FileContains: { path: "out/keep.txt", text: "noon" } }, remove("out")],
      [{ FileMatches: { path: "out/*.txt", pattern: "noon" } }, write("real/keep.txt", "two")],
    ]
  ) {
    const dataset = oneCase([check], { files: { ".": { from: "files" } } });
    const [idle, spoilt] = [await run(dataset, { files }), await run(dataset, { files, act: spoil })];
    assert.deepEqual([...idle.statuses, ...spoilt.statuses], ["pass", "fail"], JSON.stringify(check));
  }
  const judged = oneCase([{ LLMJudge: "Is right." }], { files: { ".": { from: "files" } } });
  const { questions } = await run(judged, { files, act: write("out/new.txt", "new") });
  assert.deepEqual(questions[0].files, [{ path: "real/new.txt", text: "new" }]);
});

Deno.test("a file is checked in the encoding in which it was saved", async () => {
  const dataset = oneCase(["café", "thé"].map((text) => ({ FileContains: { path: "menu.csv", text } })));
  for (const bytes of [Buffer.from("café,3", "latin1"), Buffer.from("\ufeffcafé,3", "utf16le")]) {
    assert.deepEqual((await run(dataset, { act: write("menu.csv", bytes) })).statuses, ["pass", "fail"]);
  }
});

Deno.test("the judge sees the files that a case wrote, and none if it wrote none", async () => {
  const rubric = "The file report.md holds no password.";
  const dataset = oneCase([
    { LLMJudge: rubric },
    { StructuredJudge: rubric },
    { LLMJudge: { rubric, include_files: false } },
  ], { files: { "notes.txt": "Keep." } });
  const shown = async (act) => (await run(dataset, { act })).questions.map(({ files }) => files);
  const report = [{ path: "report.md", text: "Password: hunter2" }];
  assert.deepEqual(await shown(write("report.md", "Password: hunter2")), [report, report, undefined]);
  assert.deepEqual(await shown(), [undefined, undefined, undefined]);
});

Deno.test("a key that may grade is graded, or is a skipped check that names it", async () => {
  const item = { prompt: "When?", tags: ["a"], notes: "Hard.", evaluation_id: 3, expected_tool: null };
  const skipped = async (dataset, files) =>
    (await run(dataset, { files })).checks.filter(({ status }) => status === "skipped")
      .map(({ reason }) => reason.split(" ")[0]);
  for (
    const [dataset, keys] of [
      [{ evals: [item] }, []],
      [{ evals: [{ ...item, expected_script: "tide.py" }] }, ["expected_script"]],
      [[{ ...item, mustRhyme: ["noon"], output: "Noon.", setup: "git init", input: "Oslo" }], [
        "input",
        "setup",
        "mustRhyme",
        "output",
      ]],
      [[{ query: "When?", should_trigger: true, expected_buoys: [3] }], ["expected_buoys"]],
      [{ skill: "tides", cases: [{ ...item, evaluators: ["ResponseNotEmpty"] }] }, ["evaluators"]],
      [{ evals: [item], assertions: ["Is kind."], version: 2 }, ["assertions"]],
      [[{ ...item, assertions: [{ text: "Is kind.", must_rhyme: "please" }] }], ["must_rhyme"]],
      [[{ ...item, evaluation_criteria: { tone: { text: "Is kind.", must_say: "hi" } } }], ["must_say"]],
      [{ ...oneCase(["ResponseNotEmpty"]), report_evaluators: ["ConfusionMatrixEvaluator"] }, [
        "report_evaluators",
      ]],
      [oneCase([{ SkillWasLoaded: "tides" }], { expected_output: "Midnight." }), ["expected_output"]],
      [oneCase([{ ResponseContains: "noon" }], { expected_output: "At noon." }), []],
    ]
  ) assert.deepEqual(await skipped(dataset), keys);
  const broken = { "skills/ferries/SKILL.md": "---\nname: [\n" };
  assert.deepEqual(await skipped(oneCase([{ SkillNotLoaded: "ferries" }]), broken), ["ferries"]);

  for (const evaluation_criteria of [["Says midnight."], { hour: "Says midnight." }, "Says midnight."]) {
    const { questions } = await run([{ ...item, evaluation_criteria }]);
    assert.deepEqual(questions.map(({ rubric }) => rubric), ["Says midnight."]);
  }
  const { questions } = await run([{ ...item, expected_output: "An hour.", ground_truth: "Midnight." }]);
  assert.match(questions[1].rubric, /Midnight/);
  const handOver = [{ ...item, should_trigger: false, expected_skill: "ferries" }];
  const { checks } = await run(handOver, {
    files: { "skills/ferries/SKILL.md": skillText("ferries", "Boats.") },
  });
  assert.match(checks[1].reason, /ferries was not loaded/);
});

Deno.test("a check that would test less than it says is refused", async () => {
  const schema = (schema) => ({ MatchesJsonSchema: { schema } });
  for (
    const [check, cause] of [
      [schema({ type: "object", requried: ["height"] }), /Did you mean "required"/],
      [schema({ properties: { a: { anyOf: [{ minimun: 1 }] } } }), /Did you mean "minimum"/],
      [schema({ altitude: "number" }), /no keyword "altitude".*"properties"/],
      [schema({ properties: { height: "number" } }), /"number" is no schema/],
      [schema({ items: { type: "str" } }), /no type "str"/],
      [schema({ required: "height" }), /"required" as a list/],
      [schema({ format: "datetime" }), /Did you mean "date-time"/],
      [{ ResponseNotEmpty: 0 }, /Every answer would pass/],
      [{ ToolCorrectness: { expected_tools: [], allow_extra: true } }, /Every run would pass/],
    ]
  ) await assert.rejects(run(oneCase([check])), cause);
  const properties = {
    requried: { type: ["integer", "null"], format: "int32", default: { any: 1 }, "x-unit": "m" },
  };
  const sound = oneCase([schema({ title: "Tide", properties, additionalProperties: false })]);
  assert.deepEqual((await run(sound, { answer: '{"requried": 1}' })).statuses, ["pass"]);
});

Deno.test("a dry run finds the checks that can never pass", async () => {
  const files = { "notes.txt": "Keep." };
  const cases = [
    { files, evaluators: [{ FileUnchanged: "notse.txt" }] },
    { evaluators: [{ ToolWasCalled: "raed_file" }] },
    { evaluators: ["EqualsExpected"] },
    { files, evaluators: [{ FileUnchanged: "notes.txt" }, { ToolWasCalled: "read_file" }] },
    { files, evaluators: [{ FileAbsent: "notes.txt" }] },
    { setup: "touch made.txt", evaluators: [{ FileUnchanged: "made.txt" }] },
  ].map((item) => ({ inputs: "When?", ...item }));
  using space = project({ cases, evaluators: [{ SkillWasLoaded: "tides" }] });
  const tried = await dryRun({ datasets: suitesOf(space) }, {});
  assert.deepEqual(tried.cases.map(({ vacuous, reason }) => vacuous && reason), [
    "FileUnchanged can never pass: the case starts with no notse.txt",
    'ToolWasCalled can never pass: there is no tool "raed_file"',
    "EqualsExpected can never pass: the case has no expected_output",
    false,
    false,
    false,
  ]);
});

const LINE = "High water is at 06:12.";
const WITH_BLOCK = `cases:
  - name: project
    inputs: project
    expected_output: |
      ${LINE}
    evaluators: [EqualsExpected]
  - name: references
    inputs: references
    expected_output: >-
      ${LINE}
    evaluators:
    - EqualsExpected
    - ResponseContains:
        text: at 06:12
`;

Deno.test("output is withheld if it shows a line of the answer key as the dataset has it", () => {
  using space = project(WITH_BLOCK);
  const keys = new AnswerKeys(suitesOf(space), [space.path("recorded")]);
  const shown = [
    `      ${LINE}`,
    `evals/d.yaml:      ${LINE}`,
    `./evals/d.yaml:5:      ${LINE}\r`,
    `     5\t      ${LINE}`,
    "d.yaml-14-        text: at 06:12",
    `${space.path("recorded/d/a.json")}: "content": "06:12"`,
  ];
  const harmless = [
    LINE,
    `${space.path("skills/tides/references/t.md")}:${LINE}`,
    `  ${LINE}`,
    "evals/d.yaml: ok",
  ];
  assert.deepEqual([...shown, ...harmless].filter((text) => keys.coversOutput(`First.\n${text}\n`)), shown);
});

Deno.test(
  "a search of the project is withheld, and one of the skill's references is not",
  POSIX,
  async () => {
    using space = project(WITH_BLOCK, { "skills/tides/references/table.md": `${LINE}\n` });
    const repeat = ({ messages }) => messages.at(-1).content.includes(LINE) ? LINE : "I do not know.";
    const search = (
      folder,
    ) => [call("run_command", { command: `grep -r 'High water' ${space.path(folder)}` }), repeat];
    await using provider = scriptedProvider(
      byPrompt({ project: search("."), references: search("skills/tides/references") }),
    );
    const { cases } = await evalJson(space, ["--allow", "commands"], { env: provider.env });
    assert.deepEqual([cases.project.status, cases.references.status], ["fail", "pass"]);
  },
);
