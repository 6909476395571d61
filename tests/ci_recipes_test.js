// Runs the recipes of docs/ci.md as the page has them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { parse, parseAllDocuments } from "yaml";
import { PROJECT, skillText } from "./support/cli.js";
import { datasetFile, promptOf } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { recipe, runWorkflow } from "./support/github_runner.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const test = (name, run) => Deno.test({ name, ignore: Deno.build.os === "windows" }, run);

const NAMES = ["a", "b", "c", "d", "e"];
const tides = (body) => ({
  "skills/tides/SKILL.md": skillText("tides", "Tide tables. Use for tides.", body),
});
const expecting = (answers = {}) =>
  datasetFile(Object.fromEntries(NAMES.map((name) => [name, [name, { Equals: answers[name] ?? "yes" }]])));

async function recordedProject() {
  const space = gitWorkspace({ ...tides(), ...expecting() });
  await using provider = scriptedProvider(() => "yes");
  await space.agent(["eval", "--record", "evals/recorded"], { env: provider.env });
  space.commit();
  return space;
}

const [MATRIX] = recipe("A GitHub matrix");
const codesOf = (jobs) => jobs.map(({ code }) => code);

test("the matrix is green with one summary of every case, and red if a case or validate fails", async () => {
  using space = await recordedProject();
  const green = await runWorkflow(space, MATRIX);
  assert.deepEqual(codesOf([...green.shard, ...green.skills]), [0, 0, 0, 0, 0], green.skills[0].log);
  assert.match(green.skills[0].summary, /^## 5 cases: 5 passed/);
  assert.deepEqual(green.shard.map(({ summary }) => summary.split("\n")[0]), [
    "## Validation passed",
    "",
    "",
    "",
  ]);

  // The other shards have no case in this pull request.
  const base = space.git("rev-parse", "HEAD").trim();
  space.write(expecting({ c: "no" }));
  space.commit();
  const known = await runWorkflow(space, MATRIX, { base });
  assert.deepEqual(codesOf([...known.shard, ...known.skills]), [0, 0, 0, 0, 0]);
  assert.match(
    known.skills[0].summary,
    /^## 0 regressions against \w+, 1 known[^]*New or edited, but known.*: c\./,
  );
  const failed = await runWorkflow(
    space,
    MATRIX.replace(/( +)recording: .*\n/, "$&$1fail-on-known: true\n"),
    { base },
  );
  assert.deepEqual(codesOf([...failed.shard, ...failed.skills]), [1, 0, 0, 0, 1]);
  assert.match(failed.shard[0].log, /^::error file=evals\/set.yaml,line=\d+,title=c%3A/m);
  assert.match(failed.skills[0].summary, /^## 1 case: 0 passed, 1 failed/);

  space.write({ ...expecting(), "skills/tides/evals/notes.md": `ghp_${"q7Lm2Xc9Rt4V".repeat(3)}\n` });
  space.commit();
  const invalid = await runWorkflow(space, MATRIX);
  assert.deepEqual([invalid.skills[0].code, /5 passed/.test(invalid.skills[0].summary)], [1, true]);
});

test("the matrix is red if a shard's log is missing or cut short, though every shard passed", async () => {
  using space = await recordedProject();
  const losses = [
    [(artifacts) => artifacts.delete("agent-shard-3"), /shard 3\/4 is missing/],
    [(artifacts) => {
      const log = artifacts.get("agent-shard-3");
      Deno.writeTextFileSync(log, Deno.readTextFileSync(log).slice(0, -20));
    }, /1 case did not run/],
  ];
  for (const [lose, message] of losses) {
    const afterJob = (job, artifacts) => job === "shard" && lose(artifacts);
    const { shard, skills: [merge] } = await runWorkflow(space, MATRIX, { afterJob });
    assert.deepEqual([codesOf(shard), merge.code > 0], [[0, 0, 0, 0], true]);
    assert.match(merge.log, message);
  }
});

test("code scanning gets the job's new findings and none that the baseline accepts", async () => {
  const [workflow] = recipe("Code scanning");
  // Source: actions/starter-workflows#1747.
  assert.deepEqual(parse(workflow).permissions, {
    contents: "read",
    "security-events": "write",
    actions: "read",
  });
  const skill = (body) => ({ "more/knots/SKILL.md": skillText("knots", "Ties knots. Use for knots.", body) });
  using space = gitWorkspace({ ...tides(), ...skill("[Old](old.md)\n") });
  await space.agent(["validate", ".", "--baseline", "agent-baseline.json", "--update-baseline"]);
  space.write(skill("[Old](old.md) [New](new.md)\n"));
  space.commit();
  let results;
  const afterJob = (_, artifacts) =>
    results = JSON.parse(Deno.readTextFileSync(artifacts.get("sarif"))).runs[0].results;
  const { skills: [job] } = await runWorkflow(space, workflow, { afterJob });
  assert.deepEqual([job.code, results.map(({ message }) => /\w+\.md/.exec(message.text)[0])], [1, [
    "new.md",
  ]]);
});

const [MANIFEST, SCRIPT] = ["eval.yaml", "run.sh"]
  .map((name) => Deno.readTextFileSync(`${PROJECT}/docs/kubernetes/${name}`));

/**
 * A shell function in place of kubectl, which runs a Job's pods one after another. An index counts from 0, and is tried
 * again up to its limit. Source: kubernetes.io, "Job's Backoff Limit Per Index Goes GA". The pod LOST never starts.
 */
function kubectlFor(root) {
  const jobs = parseAllDocuments(MANIFEST).map((each) => each.toJS()).filter(({ kind }) => kind === "Job");
  const starts = jobs.map(({ metadata: { name }, spec }) => {
    const [{ command, volumeMounts: [{ mountPath }] }] = spec.template.spec.containers;
    const words = command.map((word) => `'${word.replaceAll(`${mountPath}/`, `${root}/volume/`)}'`).join(" ");
    const tries = (spec.backoffLimitPerIndex ?? spec.backoffLimit) + 1;
    return `${name}() {
      local ending=Complete
      for ((at = 0; at < ${spec.completions ?? 1}; at++)); do
        for ((try = 0; try < ${tries}; try++)); do
          [[ ${name}-$at != "$LOST" ]] && JOB_COMPLETION_INDEX=$at ${words} >${root}/${name}.log 2>&1 && continue 2
        done
        ending=Failed
      done
      echo "Suspended $ending" >${root}/${name}.status
    }`;
  });
  const started = jobs.filter(({ spec }) => !spec.suspend).map(({ metadata }) => metadata.name);
  return `${starts.join("\n")}
    kubectl() {
      case $1 in
        delete) rm -rf ${root}/volume ${root}/*.status ;;
        create) mkdir ${root}/volume; ${started.join("; ")} ;;
        patch) [[ $5 == *'"suspend": false'* ]] && $3 ;;
        get) cat ${root}/$3.status ;;
        logs) cat ${root}/\${2#job/}.log ;;
        *) return 1 ;;
      esac
    }\n`;
}

test("the Indexed Job is green after an outage, and red for a failed case or a pod that never ran", async () => {
  using space = gitWorkspace({ ...tides(), ...expecting() });
  let answers;
  await using provider = scriptedProvider((body) => answers[promptOf(body)]?.shift() ?? "yes", {
    provider: "openrouter",
  });
  function run(scripted, LOST = "") {
    answers = scripted;
    provider.requests.length = 0;
    return space.bash(kubectlFor(space.root) + SCRIPT, { env: { ...provider.env, LOST } });
  }

  const green = await run({ e: [{ status: 400, error: "Try later." }] });
  assert.deepEqual([green.code, /5 cases: 5 passed/.test(green.log)], [0, true], green.log);
  assert.deepEqual(provider.requests.map(promptOf).sort(), [...NAMES, "e"]);
  const failed = await run({ c: ["no"] });
  assert.deepEqual([failed.code, /80% is below/.test(failed.log)], [1, true], failed.log);
  const lost = await run({}, "eval-shards-3");
  assert.deepEqual([lost.code, /shard 4\/4 is missing/.test(lost.log)], [1, true], lost.log);
});

Deno.test({
  name: "actionlint accepts the workflows, and the inputs that they give the action",
  ignore: spawnSync("actionlint", ["-version"]).status !== 0,
}, () => {
  for (const workflow of [MATRIX, ...recipe("Code scanning")]) {
    const input = workflow.replace(/uses: OWNER\/agent@.*/g, "uses: ./");
    const args = ["-stdin-filename", ".github/workflows/ci.yml", "-"];
    const { status, stdout } = spawnSync("actionlint", args, { cwd: PROJECT, input, encoding: "utf8" });
    assert.equal(status, 0, stdout);
  }
});

test("the GitLab job passes on the main branch, and fails a merge request that breaks a link", async () => {
  const { script, artifacts } = parse(recipe("GitLab CI")[0]).skills;
  using space = await recordedProject();
  await space.agent(["validate", "--baseline", "agent-baseline.json", "--update-baseline"]);
  space.commit();
  const run = (env) => space.bash(script.filter((line) => !line.startsWith("npm ")).join("\n"), { env });
  const request = { CI_MERGE_REQUEST_DIFF_BASE_SHA: space.git("rev-parse", "HEAD").trim() };
  for (const env of [request, {}]) assert.equal((await run(env)).code, 0);
  for (const report of artifacts.reports.junit) assert.match(space.read(report), /<testcase/);
  space.write(tides("[Gone](gone.md)\n"));
  assert.equal((await run(request)).code, 1);
});

test("the pre-commit recipe names our hook, and flags that it takes", async () => {
  const [{ id, args }] = parse(recipe("Before each commit")[0]).repos[0].hooks;
  const { entry } = parse(Deno.readTextFileSync(`${PROJECT}/.pre-commit-hooks.yaml`)).find((hook) =>
    hook.id === id
  );
  using space = gitWorkspace(tides("[Gone](gone.md)\n"));
  assert.equal((await space.bash([entry, ...args].join(" "))).code, 1);
});
