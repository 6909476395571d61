/** Finds, with no model, the cases that test nothing. */
import { sum } from "../support/numbers.ts";
import type { Case } from "./dataset/dataset.ts";
import type { Suite } from "./dataset/load.ts";
import { isTool, toolMeantBy } from "./dataset/tool_names.ts";
import { type EvalOptions, evaluate, settingsOf } from "./evaluate.ts";
import { ANY_TOOL, forbids } from "./evaluators/evaluator.ts";
import { promptOf } from "./identity.ts";
import { planRun } from "./plan.ts";
import { REPORT_VERSION } from "./report.ts";
import { caseKey, type CheckResult, type HeldResult, isUndecided, overallStatus } from "./result.ts";
import type { EvalSettings, Solver, Trial } from "./solver.ts";
import { EVIDENCE } from "./trace.ts";

const IDLERS: Record<string, (testCase: Case) => string> = {
  "doing nothing": () => "",
  "repeating the prompt": ({ turns }) => turns.at(-1)!,
};

export interface DryCase {
  dataset: string;
  name: string;
  prompt: string;
  /** It asks for something, yet passes without it; or it has nothing to check; or it can never pass. */
  vacuous: boolean;
  reason: string | null;
  /** Its checks of the answer and the files, if they all pass with no work, so that only the others can fail. */
  weak_checks: string[];
  /** Checks that could not be tried: the judge's and, unless commands are allowed, those and `setup`. */
  untried_checks: string[];
}

/** `eval --dry-run --format json` prints this as it is, so fields may be added but never changed. */
export interface DryRun {
  version: typeof REPORT_VERSION;
  cases: DryCase[];
  trials: number;
  /** The agent's are the fewest with which it could pass, if the model chooses the skill. */
  model_calls: { agent: number; judge: number };
}

function judgeCalls({ testCase, evaluators, selectionOnly }: Trial): number {
  if (selectionOnly || testCase.unfilled) return 0;
  return sum(
    testCase.checks.map(({ evaluator, args }) => evaluators.get(evaluator)!.judgeCalls?.(args) ?? 0),
  );
}

/** One for each turn's answer, and one each if checks expect a skill, one of its files, or tools. */
function agentCalls({ testCase: { turns, checks, unfilled }, evaluators, selectionOnly }: Trial): number {
  if (unfilled) return 0;
  const asked = checks.filter(({ evaluator, args }) => !forbids(evaluators.get(evaluator)!, args))
    .map(({ evaluator }) => evaluators.get(evaluator)!.group);
  if (selectionOnly) return turns.length;
  return turns.length +
    ["selection", "reference", "tools"].filter((group) => asked.some((own) => own === group)).length;
}

type Play = [how: string, result: HeldResult];

/** The first check that no agent could pass, with the reason. `idle` is the result of doing nothing. */
function impossibleCheck(
  { testCase, evaluators, catalogue: { registry } }: Trial,
  idle: HeldResult,
  isSetUp: boolean,
): string | undefined {
  for (const [at, { evaluator, args }] of testCase.checks.entries()) {
    const { status, reason, requested } = idle.checks[at]!;
    // An idle agent shows all that can be seen and touches no file, so no other agent would fare better.
    const isHopeless = isUndecided({ status, requested }) ||
      (evaluator === "FileUnchanged" && status === "fail" && isSetUp);
    if (isHopeless) return `${evaluator} can never pass: ${reason}`;
    const slip = evaluators.get(evaluator)!.tools?.(args)
      .filter((topic) => topic !== ANY_TOOL && !topic.includes("."))
      .find((tool) => !isTool(tool, registry) && toolMeantBy(tool, registry));
    if (slip) return `${evaluator} can never pass: there is no tool "${slip}"`;
  }
}

function tryCase(trial: Trial, plays: Play[], allowCommands?: boolean): DryCase {
  const { dataset, testCase, evaluators } = trial;
  const isSetUp = allowCommands || !testCase.setup;
  const { name, checks, unfilled } = testCase;
  const asking = ({ checks: results }: HeldResult): CheckResult[] =>
    results.filter(({ evaluator }, at) => !forbids(evaluators.get(evaluator)!, checks[at]!.args));
  // A check that needs a judge or a command ends in an error here, and so counts as one that could fail.
  const [how] = plays.find(([, result]) => result.status === "pass" && asking(result).length > 0) ?? [];
  const isEmpty = plays.every(([, result]) => result.checks.every(({ status }) => status === "skipped"));
  const reason = unfilled ?? (isEmpty ? "it has no check that can run" : how && `it passes by ${how}`) ??
    impossibleCheck(trial, plays[0]![1], isSetUp) ?? null;
  const weak = plays.map(([, result]) => asking(result).filter(({ group }) => group === "response"))
    .find((ofTheWork) => overallStatus(ofTheWork) === "pass");
  const untried = plays.at(-1)![1].checks.filter(({ status }) => status === "error");
  return {
    dataset,
    name,
    prompt: promptOf(testCase),
    vacuous: reason !== null,
    reason,
    weak_checks: reason ? [] : (weak ?? []).map(({ evaluator }) => evaluator),
    untried_checks: [
      ...isSetUp ? [] : ["setup"],
      ...untried.map(({ evaluator }) => evaluator),
    ],
  };
}

function withoutCommands({ dataset, evaluators, ...suite }: Suite): Suite {
  return {
    ...suite,
    dataset: { ...dataset, cases: dataset.cases.map((testCase) => ({ ...testCase, setup: undefined })) },
    evaluators: new Map(
      [...evaluators].map(([name, evaluator]) => [name, { ...evaluator, command: undefined }]),
    ),
  };
}

/** Plays each case with solvers that do no work. The options are those of the run that it stands for. */
export async function dryRun(
  options: Omit<EvalOptions, "solver">,
  grants: EvalSettings["grants"],
): Promise<DryRun> {
  const { shard, env, signal } = options;
  const allowCommands = grants.commands || grants.sandbox;
  const solverOf = (name: string): Solver => ({
    name,
    observes: new Set(EVIDENCE),
    settings: { grants },
    solve: ({ testCase }) => ({
      answer: IDLERS[name]!(testCase),
      model_requests: 1,
      usage: { input_tokens: 1, output_tokens: 0, cached_tokens: 0, cost: 0 },
    }),
  });
  const datasets = allowCommands ? options.datasets : options.datasets.map(withoutCommands);
  const plays: [string, Map<string, HeldResult>][] = [];
  for (const name of Object.keys(IDLERS)) {
    const { trials } = await evaluate({
      datasets,
      solver: solverOf(name),
      selectionOnly: false,
      shard,
      env,
      signal,
    });
    signal?.throwIfAborted();
    plays.push([name, new Map(trials.map((result) => [caseKey(result), result]))]);
  }
  const { trials } = planRun(
    options.datasets,
    settingsOf({ ...options, solver: solverOf("dry run") }),
    shard,
  );
  const cases = trials.filter(({ attempt, baseline }) => attempt === 1 && !baseline).map((trial) => {
    const key = caseKey({ dataset: trial.dataset, name: trial.testCase.name });
    return tryCase(trial, plays.map(([how, results]) => [how, results.get(key)!]), allowCommands);
  });
  const model_calls = { agent: sum(trials.map(agentCalls)), judge: sum(trials.map(judgeCalls)) };
  return { version: REPORT_VERSION, cases, trials: trials.length, model_calls };
}
