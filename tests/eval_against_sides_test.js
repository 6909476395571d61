// `eval --against`: whether the ref's side is what the ref had, and what reports say of that which no run can show.
import assert from "node:assert/strict";
import {
  against,
  asks,
  BREAKING,
  CASES,
  FILES,
  HARMLESS,
  obey,
  record,
  replay,
  skill,
  tides,
  unixTest,
} from "./support/against.js";
import { skillText } from "./support/cli.js";
import { call, datasetFile, load } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { runAction } from "./support/github_runner.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const TABLE = "skills/tides/references/table.md";
const REGRESSED = [1, { dover: "regressed", hull: "known" }];

/** Answers with the skill's reference file. */
function readTable({ messages }) {
  const read = call("read_skill_file", { skill_name: "tides", file_path: "references/table.md" });
  return [load("tides"), read][messages.filter(({ role }) => role === "tool").length] ??
    messages.at(-1).content;
}

/** Commits a submodule with these files at `path`. */
function addSubmodule(space, path, files) {
  for (const [name, text] of Object.entries(files)) space.write({ [`../sub/${name}`]: text });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) space.git("-C", "../sub", ...args);
  space.git("-c", "protocol.file.allow=always", "submodule", "add", "../sub", path);
  space.commit();
}

/** Asserts that each format of the run in run.jsonl has all of these words. */
async function assertInEveryReport(space, ...texts) {
  for (const format of ["text", "markdown", "junit", "html", "github"]) {
    const { stdout } = await space.agent(["eval", "--merge", "run.jsonl", "--format", format]);
    for (const text of texts) {
      assert.ok(stdout.replaceAll("\\", "").includes(text), `${format} lacks ${text}`);
    }
  }
}

unixTest("a submodule is rebuilt at the ref, and excuses no failure if it cannot be", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(readTable);
  const inSubmodule = (...args) => space.git("-C", "skills/tides/references", ...args);
  addSubmodule(space, "skills/tides/references", { "table.md": "noon" });
  space.write(HARMLESS);
  assert.deepEqual((await against(space, provider)).verdict, [0, { dover: "same", hull: "known" }]);
  space.write({ [TABLE]: "never" });
  inSubmodule("commit", "-am", "Break");
  assert.deepEqual((await against(space, provider)).verdict, REGRESSED);
  inSubmodule("rm", "table.md");
  assert.deepEqual((await against(space, provider)).verdict, REGRESSED);

  space.git("rm", "-f", "skills/tides/references");
  const { verdict, stderr } = await against(space, provider);
  assert.deepEqual(verdict, [1, { dover: "new", hull: "new" }]);
  assert.match(stderr, /Every failure counts, as skills\/tides\/references changed/);
});

unixTest("a skill that is a submodule keeps its known failures", async () => {
  using space = gitWorkspace({ ...skill("knots", "A bowline."), ...datasetFile(CASES) });
  await using provider = scriptedProvider(obey);
  addSubmodule(space, "skills/tides", { "SKILL.md": skillText("tides", "Use for tides.", "Dover: noon.") });
  space.write(HARMLESS);
  space.git("-C", "skills/tides", "commit", "-am", "Shorten");
  assert.deepEqual((await against(space, provider)).verdict, [0, { dover: "same", hull: "known" }]);
  space.write(BREAKING);
  assert.deepEqual((await against(space, provider)).verdict, REGRESSED);
});

unixTest("the ref's files pass through git's filters, and excuse no failure if they cannot", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(readTable);
  for (const step of ["clean", "smudge"]) space.git("config", `filter.turn.${step}`, "tr a-z n-za-m");
  space.write({ ".gitattributes": "*.md filter=turn\n", [TABLE]: "noon" });
  space.git("add", "--renormalize", ".");
  space.commit();
  space.write({ ...HARMLESS, [TABLE]: "never" });
  assert.deepEqual((await against(space, provider)).verdict, REGRESSED);

  space.git("config", "filter.turn.smudge", "false");
  const failed = await space.agent(["eval", "--against", "main"], { env: provider.env });
  assert.deepEqual([failed.code, /filter turn failed/.test(failed.stderr)], [2, true], failed.stderr);
  space.write({ ".gitattributes": "" });
  const { code, changes } = await against(space, provider);
  assert.deepEqual([code, changes.dover], [1, "new"]);
});

Deno.test("a fixture that is part of a skill is the ref's at the ref, and one of its tests is today's", async () => {
  await using provider = scriptedProvider(({ messages }) =>
    messages.at(-1).role === "tool" ? messages.at(-1).content : call("read_file", { path: "in/table.md" })
  );
  for (const [folder, change] of [["assets", "regressed"], ["evals/files", "known"]]) {
    const from = `skills/tides/${folder}`;
    const dover = { inputs: "Dover?", files: { in: { from } }, evaluators: [{ ResponseContains: "noon" }] };
    const fixtures = { [`${from}/table.md`]: "noon", [`${from}/notes.md`]: "Calm." };
    using space = gitWorkspace({ ...tides("Read it."), ...fixtures, ...datasetFile({ dover }) });
    space.write({ [`${from}/table.md`]: "never" });
    const { changes, report } = await against(space, provider);
    assert.deepEqual([changes.dover, report.against.edited_cases.length], [change, 1]);
    space.git("rm", "-f", `${from}/table.md`);
    assert.equal((await against(space, provider)).changes.dover, change);
  }
});

