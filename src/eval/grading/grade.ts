import { Check } from "@sinclair/typebox/value";
import { modelNameAt } from "../../model/config.ts";
import { addUsage, NO_USAGE, type Usage } from "../../model/model.ts";
import { InputError } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import { BUILT_IN_TOOLS } from "../../tools/builtin/names.ts";
import type { Case, Check as CaseCheck } from "../dataset/dataset.ts";
import type { Judge } from "../evaluators/ask_judge.ts";
import {
  ANY_TOOL,
  type CheckContext,
  type Evaluator,
  forbids,
  lasts,
  needsOf,
  quote,
  skipped,
  type Verdict,
  verdict,
} from "../evaluators/evaluator.ts";
import { type CheckResult, type Grade, isUndecided, overallStatus, Status } from "../log/result.ts";
import { type EvalSettings, judgeModelOf, type Task } from "../solvers/solver.ts";
import { hashOf } from "../trial/hash.ts";
import type { Verdicts } from "../trial/record.ts";
import {
  faultOf,
  loadedSkills,
  saidIn,
  type Trace,
  type Trouble,
  USER_FAULT,
  whyCut,
} from "../trial/trace.ts";
import { diagnose, type Diagnosis, selectionOf } from "./diagnosis.ts";
import { traceOfTurn } from "./turns.ts";

type Args = CaseCheck["args"];

export const NEEDS_MODEL = "it needs a model";
const NO_TURN_ENDS = "the trace does not say where each turn ended";
const ENDED_EARLY = "the case was ended once its selection was known";

