/** Finds, with no model, the cases that test nothing. */
import { sum } from "../../support/numbers.ts";
import { CASE_KEYS } from "../dataset/dataset.ts";
import type { Suite } from "../dataset/load.ts";
import { isTool, toolMeantBy } from "../dataset/tool_names.ts";
import { ANY_TOOL, forbids } from "../evaluators/evaluator.ts";
import { caseKey, type CheckResult, type HeldResult, isUndecided, overallStatus } from "../log/result.ts";
import type { EvalSettings, Solver, Trial } from "../solvers/solver.ts";
import { Turns } from "../solvers/turns.ts";
import { REPORT_VERSION } from "../summary/report.ts";
import { promptOf } from "../trial/identity.ts";
import { emptyTrace, EVIDENCE } from "../trial/trace.ts";
import { type EvalOptions, settingsOf, type TrialOptions } from "./evaluate.ts";
import { planRun } from "./plan.ts";
import { evaluateVariants } from "./variants.ts";

/** The answers of agents that do no work. Each key completes "it passes by …". */
const NO_WORK: Record<string, (prompt: string) => string> = {
  "doing nothing": () => "",
  "repeating the prompt": (prompt) => prompt,
};

export interface DryCase {
  dataset: string;
  name: string;
  prompt: string;
  /** The case tests nothing: it passes with no work, has nothing to check, or can never pass. */
  vacuous: boolean;
  reason: string | null;
  /** Its checks of the answer and the files, if they all pass with no work. Only its other checks can then fail. */
  weak_checks: string[];
  /** What could not be tried: the judge's checks, a `user` and, unless commands are allowed, `setup` and checks that run one. */
  untried_checks: string[];
}

/** `eval --dry-run --format json` prints this as it is, so fields may be added but never changed. */
export interface DryRun {
  version: typeof REPORT_VERSION;
  cases: DryCase[];
  trials: number;
  /** For the agent, this is the fewest calls with which it could pass, if the model chooses the skill. */
  model_calls: { agent: number; judge: number };
}

function judgeCalls({ testCase, evaluators, selectionOnly }: Trial): number {
  if (selectionOnly || testCase.unfilled) return 0;
  // A simulated user is asked at least once, if only to say that it is done.
  return Number(testCase.user !== undefined) + sum(
    testCase.checks.map(({ evaluator, args }) => evaluators.get(evaluator)!.judgeCalls?.(args) ?? 0),
  );
}

/** It takes a call to answer each turn, and one more each to load a skill, to read its files and to use tools. */
function agentCalls({ testCase: { turns, checks, unfilled }, evaluators, selectionOnly }: Trial): number {
  if (unfilled) return 0;
  if (selectionOnly) return turns.length;
  const expected = checks.filter(({ evaluator, args }) => !forbids(evaluators.get(evaluator)!, args))
    .map(({ evaluator }) => evaluators.get(evaluator)!.group);
  return turns.length + new Set(expected).intersection(new Set(["selection", "reference", "tools"])).size;
}

/** Why one of the case's checks can never pass, if that is so. `idle` is the result of doing nothing. */
function whyImpossible(trial: Trial, idle: HeldResult, isSetUp: boolean): string | undefined {
  const { testCase, evaluators, catalogue: { registry } } = trial;
  for (const [at, { evaluator, args }] of testCase.checks.entries()) {
    const check = idle.checks[at]!;
    // The idle agent reports all evidence and changes no file, so no real agent could do better on these checks.
    if (isUndecided(check) || (evaluator === "FileUnchanged" && check.status === "fail" && isSetUp)) {
      return `${evaluator} can never pass: ${check.reason}`;
    }
    const misspelt = evaluators.get(evaluator)!.tools?.(args)
      .filter((tool) => tool !== ANY_TOOL && !tool.includes("."))
      .find((tool) => !isTool(tool, registry) && toolMeantBy(tool, registry));
    if (misspelt) return `${evaluator} can never pass: there is no tool "${misspelt}"`;
  }
}

