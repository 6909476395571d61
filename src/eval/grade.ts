import { addUsage, ModelError, NO_USAGE, type Usage } from "../model/model.ts";
import { messageOf } from "../support/errors.ts";
import type { Judge } from "./channel.ts";
import { diagnose, type Diagnosis, selectionOf } from "./diagnosis.ts";
import { EVALUATORS } from "./evaluators/all.ts";
import type { Evidence, Verdict } from "./evaluators/evaluator.ts";
import { type CheckResult, overallStatus, type TrialResult } from "./result.ts";
import { loadedSkills, type Trace } from "./trace.ts";
import type { Price, Trial } from "./trial.ts";

export interface Grading {
  scratch: string;
  /** Absent with no model. Then only selection is checked. */
  judge?: Judge;
  price?: Price;
  signal: AbortSignal;
}

export function priced(usage: Usage, price?: Price): Usage {
  if (!price || usage.cost !== undefined) return usage;
  return { ...usage, cost: (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6 };
}

function faultOf(kind: string, reason: string, culprit: "provider" | "judge"): Diagnosis {
  if (kind === "stale_recording") return { stage: "recording", reason };
  return { stage: kind === "input" || kind === "internal" ? "harness" : culprit, reason };
}

/** Runs a case's checks on what happened. A fault of the provider, the judge or the harness is never a failure. */
export async function grade(trial: Trial, played: Trace, grading: Grading): Promise<TrialResult> {
  const { testCase } = trial;
  const { scratch, judge, price, signal } = grading;
  const trace = { ...played, usage: priced(played.usage, price) };
  let judgeUsage = NO_USAGE;
  let fault = trace.fault && faultOf(trace.fault.kind, trace.fault.message, "provider");
  const evidence: Evidence = {
    testCase,
    trace,
    scratch,
    async askJudge(question) {
      const { text, usage } = await judge!(question, signal);
      judgeUsage = addUsage(judgeUsage, priced(usage, price));
      return text;
    },
  };

  const checks: CheckResult[] = [];
  for (const { evaluator: name, args } of testCase.checks) {
    const evaluator = EVALUATORS.get(name)!;
    const { group } = evaluator;
    let verdict: Verdict;
    try {
      if (trace.fault) verdict = { status: "error", reason: trace.fault.message };
      else if (!judge && group !== "selection") verdict = { status: "skipped", reason: "it needs a model" };
      else verdict = await evaluator.evaluate(args, evidence);
    } catch (error) {
      signal.throwIfAborted();
      verdict = { status: "error", reason: messageOf(error) };
      fault ??= faultOf(error instanceof ModelError ? error.kind : "internal", verdict.reason, "judge");
    }
    checks.push({ evaluator: name, label: args.evaluation_name as string | undefined, group, ...verdict });
  }

  const status = fault ? "error" : overallStatus(checks);
  const selection = trace.fault ? { right: [], missed: [], wrong: [] } : selectionOf(testCase, trace);
  const diagnosis = status === "fail" ? diagnose(trial, trace, checks, selection) : fault;
  return {
    dataset: trial.dataset,
    name: testCase.name,
    attempt: trial.attempt,
    baseline: trial.baseline,
    fingerprint: trial.fingerprint,
    status,
    stage: diagnosis?.stage ?? null,
    reason: diagnosis?.reason ?? (status === "skipped" ? checks[0]?.reason ?? "it has no evaluators" : null),
    checks,
    select: trace.select,
    selection,
    skills_loaded: loadedSkills(trace),
    files_read: trace.filesRead,
    answer: trace.answer,
    usage: trace.usage,
    judge_usage: judgeUsage,
    duration_ms: trace.durationMs,
    disclosure: trace.disclosure,
    transcript: trace.transcript,
  };
}