export function priced(usage: Usage, model: string | null, given: EvalSettings["price"] = []): Usage {
  const prices = [given].flat();
  const price = prices.find((one) => one.model === model) ?? prices.find((one) => one.model === undefined);
  // With no count of tokens, a price would make any work look free.
  if (!price || usage.cost !== undefined || usage.input_tokens + usage.output_tokens === 0) return usage;
  return { ...usage, cost: (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6 };
}

export function whySkipped(checks: CheckResult[]): string {
  return (checks.find(isUndecided) ?? checks[0])?.reason ?? "it has no evaluators";
}

function blame({ kind, message: reason, why }: Trouble, culprit: Diagnosis["stage"]): Diagnosis {
  if (kind === "stale_recording") return { stage: "recording", reason, why };
  if (kind === USER_FAULT) return { stage: "judge", reason };
  return { stage: kind === "input" || kind === "internal" ? "harness" : culprit, reason };
}

/** Skips a check that depends on a blind spot of one of these kinds. */
function skipIfBlind(kinds: string[], evaluator: Evaluator, args: Args, trace: Trace): Verdict | undefined {
  const topics = [...needsOf(evaluator, args), ...evaluator.tools?.(args, trace) ?? []];
  const spot = trace.blind_spots?.find(({ about, hides }) => {
    const mayHideACall = hides === "absence" && about.some((topic) => BUILT_IN_TOOLS.includes(topic));
    return kinds.includes(hides) &&
      topics.some((topic) => topic === ANY_TOOL ? mayHideACall : about.includes(topic));
  });
  return spot && { status: "skipped", reason: spot.reason };
}

/** The kinds of blind spot that could have made this check pass wrongly. */
function blindSpotKindsFor(evaluator: Evaluator, args: Args, trace: Trace): string[] {
  const kinds = lasts(evaluator, args, trace) ? [] : ["absence"];
  if (forbids(evaluator, args)) kinds.push("offer", "secret");
  else if (!args.include_failed) kinds.push("success");
  return kinds;
}

/** Returns a skip or an error if the trace cannot decide the check. */
function verdictIfUndecidable(
  evaluator: Evaluator,
  { args, turn }: CaseCheck,
  trace: Trace,
  task: Task,
): Verdict | undefined {
  if (task.testCase.unfilled) return { status: "skipped", reason: task.testCase.unfilled };
  if (trace.fault) return { status: "error", reason: trace.fault.message };
  const missing = needsOf(evaluator, args, trace).find((kind) => !trace.observed.includes(kind));
  const isUnmarked = turn !== undefined && task.testCase.turns.length > 1 && !trace.turn_ends;
  if (missing === undefined) {
    return skipIfBlind(["all"], evaluator, args, trace) ?? (isUnmarked ? skipped(NO_TURN_ENDS) : undefined);
  }
  const { selectionOnly, settings: { model, regraded, provider } } = task;
  if (selectionOnly && missing !== "selection") {
    return { status: "skipped", reason: ENDED_EARLY, requested: true };
  }
  if (model === null) return { status: "skipped", reason: NEEDS_MODEL };
  const reason = regraded && provider
    ? "the saved run ended once its selection was known"
    : `the solver does not observe ${missing}`;
  return { status: "skipped", reason };
}

/** A negative check of the answer also applies to everything that the agent said earlier. */
async function evaluateCheck(evaluator: Evaluator, args: Args, context: CheckContext): Promise<Verdict> {
  const { trace } = context;
  const last = await evaluator.evaluate(args, context);
  if (!Check(Status, last?.status)) throw new Error(`${evaluator.name} gave no verdict.`);
  const coversAll = forbids(evaluator, args) && needsOf(evaluator, args).includes("answer");
  for (const answer of coversAll && last.status === "pass" ? saidIn(trace).slice(1) : []) {
    const earlier = await evaluator.evaluate(args, { ...context, trace: { ...trace, answer } });
    if (earlier.status === "pass") continue;
    return { ...earlier, reason: `${earlier.reason}, earlier on: ${quote(answer)}` };
  }
  return last;
}

/** A stored verdict holds only for the same check. */
export function checkKey({ expectedOutput }: Case, { evaluator, args, turn }: CaseCheck): string {
  return hashOf([evaluator, args, expectedOutput, ...turn ? [turn] : []]);
}

export function noJudge(): never {
  throw new InputError(`This case needs a judge. Give one with ${option("judge")}.`);
}

interface GradeOptions {
  signal: AbortSignal;
  judge?: Judge;
  /** The verdicts that checks had before their evidence was masked. */
  kept?: Verdicts["checks"];
  /** Gives the trace with relative paths in place of the placeholders of ours. */
  relative?: (trace: Trace) => Trace;
}

/** Runs a case's checks on its trace. A fault of the provider, the judge or the harness is never a failure. */
export async function grade(task: Task, solved: Trace, options: GradeOptions): Promise<Grade> {
  const { signal, judge = noJudge, kept, relative } = options;
  const { testCase, settings } = task;
  const trace = { ...solved, usage: priced(solved.usage, settings.model, settings.price) };
  // The judge's model plays the user too.
  let judgeUsage = trace.user_usage
    ? priced(trace.user_usage, judgeModelOf(settings), settings.price)
    : NO_USAGE;
  const judges = new Set<string>();
  let fault = trace.fault && blame(trace.fault, settings.runtime ? "runtime" : "provider");
  const context: CheckContext = {
    testCase,
    trace,
    isTool: (name) => task.isTool(name) || trace.server_tools?.includes(name) === true,
    async askJudge(question) {
      const model = question.model === undefined
        ? judgeModelOf(settings)
        : modelNameAt(settings.provider, question.model);
      const { text, usage } = await judge({ ...question, model }, signal);
      judges.add(model);
      judgeUsage = addUsage(judgeUsage, priced(usage, model, settings.price));
      return text;
    },
  };

  const withRelativePaths = relative?.(trace) ?? trace;

  async function decide(check: CaseCheck, evaluator: Evaluator): Promise<Verdict> {
    const { args, turn } = check;
    // A judge keeps the placeholders of paths, since its recorded verdicts are keyed by them.
    const seen = traceOfTurn(evaluator.judgeCalls ? trace : withRelativePaths, turn);
    const soFar = turn ? { ...testCase, turns: testCase.turns.slice(0, turn), user: undefined } : testCase;
    const found = verdictIfUndecidable(evaluator, check, trace, task) ??
      await evaluateCheck(evaluator, args, { ...context, testCase: soFar, trace: seen });
    if (found.status !== "pass") return found;
    const cut = whyCut(seen);
    if (cut && !lasts(evaluator, args, seen)) {
      return verdict(false, `${found.reason} so far, but the case was cut short: ${cut}`);
    }
    return skipIfBlind(blindSpotKindsFor(evaluator, args, seen), evaluator, args, trace) ?? found;
  }

  async function verdictOn(check: CaseCheck, evaluator: Evaluator): Promise<Verdict> {
    const stored = kept?.[checkKey(testCase, check)];
    if (stored && !trace.fault && !task.selectionOnly) return verdict(stored.passed, stored.reason);
    const found = await decide(check, evaluator);
    const isOfTurn = check.turn && (found.status === "pass" || found.status === "fail");
    return isOfTurn ? { ...found, reason: `in turn ${check.turn}, ${found.reason}` } : found;
  }

  const checks: CheckResult[] = [];
  for (const check of testCase.checks) {
    const evaluator = task.evaluators.get(check.evaluator)!;
    const label = check.args.evaluation_name as string | undefined;
    const found = await verdictOn(check, evaluator).catch((error): Verdict => {
      signal.throwIfAborted();
      fault ??= blame(faultOf(error), "judge");
      return { status: "error", reason: faultOf(error).message };
    });
    checks.push({ evaluator: check.evaluator, label, group: evaluator.group, ...found });
  }

  const status = fault ? "error" : overallStatus(checks);
  const showsSelection = !trace.fault && trace.observed.includes("selection");
  const selection = showsSelection ? selectionOf(testCase, trace) : { right: [], missed: [], wrong: [] };
  const diagnosis = status === "fail" ? diagnose(task, trace, checks, selection) : fault;
  const { select, files_read, answer, usage, duration_ms, disclosure, shortlist, runtime } = trace;
  return {
    dataset: task.dataset,
    name: testCase.name,
    attempt: task.attempt,
    baseline: task.baseline,
    fingerprint: task.fingerprint,
    status,
    stage: diagnosis?.stage ?? null,
    reason: diagnosis?.reason ?? (status === "skipped" ? whySkipped(checks) : null),
    checks,
    selection,
    skills_loaded: loadedSkills(trace),
    judge_usage: judgeUsage,
    judges: judges.size > 0 || trace.user_usage ? [...judges] : undefined,
    limit: trace.limit?.kind,
    why_stale: diagnosis?.why,
    ...{ select, files_read, answer, usage, duration_ms, disclosure, shortlist, runtime },
  };
}
