/** Reading the results that earlier versions saved. */
import { ENDED_EARLY, NEEDS_MODEL, whySkipped } from "./grade.ts";
import { type HeldResult, isUndecided, overallStatus, type RunHeader } from "./result.ts";
import type { Trial } from "./solver.ts";
import { emptyTrace, type Entry, type Trace } from "./trace.ts";

/** Their judge saw this much of a call with its result. */
const SEEN_CHARACTERS = 1_500;

/** The answer and the names of the calls, which even the oldest logs have. */
function traceOf({ answer }: HeldResult, transcript: Entry[]): Trace {
  const calls = transcript.filter(({ kind }) => kind === "call").map(({ name }) => ({
    name: name!,
    ok: true,
    result: "",
  }));
  return { ...emptyTrace(), answer, calls };
}

/** Earlier versions passed a case with a skipped check, and did not mark the skips that the user asked for. */
export function withCurrentStatus<R extends Pick<HeldResult, "status" | "reason" | "checks">>(
  result: R,
  { command = [] }: Pick<RunHeader, "command"> = {},
): R {
  if (!result.checks.some(isUndecided)) return result;
  const reasons = [ENDED_EARLY, ...command.includes("--selection-only") ? [NEEDS_MODEL] : []];
  const checks = result.checks.map((check) =>
    reasons.includes(check.reason) ? { ...check, requested: true } : check
  );
  const isPartly = result.status === "pass" && overallStatus(checks) !== "pass";
  return isPartly
    ? { ...result, checks, status: "skipped", reason: whySkipped(checks) }
    : { ...result, checks };
}

/**
 * Versions that saved no `inputs` with a result passed some checks wrongly, and such a result is not resumed.
 * `answers` says whether the solver does, so that a result with no answer was cut short.
 */
export async function isSound(
  result: HeldResult,
  { testCase, evaluators }: Trial,
  answers: boolean,
): Promise<boolean> {
  const { trace, transcript } = result.readDetails();
  if (trace ? trace.limit : answers && result.answer === null) return false;
  const isLong = transcript.some(({ kind, text }) =>
    ["call", "result"].includes(kind) && text.length > SEEN_CHARACTERS
  );
  const context = {
    testCase,
    trace: traceOf(result, transcript),
    isTool: () => true,
    askJudge: () => Promise.reject(),
  };
  for (const [at, { evaluator: name, args }] of testCase.checks.entries()) {
    const evaluator = evaluators.get(name)!;
    if (result.checks[at]?.status !== "pass") continue;
    if (evaluator.judgeCalls && args.include_transcript && isLong) return false;
    if (!["ToolNotCalled", "ResponseNotContains", "ResponseMatches", "IsInstance"].includes(name)) continue;
    const verdict = await Promise.resolve().then(() => evaluator.evaluate(args, context)).catch(() =>
      undefined
    );
    if (verdict?.status !== "pass") return false;
  }
  return true;
}
