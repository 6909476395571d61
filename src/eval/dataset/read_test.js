import assert from "node:assert/strict";
import { basename } from "node:path";
import { parse } from "yaml";
import { PROJECT, skillText, workspace } from "../../../tests/support/cli.js";
import { nameOptionsAsFlags } from "../../cli/option_names.ts";
import { datasetFilesIn } from "../../project/dataset_files.ts";
import { loadRegistry } from "../../skill/load.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import { renderDatasetSchema } from "./native.ts";
import { readDataset } from "./read.ts";

nameOptionsAsFlags();

function read(text, { name = "evals/set.yaml", files = {}, skill } = {}) {
  using space = workspace({
    "skills/weather/SKILL.md": skillText("weather", "Forecasts."),
    "skills/weather/references/codes.md": "Codes",
    "skills/maps/SKILL.md": skillText("maps", "Routes."),
    [name]: typeof text === "string" || text instanceof Uint8Array ? text : JSON.stringify(text, null, 1),
    ...files,
  });
  return readDataset(
    space.path(name),
    loadRegistry([{ path: space.path("skills"), source: "project" }]),
    { skill },
  );
}

function casesOf(text, options) {
  const { dataset, problems } = read(text, options);
  assert.deepEqual(problems, []);
  return dataset.cases;
}

const withCase = (...lines) => `cases:\n  - inputs: Hi\n${lines.map((line) => `    ${line}\n`).join("")}`;
const withCheck = (check) => withCase("evaluators:", `  - ${check}`);

Deno.test("a file as pydantic-evals writes it is read unchanged", () => {
  const [first, second] = casesOf(`# yaml-language-server: $schema=set_schema.json
name: null
cases:
- name: null
  inputs: { question: Rain? }
  metadata: null
  expected_output: null
  evaluators:
  - SkillWasLoaded: Weather
  - LLMJudge: { rubric: Kind, include_input: yes, score: false }
- { name: 2024, inputs: [One, Two], evaluators: [] }
evaluators: [EqualsExpected, MaxDuration: PT5S]
report_evaluators: []
`);
  assert.deepEqual([first.name, first.turns, second.name, second.turns], ["Case 1", ["Rain?"], "2024", [
    "One",
    "Two",
  ]]);
  assert.deepEqual(first.checks, [
    { evaluator: "SkillWasLoaded", args: { skill_name: "weather" } },
    { evaluator: "LLMJudge", args: { rubric: "Kind", include_input: true, score: false } },
    { evaluator: "EqualsExpected", args: {} },
    { evaluator: "MaxDuration", args: { seconds: "PT5S" } },
  ]);
});

Deno.test("text keeps its typed form, and the short forms reach the first argument", () => {
  for (
    const [check, args] of [
      ["ResponseContains: 1.10", { text: "1.10" }],
      ["Contains: { value: 007 }", { value: "007" }],
      ['MaxDuration: "45"', { seconds: 45 }],
      ["SkillsLoaded: maps", { skill_names: ["maps"] }],
      ["MatchesJsonSchema: { type: object }", { schema: { type: "object" } }],
      ["NoSkillLoaded:", {}],
      ["FileWasRead: { skill_name: weather, file_path: ./references/codes.md }", {
        skill_name: "weather",
        file_path: "references/codes.md",
      }],
    ]
  ) assert.deepEqual(casesOf(withCheck(check))[0].checks[0].args, args);
});

Deno.test("a BOM, CRLF and an anchor shared by many cases change nothing", () => {
  const text = "cases:\n  - &first\n    inputs: |\n      a\n      b\n" + "  - <<: *first\n".repeat(200);
  const cases = casesOf(`\ufeff${text.replaceAll("\n", "\r\n")}`);
  assert.deepEqual(cases, casesOf(text));
  assert.deepEqual(cases, casesOf(text.replaceAll("\n", "\r")));
  assert.deepEqual(cases[200].turns, ["a\nb\n"]);
});