/** `results` has one for each answer of `NO_WORK`. */
function assess(trial: Trial, results: HeldResult[], allowCommands?: boolean): DryCase {
  const { dataset, evaluators, testCase } = trial;
  const { name, checks, unfilled, setup, user } = testCase;
  const isSetUp = allowCommands || !setup;
  // Negative checks are meant to pass with no work, so only the others count here.
  const positiveChecks = (result: HeldResult): CheckResult[] =>
    result.checks.filter(({ evaluator }, at) => !forbids(evaluators.get(evaluator)!, checks[at]!.args));
  // A check that needs a judge or a command ends in an error here, and so counts as one that could fail.
  const passing = results.findIndex((result) =>
    result.status === "pass" && positiveChecks(result).length > 0
  );
  const how = Object.keys(NO_WORK)[passing];
  const isEmpty = results.every((result) => result.checks.every(({ status }) => status === "skipped"));
  const reason = unfilled ?? (isEmpty ? "it has no check that can run" : how && `it passes by ${how}`) ??
    whyImpossible(trial, results[0]!, isSetUp) ?? null;
  const weak = results.map((result) => positiveChecks(result).filter(({ group }) => group === "response"))
    .find((ofResponse) => overallStatus(ofResponse) === "pass");
  const untried = results.at(-1)!.checks.filter(({ status }) => status === "error");
  return {
    dataset,
    name,
    prompt: promptOf(testCase),
    vacuous: reason !== null,
    reason,
    weak_checks: reason || !weak ? [] : weak.map(({ evaluator }) => evaluator),
    untried_checks: [
      ...isSetUp ? [] : ["setup"],
      ...user ? ["user"] : [],
      ...untried.map(({ evaluator }) => evaluator),
    ],
  };
}

function withoutCommands({ dataset, evaluators, catalogue }: Suite): Suite {
  return {
    catalogue,
    dataset: {
      ...dataset,
      cases: dataset.cases.map((testCase) => ({ ...testCase, setup: undefined, commands: undefined })),
    },
    evaluators: new Map([...evaluators].map(([name, each]) => [name, { ...each, command: undefined }])),
  };
}

/** Runs each case with solvers that do no work. The options are those of the real run that is being considered. */
export async function dryRun(
  options: TrialOptions & Pick<EvalOptions, "datasets" | "env" | "durationOf">,
  grants: EvalSettings["grants"],
): Promise<DryRun> {
  const { shard, durationOf, env, signal } = options;
  const allowCommands = grants.commands || grants.sandbox;
  const usage = { input_tokens: 1, output_tokens: 0, cached_tokens: 0, cost: 0 };
  const solvers = Object.entries(NO_WORK).map(([name, answerTo]): Solver => ({
    name,
    observes: new Set(EVIDENCE),
    follows: CASE_KEYS,
    settings: { grants },
    async solve({ testCase, ...task }, workspace, signal) {
      const trace = { ...emptyTrace(), model_requests: 1, usage };
      const written = { ...testCase, user: undefined };
      const turns = new Turns({ ...task, testCase: written, workspace, signal }, () => trace);
      await turns.run((prompt) => {
        trace.answer = answerTo(prompt);
        return Promise.resolve(true);
      });
      return turns.finish(trace);
    },
  }));
  const datasets = allowCommands ? options.datasets : options.datasets.map(withoutCommands);
  const variants = solvers.map((solver) => ({ solver }));
  const shared = { datasets, shard, durationOf, env, signal };
  const runs = await evaluateVariants({ ...shared, variants, selectionOnly: false });
  const results = Map.groupBy(runs.flatMap(({ trials }) => trials), caseKey);

  const { trials } = planRun(options.datasets, settingsOf({ ...options, solver: solvers[0]! }), options);
  const cases = trials.filter(({ attempt, baseline }) => attempt === 1 && !baseline).map((trial) =>
    assess(trial, results.get(caseKey({ ...trial, name: trial.testCase.name }))!, allowCommands)
  );
  const model_calls = { agent: sum(trials.map(agentCalls)), judge: sum(trials.map(judgeCalls)) };
  return { version: REPORT_VERSION, cases, trials: trials.length, model_calls };
}