Deno.test("every report names the checks that broke in a known failure", async () => {
  const dover = [...CASES.dover, { ResponseContains: "metres" }];
  using space = gitWorkspace({ ...FILES, ...datasetFile({ ...CASES, dover }) });
  await using provider = scriptedProvider(obey);
  space.write(BREAKING);
  const { verdict, cases } = await against(space, provider, "--log", "run.jsonl");
  assert.deepEqual(verdict, [0, { dover: "known", hull: "known" }]);
  assert.deepEqual([cases.dover.newly_failing, cases.hull.newly_failing], [[cases.dover.checks[1]], []]);
  await assertInEveryReport(
    space,
    "passed at main and fail now, in known failures: ResponseContains in dover",
  );
});

Deno.test("every report names the cases and datasets that were removed, and the cases that were edited", async () => {
  const more = {
    "skills/knots/evals/more.yaml": datasetFile({ reef: asks("knots", "reef") })["evals/set.yaml"],
  };
  using space = gitWorkspace({ ...FILES, ...more });
  await using provider = scriptedProvider(obey);
  const editsAfter = async (...args) => {
    const { against: found } = (await against(space, provider, "--log", "run.jsonl", ...args)).report;
    return [
      found.removed_datasets.length,
      ...[found.removed_cases, found.edited_cases].map((list) => list.map(({ name }) => name)),
    ];
  };
  space.git("mv", "evals/set.yaml", "evals/all.yaml");
  assert.deepEqual(await editsAfter(), [0, [], []]);
  space.git("mv", "evals/all.yaml", "evals/set.yaml");

  space.write({ "skills/knots/evals/more.yaml": "colour: red\n" });
  assert.deepEqual(await editsAfter(), [1, ["reef"], []]);
  space.git("checkout", "skills");

  // Datasets are not looked for there, so no case is left to run.
  space.git("mv", "skills/knots/evals", "elsewhere");
  assert.deepEqual(await editsAfter(), [1, ["reef"], []]);
  await assertInEveryReport(space, "Datasets removed since main: skills", "more.yaml");

  const weakened = CASES.dover.slice(0, 2);
  space.write({ ...BREAKING, ...datasetFile({ dover: weakened, knot: CASES.knot, wick: weakened }) });
  assert.deepEqual(await editsAfter("--filter", "wick"), [1, ["hull", "reef"], ["dover"]]);
  await assertInEveryReport(
    space,
    "Cases removed since main: hull (set), reef (more).",
    "Cases edited since main: dover (set).",
  );
});

Deno.test("a change that repairs the recording and edits no skill keeps its failures known", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(obey);
  const mergeAfter = async (change) => {
    change();
    await record(space, provider);
    const { code, changes } = await replay(space);
    assert.deepEqual([code, changes.hull, Object.values(changes).includes("new")], [0, "known", false]);
    space.commit();
  };
  await mergeAfter(() => {});
  space.write(HARMLESS);
  space.commit();
  await mergeAfter(() => {});
  await mergeAfter(() => space.write(datasetFile({ ...CASES, hull: asks("tides", "dawn") })));
  await mergeAfter(() => space.git("mv", "evals/set.yaml", "evals/all.yaml"));
  space.git("mv", "evals/recorded", "evals/moved");
  const moved = await against(space, undefined, "--replay", "evals/moved");
  assert.deepEqual(moved.verdict, [0, { dover: "same", hull: "known", knot: "same" }]);
});

unixTest("a .env that git ignores is no change, even if it leads out of the repository", async () => {
  using space = gitWorkspace({ ...FILES, ".gitignore": ".env\n" });
  await using provider = scriptedProvider(obey);
  space.write({ ...HARMLESS, "../home/keys.env": "PORT=Dover\n", ".env": { link: "../home/keys.env" } });
  assert.deepEqual((await against(space, provider)).verdict, [0, { dover: "same", hull: "known" }]);
});

unixTest("the action fails if every dataset is lost, and passes if there never was one", async () => {
  using space = gitWorkspace(FILES);
  const base = space.git("rev-parse", "HEAD").trim();
  space.git("rm", "-r", "evals");
  for (const known of ["false", "true"]) {
    const { code, summary } = await runAction(space, { base, "fail-on-known": known });
    assert.deepEqual([code, summary.includes("This change removes evals/set.yaml.")], [2, true]);
  }
  space.commit();
  assert.equal((await runAction(space, { base: space.git("rev-parse", "HEAD").trim() })).code, 0);
});

unixTest(
  "after an edit to a workflow the action runs every case, and a known failure stays known",
  async () => {
    using space = gitWorkspace(FILES);
    await using provider = scriptedProvider(obey);
    await record(space, provider);
    space.commit();
    const inputs = { base: space.git("rev-parse", "HEAD").trim(), recording: "evals/recorded" };
    space.write({ ".github/workflows/lint.yml": "name: Lint\n" });
    space.commit();
    const { code, summary } = await runAction(space, inputs);
    assert.deepEqual([code, /1 known · 3 cases/.test(summary)], [0, true], summary);
    assert.equal((await runAction(space, { ...inputs, "fail-on-known": "true" })).code, 1);
  },
);

unixTest("on a pull request the action takes the flags that --against refuses", async () => {
  using space = gitWorkspace({ ...FILES, ...datasetFile({ dover: CASES.dover }) });
  const base = space.git("rev-parse", "HEAD").trim();
  space.write(HARMLESS);
  for (const flags of ["--since=main", "--since main", "--record ../recorded --runtime-command=pwd"]) {
    const { code, summary } = await runAction(space, { base, "eval-flags": flags });
    assert.deepEqual([code, /^## 1 case/.test(summary)], [1, true], summary);
  }
});