Deno.test("each mistake is reported once, at its line, with the remedy", () => {
  for (
    const [text, line, expected] of [
      [withCheck("SkillWasLoded: weather"), 4, /Unknown evaluator.*"SkillWasLoaded"/],
      [withCheck("constructor"), 4, /Unknown evaluator/],
      [withCheck("SkillWasLoaded: wether"), 4, /Unknown skill.*"weather"/],
      [withCheck("SkillWasLoaded"), 4, /has no "skill_name"/],
      [withCheck("ResponseContains: { txt: a }"), 4, /Unknown key "txt".*"text"/],
      [withCheck('ResponseContains: ""'), 4, /not empty/],
      [withCheck("MaxDuration: soon"), 4, /must be a number/],
      [withCheck("ResponseMatches: a("), 4, /Invalid regular expression/],
      [withCheck("TrajectoryMatch: { expected_trajectory: [], order: inorder }"), 4, /"in_order"\?/],
      [
        withCheck("FileWasRead: { skill_name: weather, file_path: references/code.md }"),
        4,
        /"references\/codes.md"/,
      ],
      [withCheck("FileContains: ../x"), 4, /inside the scratch folder/],
      [withCheck("ResponseContains:\n        text: a"), 4, /indent its arguments/],
      [withCase("evaluator: []"), 3, /Unknown key "evaluator".*"evaluators"/],
      [withCase("files: [nothing.csv]"), 3, /no file "nothing.csv"/],
      [withCase("files: [../../home]"), 3, /out of bounds/],
      [withCase("files: [../.env]"), 3, /out of bounds/],
      [withCase("files: { ../up.txt: text }"), 3, /outside the scratch folder/],
      [withCase("http: [{ url: example.com }]"), 3, /not a URL/],
      [withCase("http: [{ url: '*', json: 1, body: b }]"), 3, /more than one reply/],
      ["cases:\n  - { name: a, inputs: x }\n  - { name: a, inputs: y }", 3, /Duplicate case name "a"/],
      ["cases:\n  - inputs: ' '", 2, /not blank/],
      ["name: a\ncase: []", 2, /Did you mean "cases"/],
      ["cases:\n  - inputs: Note: this", 2, /not valid YAML.*quotes/],
      ["", 1, /is empty/],
      ["Hello", 1, /must be a map/],
      ["```yaml\ncases: []\n```", 1, /Markdown fence/],
      ["name:\u00a0a\ncases: []", 1, /no-break/],
      [new Uint8Array([0xff, 0xfe, 0x63, 0]), 1, /not UTF-8/],
    ]
  ) {
    const { problems } = read(text, { files: { ".env": "KEY=1" } });
    assert.deepEqual(problems.map((problem) => problem.line), [line], String(text));
    assert.match(`${problems[0].message} ${problems[0].hint}`, expected);
  }
});

const inSkill = (file) => ({
  name: `skills/weather/evals/${file}`,
  files: { "skills/weather/evals/files/a.csv": "1" },
});
const shapeOf = ({ checks }) =>
  checks.map(({ evaluator, args }) => `${evaluator} ${args.skill_name ?? args.rubric ?? args.text}`);

Deno.test("evals.json expects its own skill, and its prose goes to the judge", () => {
  const assertions = ["Is brief", { text: "Says mm", type: "contains_phrase", phrase: "mm" }];
  const evals = [{
    id: 1,
    prompt: "Rain?",
    expected_output: "A forecast",
    files: ["evals/files/a.csv"],
    assertions,
  }];
  const [only] = casesOf({ skill_name: "weather", evals }, inSkill("evals.json"));
  assert.deepEqual([only.name, only.expectedOutput, only.files[0].path], [
    "1",
    "A forecast",
    "evals/files/a.csv",
  ]);
  assert.deepEqual(shapeOf(only).toSpliced(1, 1), [
    "SkillWasLoaded weather",
    "LLMJudge Is brief",
    "ResponseContains mm",
  ]);
  assert.equal(only.checks[1].args.include_expected_output, true);
});

