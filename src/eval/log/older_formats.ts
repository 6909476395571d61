/** Reads the results that earlier releases logged, in formats 1 and 2. */
import { isRecord } from "../../support/json.ts";
import { noJudge, whySkipped } from "../grading/grade.ts";
import type { Trial } from "../solvers/solver.ts";
import { emptyRecord } from "../trial/record.ts";
import type { Entry, Trace } from "../trial/trace.ts";
import { type HeldResult, isUndecided, overallStatus, type RunHeader, type TrialResult } from "./result.ts";

// These formats stored the following only as messages, so their exact wording is kept here.
const ENDED_EARLY = "the case was ended once its selection was known";
const NEEDS_MODEL = "it needs a model";
const STALE = /The recording is stale: (.*)\. Run again with /s;

/** The judge of the first release saw this much of a call with its result. */
const SEEN_CHARACTERS = 1_500;
/** The first release passed these wrongly for some answers and calls. */
const CORRECTED_CHECKS = ["ToolNotCalled", "ResponseNotContains", "ResponseMatches", "IsInstance"];

/** An older result had its transcript beside its trace, and one hash of its inputs. The first release had only the transcript. */
type OlderResult = Omit<TrialResult, "inputs" | "trace"> & {
  inputs?: string;
  trace?: Trace;
  transcript: Entry[];
};

/** Gives a line of such a log in today's form. The caller checks what it gets, so a damaged line is left as it is. */
export function migrateResult(value: unknown, header: RunHeader): unknown {
  if (!isRecord(value) || !Array.isArray(value.checks) || !Array.isArray(value.transcript)) return value;
  const { inputs, trace, transcript, ...result } = withCurrentStatus(value as OlderResult, header);
  const fault = inputs ? { kind: "internal", message: result.reason ?? "" } : undefined;
  const record = emptyRecord({ ...trace ?? { answer: result.answer, fault }, transcript });
  const why_stale = result.stage === "recording" ? STALE.exec(result.reason ?? "")?.[1] : undefined;
  return { ...result, ...record, inputs: inputs ? { case: inputs } : {}, why_stale };
}

/** Earlier releases passed a case with a skipped check, and did not mark the skips that the user asked for. */
export function withCurrentStatus<R extends Pick<HeldResult, "status" | "reason" | "checks">>(
  result: R,
  { command = [] }: Pick<RunHeader, "command"> = {},
): R {
  if (!result.checks.some(isUndecided)) return result;
  const reasons = [ENDED_EARLY, ...command.includes("--selection-only") ? [NEEDS_MODEL] : []];
  const checks = result.checks.map((check) =>
    reasons.includes(check.reason) ? { ...check, requested: true } : check
  );
  if (result.status !== "pass" || overallStatus(checks) === "pass") return { ...result, checks };
  return { ...result, checks, status: "skipped", reason: whySkipped(checks) };
}

/**
 * Whether a result of the first release, which has no inputs, may be kept when a run is resumed. `answers` says
 * whether the solver gives answers, so that a result with none was cut short.
 */
export async function canResume(result: HeldResult, trial: Trial, answers: boolean): Promise<boolean> {
  const { testCase, evaluators } = trial;
  if (answers && result.answer === null) return false;
  const { trace } = result.readRecord();
  const entries = trace.transcript.filter(({ kind }) => kind === "call" || kind === "result");
  const isLong = entries.some(({ text }) => text.length > SEEN_CHARACTERS);
  const calls = entries.flatMap(({ kind, name }) =>
    kind === "call" ? { name: name!, ok: true, result: "" } : []
  );
  const context = { testCase, trace: { ...trace, calls }, isTool: () => true, askJudge: noJudge };
  for (const [at, { evaluator: name, args }] of testCase.checks.entries()) {
    const evaluator = evaluators.get(name)!;
    if (result.checks[at]?.status !== "pass") continue;
    if (evaluator.judgeCalls && args.include_transcript && isLong) return false;
    if (!CORRECTED_CHECKS.includes(name)) continue;
    const verdict = await Promise.try(() => evaluator.evaluate(args, context)).catch(() => undefined);
    if (verdict?.status !== "pass") return false;
  }
  return true;
}
