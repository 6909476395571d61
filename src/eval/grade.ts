import { Check } from "@sinclair/typebox/value";
import { modelNameAt } from "../model/config.ts";
import { addUsage, NO_USAGE, type Usage } from "../model/model.ts";
import { InputError } from "../support/errors.ts";
import { option } from "../support/options.ts";
import { BUILT_IN_TOOLS } from "../tools/builtin/names.ts";
import { diagnose, type Diagnosis, selectionOf } from "./diagnosis.ts";
import {
  ANY_TOOL,
  type CheckContext,
  type Evaluator,
  forbids,
  type Judge,
  lasts,
  type Verdict,
} from "./evaluators/evaluator.ts";
import { type CheckResult, isUndecided, overallStatus, Status, type TrialResult } from "./result.ts";
import type { Price, Task } from "./solver.ts";
import { type BlindSpot, type Evidence, faultOf, loadedSkills, type Trace, whyCut } from "./trace.ts";

export const NEEDS_MODEL = "it needs a model";
export const ENDED_EARLY = "the case was ended once its selection was known";

export function priced(usage: Usage, price?: Price): Usage {
  // With no count of tokens, a price would make any work look free.
  if (!price || usage.cost !== undefined || usage.input_tokens + usage.output_tokens === 0) return usage;
  return { ...usage, cost: (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6 };
}

export function whySkipped(checks: CheckResult[]): string {
  return (checks.find(isUndecided) ?? checks[0])?.reason ?? "it has no evaluators";
}

function blame(
  { kind, message: reason }: NonNullable<Trace["fault"]>,
  culprit: "provider" | "runtime" | "judge",
): Diagnosis {
  if (kind === "stale_recording") return { stage: "recording", reason };
  return { stage: kind === "input" || kind === "internal" ? "harness" : culprit, reason };
}

function needsOf({ needs }: Evaluator, args: Record<string, unknown>): Evidence[] {
  return Array.isArray(needs) ? needs : needs(args);
}

/** The verdict on a check that looks into one of the trace's blind spots of these kinds, if it does. */
function unseen(
  kinds: BlindSpot["hides"][],
  evaluator: Evaluator,
  args: Record<string, unknown>,
  { blind_spots = [] }: Trace,
): Verdict | undefined {
  const topics = [...needsOf(evaluator, args), ...evaluator.tools?.(args) ?? []];
  const isAboutATool = ({ about, hides }: BlindSpot): boolean =>
    hides === "absence" && about.some((topic) => BUILT_IN_TOOLS.includes(topic));
  const spot = blind_spots.filter(({ hides }) => kinds.includes(hides)).find((spot) =>
    topics.some((topic) => topic === ANY_TOOL ? isAboutATool(spot) : spot.about.includes(topic))
  );
  return spot && { status: "skipped", reason: spot.reason };
}

/** The kinds of blind spot that could have made this check pass wrongly. */
function doubtsOfPass(
  evaluator: Evaluator,
  args: Record<string, unknown>,
  trace: Trace,
): BlindSpot["hides"][] {
  const kinds: BlindSpot["hides"][] = lasts(evaluator, args, trace) ? [] : ["absence"];
  if (forbids(evaluator, args)) kinds.push("offer", "secret");
  else if (!args.include_failed) kinds.push("success");
  return kinds;
}

/** The verdict on a check that the trace cannot settle, if it cannot. */
function unsettled(
  evaluator: Evaluator,
  args: Record<string, unknown>,
  trace: Trace,
  task: Task,
): Verdict | undefined {
  if (task.testCase.unfilled) return { status: "skipped", reason: task.testCase.unfilled };
  if (trace.fault) return { status: "error", reason: trace.fault.message };
  const missing = needsOf(evaluator, args).find((kind) => !trace.observed.includes(kind));
  if (missing === undefined) return unseen(["all"], evaluator, args, trace);
  const { selectionOnly, settings: { model, regraded, provider } } = task;
  if (selectionOnly && missing !== "selection") {
    return { status: "skipped", reason: ENDED_EARLY, requested: true };
  }
  if (model === null) return { status: "skipped", reason: NEEDS_MODEL };
  const reason = regraded && provider ? ENDED_EARLY : `the solver does not observe ${missing}`;
  return { status: "skipped", reason };
}

/** Runs a case's checks on its trace. A fault of the provider, the judge or the harness is never a failure. */
export async function grade(
  task: Task,
  solved: Trace,
  signal: AbortSignal,
  judge?: Judge,
  unmaskedAnswer = solved.answer,
): Promise<TrialResult> {
  const { testCase, settings } = task;
  const trace = { ...solved, usage: priced(solved.usage, settings.price) };
  let judgeUsage = NO_USAGE;
  const judges = new Set<string>();
  const cut = whyCut(trace);
  let fault = trace.fault && blame(trace.fault, settings.runtime ? "runtime" : "provider");
  const context: CheckContext = {
    testCase,
    trace,
    isTool: (name) => task.isTool(name) || trace.server_tools?.includes(name) === true,
    async askJudge(question) {
      if (!judge) throw new InputError(`This check needs a judge. Give one with ${option("judge")}.`);
      const model = question.model === undefined
        ? settings.judgeModel ?? settings.model!
        : modelNameAt(settings.provider, question.model);
      const { text, usage } = await judge({ ...question, model }, signal);
      judges.add(model);
      judgeUsage = addUsage(judgeUsage, priced(usage, settings.price));
      return text;
    },
  };

  // A ban on a secret could never fail on its stand-in.
  const unmasked = { ...context, trace: { ...trace, answer: unmaskedAnswer } };

  const checks: CheckResult[] = [];
  for (const { evaluator: name, args } of testCase.checks) {
    const evaluator = task.evaluators.get(name)!;
    const label = args.evaluation_name as string | undefined;
    let verdict: Verdict;
    try {
      verdict = unsettled(evaluator, args, trace, task) ??
        await evaluator.evaluate(args, forbids(evaluator, args) ? unmasked : context);
      if (!Check(Status, verdict?.status)) throw new Error(`${name} gave no verdict.`);
      if (cut && verdict.status === "pass" && !lasts(evaluator, args, trace)) {
        verdict = { status: "fail", reason: `${verdict.reason} so far, but the case was cut short: ${cut}` };
      }
      if (verdict.status === "pass") {
        verdict = unseen(doubtsOfPass(evaluator, args, trace), evaluator, args, trace) ?? verdict;
      }
    } catch (error) {
      signal.throwIfAborted();
      verdict = { status: "error", reason: faultOf(error).message };
      fault ??= blame(faultOf(error), "judge");
    }
    checks.push({ evaluator: name, label, group: evaluator.group, ...verdict });
  }

  const status = fault ? "error" : overallStatus(checks);
  const showsSelection = !trace.fault && trace.observed.includes("selection");
  const selection = showsSelection ? selectionOf(testCase, trace) : { right: [], missed: [], wrong: [] };
  const diagnosis = status === "fail" ? diagnose(task, trace, checks, selection) : fault;
  const { select, files_read, answer, usage, duration_ms, disclosure, transcript } = trace;
  return {
    dataset: task.dataset,
    name: testCase.name,
    attempt: task.attempt,
    baseline: task.baseline,
    fingerprint: task.fingerprint,
    inputs: task.inputs,
    status,
    stage: diagnosis?.stage ?? null,
    reason: diagnosis?.reason ?? (status === "skipped" ? whySkipped(checks) : null),
    checks,
    selection,
    skills_loaded: loadedSkills(trace),
    judge_usage: judgeUsage,
    judges: judges.size > 0 ? [...judges] : undefined,
    limit: trace.limit?.kind,
    shortlist: trace.shortlist,
    runtime: trace.runtime,
    ...{ select, files_read, answer, usage, duration_ms, disclosure, transcript },
  };
}