Deno.test("expected_skill names another skill, or with null forbids this one", () => {
  const cases = casesOf([
    {
      id: "a",
      question: "Route?",
      expected_skill: "maps",
      acceptable_skills: ["weather", "absent"],
      other_tool: 1,
    },
    { id: "b", question: "Joke?", expected_skill: null, ground_truth: null, expected_behavior: ["Jokes"] },
  ], inSkill("evals.json"));
  assert.deepEqual(cases.map(shapeOf), [["SkillWasLoaded maps"], [
    "SkillNotLoaded weather",
    "LLMJudge Jokes",
  ]]);
  assert.deepEqual(cases[0].checks[0].args.alternatives, ["weather"]);
  const { problems: [slip] } = read([{ question: "Rain?", expected_skil: null }], inSkill("evals.json"));
  assert.deepEqual([slip.line, slip.hint], [4, 'Did you mean "expected_skill"?']);
});

Deno.test("evals.json may name its skill without the prefix that a collection gave it, with a warning", () => {
  const files = { "skills/acme-tides/SKILL.md": skillText("acme-tides", "Tides.") };
  const name = "skills/acme-tides/evals/evals.json";
  const { dataset } = read([{ question: "High tide?", expected_skill: "tides" }], { name, files });
  assert.deepEqual(dataset.cases.map(shapeOf), [["SkillWasLoaded acme-tides"]]);
  assert.match(dataset.warnings.join(), /taken to mean acme-tides/);
});

Deno.test("trigger queries are about the skill that holds them, or the one that is named", () => {
  const queries = [{ query: "Rain?", should_trigger: true }, { query: "Joke?", should_trigger: false }];
  const about = (skill) => [[`SkillWasLoaded ${skill}`], [`SkillNotLoaded ${skill}`]];
  assert.deepEqual(casesOf(queries, inSkill("eval_queries.json")).map(shapeOf), about("weather"));
  assert.deepEqual(casesOf(queries, { name: "q.json", skill: "maps" }).map(shapeOf), about("maps"));
  assert.deepEqual(read(queries, { name: "q.json" }).problems.map(({ hint }) => /--skill/.test(hint)), [
    true,
  ]);
});

Deno.test("other tools' files in evals/ are not taken for datasets", () => {
  using space = workspace({
    "config.yml": "harbor:\n  attempts: 1\n",
    "evals.json": "[]",
    "set.yaml": withCase(),
    "set_schema.json": renderDatasetSchema(),
    "triggers.json": '[{"query": "a", "should_trigger": true}]',
  });
  assert.deepEqual(datasetFilesIn(space.folder).map((file) => basename(file)), [
    "evals.json",
    "set.yaml",
    "triggers.json",
  ]);
});

Deno.test("the published schema takes the bundled datasets and refuses a misspelt evaluator", () => {
  const schema = JSON.parse(renderDatasetSchema());
  const files = datasetFilesIn(`${PROJECT}/evals`);
  assert.notEqual(files.length, 0);
  for (const file of files) {
    assert.deepEqual(schemaProblems(schema, parse(Deno.readTextFileSync(file))), [], file);
  }
  assert.notDeepEqual(schemaProblems(schema, parse(withCheck("SkillWasLoded: weather"))), []);
});

Deno.test("a number in JSON that stands for text keeps its digits", () => {
  for (const typed of ["7", "1.10", "1e3", "12345678901234567890"]) {
    const text = `{"cases": [{"inputs": "Hi", "evaluators": [{"ResponseContains": ${typed}}]}]}`;
    assert.equal(casesOf(text, { name: "evals/set.json" })[0].checks[0].args.text, typed);
  }
});

Deno.test("a case cannot pass on a skill that does not load, whichever other skills it expects", () => {
  const uncheckedIn = (evaluators) => {
    const files = { "skills/tides/SKILL.md": "---\nname: tides\n---\n" };
    const [{ checks }] = casesOf({ cases: [{ inputs: "Hi", evaluators }] }, {
      files,
      name: "skills/tides/evals/a.json",
    });
    return checks.filter(({ evaluator }) => evaluator === "Unchecked").map(({ args }) =>
      args.evaluation_name
    );
  };
  assert.deepEqual(uncheckedIn([{ SkillNotLoaded: "tides" }, { SkillWasLoaded: "maps" }]), ["tides"]);
  assert.deepEqual(uncheckedIn([{ SkillsLoaded: [] }]), ["tides"]);
  // This one fails, which says more than a skip.
  assert.deepEqual(uncheckedIn([{ SkillWasLoaded: "tides" }]), []);
});
