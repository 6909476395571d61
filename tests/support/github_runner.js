// Stands in for GitHub's runner. It knows only the expressions and actions that action.yml and docs/ci.md use.
import assert from "node:assert/strict";
import { copyFileSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { PROJECT } from "./cli.js";

export const ACTION = parse(Deno.readTextFileSync(join(PROJECT, "action.yml")));

/** The code blocks under a heading of docs/ci.md. */
export function recipe(heading) {
  const page = Deno.readTextFileSync(join(PROJECT, "docs", "ci.md"));
  const section = page.split(/^##+ /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```\w+\n([^]*?)^```/gm)].map(([, code]) => code);
}

function evaluate(expression, context) {
  if (["always()", "!cancelled()"].includes(expression)) return true;
  if (expression.includes(" && ")) return expression.split(" && ").every((part) => evaluate(part, context));
  const [, path, operator, text] = /^([\w.-]+)(?: ([!=]=) '(\w+)')?$/.exec(expression);
  assert.ok(path.split(".")[0] in context, `Unknown context in ${expression}`);
  const value = path.split(".").reduce((object, key) => object?.[key], context) ?? "";
  return operator ? (value === text) === (operator === "==") : value;
}

function fill(values = {}, context) {
  const filled = (text) => String(text).replace(/\$\{\{ (.*?) \}\}/g, (_, inner) => evaluate(inner, context));
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, filled(text)]));
}

/** After a failure, only a step or a job whose condition names a status runs. */
function shouldRun({ if: condition }, hasFailed, context) {
  if (hasFailed && !/always\(\)|cancelled\(\)/.test(condition ?? "")) return false;
  return condition === undefined || evaluate(condition.replace(/^\$\{\{ | \}\}$/g, ""), context);
}

/** Gives the highest exit code, the log and the summary. */
async function runSteps(space, steps, job, inputs) {
  const { base = "", cwd, temp, use } = job;
  const github = { event: { pull_request: { base: { sha: base } } } };
  const context = { ...job.context, github, inputs, runner: { temp }, steps: {} };
  const all = { code: 0, log: "", summary: "" };
  for (const step of steps) {
    if (!shouldRun(step, all.code !== 0, context)) continue;
    space.write({ "../summary.md": "", "../output": "" });
    const env = {
      ...fill(step.env, context),
      GITHUB_ACTION_PATH: PROJECT,
      GITHUB_EVENT_NAME: base ? "pull_request" : "push",
      GITHUB_OUTPUT: join(space.root, "output"),
      GITHUB_STEP_SUMMARY: join(space.root, "summary.md"),
      RUNNER_TEMP: temp,
    };
    // `agent` is on the PATH already. tests/packaging tries both ways to install it.
    const script = step.run?.replace(/^(npm install -g .*|.*action\.sh" install)$/m, "");
    const { code = 0, log = "", summary = space.read("../summary.md") } = step.uses
      ? await use(step.uses, fill(step.with, context)) ?? {}
      : await space.bash(script, { cwd, env });
    const outputs = Object.fromEntries(space.read("../output").split("\n").map((line) => line.split("=")));
    context.steps[step.id] = { outputs, outcome: code === 0 ? "success" : "failure" };
    all.code = Math.max(all.code, code);
    all.log += log +
      (code !== 0 && !step.uses ? `::error ::Process completed with exit code ${code}.\n` : "");
    all.summary += summary;
  }
  return all;
}

/** Runs the action with these inputs, for a pull request if there is a `base`. */
export function runAction(space, { base, cwd, temp = space.root, ...given } = {}) {
  assert.deepEqual(Object.keys(given).filter((name) => !ACTION.inputs[name]), []);
  const defaults = Object.entries(ACTION.inputs).map(([name, input]) => [name, input.default]);
  return runSteps(space, ACTION.runs.steps, { base, cwd, temp }, {
    ...Object.fromEntries(defaults),
    ...given,
  });
}

/**
 * Runs the jobs of a workflow in order, each in a folder of its own, and gives each one's results by its name.
 * `afterJob(name, artifacts)` may change the uploaded files, which it gets by the name of their artifact.
 */
export async function runWorkflow(space, text, { base, afterJob } = {}) {
  const [results, needs, artifacts] = [{}, {}, new Map()];
  for (const [name, job] of Object.entries(parse(text).jobs)) {
    if (!shouldRun(job, needs[job.needs]?.result === "failure", { needs })) continue;
    const [[key, values]] = Object.entries(job.strategy?.matrix ?? { only: [0] });
    results[name] = await Array.fromAsync(values, (value) => {
      const [cwd, temp] = [0, 1].map(() => Deno.makeTempDirSync({ dir: space.root }));
      const context = { needs, matrix: { [key]: value }, strategy: { "job-total": values.length } };
      const actions = {
        "actions/checkout": () => void space.git("clone", "--quiet", ".", cwd),
        "OWNER/agent": (inputs) => runAction(space, { ...inputs, base, cwd, temp }),
        "actions/upload-artifact": ({ name, path }) => void (existsSync(path) && artifacts.set(name, path)),
        "actions/download-artifact": ({ pattern }) => {
          for (const [name, path] of artifacts) {
            if (name.startsWith(pattern.slice(0, -1))) copyFileSync(path, join(cwd, basename(path)));
          }
        },
        "github/codeql-action/upload-sarif": ({ sarif_file }) =>
          void artifacts.set("sarif", join(cwd, sarif_file)),
      };
      const use = (action, inputs) => actions[action.split("@")[0]](inputs);
      return runSteps(space, job.steps, { base, cwd, temp, context, use });
    });
    needs[name] = { result: results[name].some(({ code }) => code !== 0) ? "failure" : "success" };
    afterJob?.(name, artifacts);
  }
  return results;
}

/**
 * The annotations that GitHub shows for one step of a workflow: the first ten of each level. The steps inside an
 * action count together. Source: `AddIssue` and `Complete` in actions/runner, src/Runner.Worker/ExecutionContext.cs.
 */
export function shownAnnotations(log, level) {
  return log.split("\n").filter((line) => line.startsWith(`::${level} `)).slice(0, 10);
}
