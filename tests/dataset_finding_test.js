import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { relative } from "node:path";
import { stringify } from "yaml";
import { renderDatasetSchema } from "../src/eval/dataset/native.ts";
import { loadSuites } from "../src/eval/run/suites.ts";
import { datasetFilesBelow, MAX_DATASET_BYTES } from "../src/project/dataset_files.ts";
import { skillText, workspace } from "./support/cli.js";
import { gitWorkspace } from "./support/git_workspace.js";

const CASE = { inputs: "When?", evaluators: [{ ResponseContains: "midnight" }] };
const json = (value) => JSON.stringify(value, null, 1);
const SOUND = json({ cases: [CASE] });
const SKILL = { "skills/tides/SKILL.md": skillText("tides", "Tide tables.") };

function project(files) {
  return workspace({ ...SKILL, "evals/good.json": SOUND, ...files });
}

/** The files that a plain `agent eval` would run, besides the good one, or the message with which it refuses. */
async function outcome(files, skillsDirs = []) {
  using space = project(files);
  const settings = {
    workingFolder: space.folder,
    homeFolder: space.home,
    agentHome: space.env.AGENT_HOME,
    skillsDirs: skillsDirs.map(space.path),
    env: {},
  };
  try {
    const { suites } = await loadSuites({}, settings);
    return suites.map(({ dataset }) => relative(space.folder, dataset.file).replaceAll("\\", "/"))
      .filter((file) => file !== "evals/good.json");
  } catch (error) {
    return error.message;
  }
}

Deno.test("a damaged dataset is refused, with the cause", async () => {
  const twice = '{"cases": [{"inputs": "When?",\n"evaluators": ["ResponseNotEmpty"],\n"evaluators": []}]}';
  for (
    const [name, content, cause] of [
      ["more.json", SOUND.replace("inputs", "input"), /more\.json:4:\d+: .*Did you mean "inputs"/],
      ["more.json", SOUND.replace("cases", "case"), /Did you mean "cases"/],
      ["more.yaml", stringify({ Case: [{ input: "When?" }] }), /Did you mean "cases"/],
      ["more.json", Buffer.from(`\ufeff${SOUND}`, "utf16le"), /not UTF-8/],
      ["more.json", Buffer.from(SOUND, "utf16le"), /not valid JSON/],
      ["more.json", Buffer.from(SOUND.replace("When?", "café"), "latin1"), /not UTF-8/],
      ["more.json", json({ description: "x".repeat(MAX_DATASET_BYTES), cases: [CASE] }), /limit is 20 MB/],
      ["more.json", twice, /more\.json:3:1: This key is given twice/],
      ["more.yaml", "cases:\n- inputs: a\n  inputs: b\n", /more\.yaml:3:3: This key is given twice/],
      ["more.jsonl", '{"prompt": "When?", "expected": "noon"}\n'.repeat(2), /JSON Lines are not read/],
      ["more.json", "", /is empty/],
      ["more.json", "{}", /has no cases/],
      ["more.json", "[]", /has no cases/],
      ["more.json", '{"cases": []}', /has no cases/],
      ["more.yaml", "cases: []", /has no cases/],
      ["more.yaml", "# Tides\n", /must be a map/],
      ["more.json", "{ this is: [not", /not valid JSON/],
      ["more.json", { link: "gone.json" }, /more\.json.*(No such file|cannot find)/],
      ["more.json", json([{ query: "When?", should_triger: true }]), /Did you mean "should_trigger"/],
      ["a/b/more.json", SOUND.replace("inputs", "input"), /Did you mean "inputs"/],
      ["more.json", json({ smoke_tests: [{ input: "When?", output: "noon" }] }), /in a format that/],
      ["a/b/more.yaml", "", /is empty/],
      ["../skills/tides/evals", { link: "gone" }, /tides.evals.*(No such file|cannot find)/],
    ]
  ) assert.match(String(await outcome({ [`evals/${name}`]: content })), cause);
});

