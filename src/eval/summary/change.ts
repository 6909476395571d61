/** Tells what a change did to a case, from its trials now and at a git ref. */
import {
  type CheckResult,
  type HeldResult,
  overallStatus,
  type Round,
  type Since,
  type Status,
} from "../log/result.ts";

export type Change = "regressed" | "known" | "fixed" | "same" | "flaky" | "new";

export interface Standing {
  /** Null if the case is undecided. */
  change: Change | null;
  /** The rounds that it still needs. */
  due?: Round[];
  /** The trial whose error left it undecided. */
  error?: HeldResult;
  /** Of a known failure: the checks that passed at the ref and fail now. */
  newlyFailing?: CheckResult[];
}

type Graded = { status: Status };

function failuresIn(results: Graded[]): number {
  return results.filter(({ status }) => status === "fail").length;
}

/** What chance adds to a count of failures grows with the square root of the number of runs. */
function isWorse(now: Graded[], ref: Graded[]): boolean {
  const more = failuresIn(now) - failuresIn(ref);
  return more === now.length || more > Math.sqrt(now.length);
}

/** Both sides ran the same checks, so a check has the same position in every trial. */
function newlyFailing(now: HeldResult[], ref: HeldResult[]): CheckResult[] {
  return now[0]!.checks.flatMap(({ evaluator }, at) => {
    const resultsIn = (trials: HeldResult[]): CheckResult[] =>
      trials.flatMap(({ checks }) => checks[at]?.evaluator === evaluator ? checks[at] : []);
    const [after, before] = [resultsIn(now), resultsIn(ref)];
    const isBroken = before.some(({ status }) => status === "pass") && isWorse(after, before);
    return isBroken ? after.find(({ status }) => status === "fail")! : [];
  });
}

/** `now` are the case's trials on today's skills, without the baseline, and `rounds` are those that followed. */
export function standingOf(
  now: HeldResult[],
  rounds: HeldResult[],
  { is_new, is_edited, has_same_skills }: Partial<Since["affected"][number]> = {},
): Standing {
  const status = overallStatus(now);
  // A skipped check may hide a failure, so such a case is not called the same as before.
  if (status === "error" || status === "skipped") return { change: null };
  if (is_new) return { change: "new" };
  const inRound = (name: Round): HeldResult[] => rounds.filter(({ round }) => round === name);
  const isDue = (name: Round): boolean => inRound(name).length < now.length;
  if (isDue("ref")) return { change: null, due: ["ref"] };

  const errors = rounds.filter((trial) => trial.status === "error");
  if (errors.length > 0) {
    const isUnrecorded = errors.every(({ round, stage }) => round === "ref" && stage === "recording");
    // No pull request can repair the ref's recording, so it blocks only a failure that may be a regression.
    if (isUnrecorded && status === "pass") return { change: "same" };
    if (isUnrecorded && has_same_skills) return { change: "known" };
    return isUnrecorded && is_edited ? { change: "new" } : { change: null, error: errors[0] };
  }
  const ref = inRound("ref");
  if (isWorse(now, ref)) {
    const due = (["rerun", "ref_rerun"] as const).filter(isDue);
    if (due.length > 0) return { change: null, due };
    return { change: isWorse(inRound("rerun"), inRound("ref_rerun")) ? "regressed" : "flaky" };
  }
  if (failuresIn(ref) === 0) return { change: status === "fail" ? "flaky" : "same" };
  return status === "fail" ? { change: "known", newlyFailing: newlyFailing(now, ref) } : { change: "fixed" };
}

/** Whether a failure is not the fault of the change under test. */
export function isTolerated({ change }: { change?: Change | null }): boolean {
  return change === "known" || change === "flaky";
}