Deno.test("a dataset that is cut off at any byte is still found", () => {
  const native = { $schema: "dataset.schema.json", name: "Tides", env: { PORT: "Oslo" }, cases: [CASE] };
  const texts = [
    ["json", json(native)],
    ["yaml", `# Tides\n${stringify(native)}`],
    ["json", json({ skill_name: "tides", evals: [{ id: 1, prompt: "When?", expectations: ["Noon."] }] })],
    ["json", json([{ id: "a", query: "When?", should_trigger: true }])],
  ];
  for (const folder of ["evals", "evals/nightly"]) {
    for (const [extension, text] of texts) {
      using space = workspace();
      for (let end = 0; end <= text.length; end++) {
        space.write({ [`${folder}/more.${extension}`]: text.slice(0, end) });
        assert.equal(datasetFilesBelow(space.path("evals")).length, 1, `${folder}: ${text.slice(0, end)}`);
      }
    }
  }
});

Deno.test("a dataset runs wherever a project or a skill keeps it", async () => {
  const queries = json([{ question: "When?", expected_skill: "tides" }]);
  for (
    const [path, content = SOUND, others = {}] of [
      ["skills/tides/tests/evals/more.json"],
      ["evals/a/b/c/d/e/f/more.json"],
      ["evals/MORE.JSON"],
      ["evals/more.yaml.txt"],
      ["skills/tides/evals/extended.json", queries],
      ["skills/ferries/evals/more.json"],
      ["skills/ferries/evals/more.json", SOUND, { "skills/ferries/SKILL.md": "---\nname: [\n" }],
      [".claude/skills/tides/evals/more.json", SOUND, {
        ".claude/skills/tides/SKILL.md": skillText("tides", "Too."),
      }],
    ]
  ) assert.deepEqual(await outcome({ [path]: content, ...others }), [path]);
  const links = {
    "evals/shared": { link: "../common" },
    "evals/up": { link: ".." },
    "common/self": { link: "." },
  };
  assert.deepEqual(await outcome({ "common/more.json": SOUND, ...links }), ["evals/shared/more.json"]);
  assert.deepEqual(await outcome({ "skills/evals/more.json": SOUND }, ["skills"]), [
    "skills/evals/more.json",
  ]);
});

Deno.test("settings, results and fixtures beside the datasets are left alone", async () => {
  const withFixtures = { ...CASE, files: ["broken.json"], http: [{ url: "*", file: "none.json" }] };
  assert.deepEqual(
    await outcome({
      "evals/settings.json": json({ name: "nightly", model: "small", judges: [{ prompt: "Be fair." }] }),
      "evals/windows.json": Buffer.from(`\ufeff${json({ model: "café" })}`, "utf16le"),
      "evals/tsconfig.json":
        '{\n  // A comment.\n  "compilerOptions": { /* Another. */ "strict": true, },\n}\n',
      "evals/config.yml": "harbor:\n  attempts: 1\n",
      "evals/prices.json": json([{ model: "small", input: 1, output: 2 }]),
      "evals/meta.json": json({ name: "nightly", description: "Runs at night.", env: { A: "1" } }),
      "evals/config.yaml": "# Nothing is set yet.\n",
      "evals/out/errors.json": "[]",
      "evals/ports.json": json(["Oslo", "Bergen"]),
      "evals/big.json": json({ log: "x".repeat(MAX_DATASET_BYTES) }),
      "evals/dataset.schema.json": renderDatasetSchema(),
      "evals/uses.json": json({ cases: [withFixtures] }),
      "evals/broken.json": "{",
      "evals/none.json": "[]",
    }),
    ["evals/uses.json"],
  );
});

Deno.test("a report that is saved beside the datasets is not taken for one", async () => {
  using space = project({
    "evals/good.json": json({ cases: [{ inputs: "Hi", evaluators: ["NoSkillLoaded"] }] }),
  });
  for (const flags of [["--dry-run", "--output", "evals/dry.json"], ["--output", "evals/report.json"]]) {
    assert.equal((await space.agent(["eval", ...flags])).code, 0);
  }
  assert.deepEqual(datasetFilesBelow(space.path("evals")), [space.path("evals/good.json")]);
});

Deno.test("the bundled datasets never stand in for a project's own", async () => {
  using space = gitWorkspace({ ...SKILL, "eval/d.json": SOUND, "docs/a.md": "" });
  for (
    const [flags, cwd] of [[[], ""], [["--no-bundled"], ""], [["--since", "HEAD"], ""], [[], "docs"], [
      [],
      "skills/tides",
    ]]
  ) {
    const { code, stdout, stderr } = await space.agent(["eval", ...flags], { cwd: space.path(cwd) });
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /(has no datasets|is not where datasets are looked for)\. Put them in evals\//);
  }
});
