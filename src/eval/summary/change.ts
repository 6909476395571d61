/** Tells what a change did to a case, from its trials now and at a git ref. */
import { type HeldResult, overallStatus, type Round, type Since } from "../log/result.ts";

export type Change = "regressed" | "known" | "fixed" | "same" | "flaky" | "new";

export interface Standing {
  /** Null if the case is undecided. */
  change: Change | null;
  /** The rounds that it still needs. */
  due?: Round[];
  /** The trial whose error left it undecided. */
  error?: HeldResult;
}

/** Failures are counted, so that with repeats a case that fails more often than before is worse. */
function failuresIn(trials: HeldResult[]): number {
  return trials.filter(({ status }) => status === "fail").length;
}

/** `now` are the case's trials on today's skills, without the baseline, and `rounds` are those that followed. */
export function standingOf(
  now: HeldResult[],
  rounds: HeldResult[],
  { is_new, is_edited }: Partial<Since["affected"][number]> = {},
): Standing {
  const status = overallStatus(now);
  // A skipped check may hide a failure, so such a case is not called the same as before.
  if (status === "error" || status === "skipped") return { change: null };
  if (is_new) return { change: "new" };
  const inRound = (name: Round): HeldResult[] => rounds.filter(({ round }) => round === name);
  const isDue = (name: Round): boolean => inRound(name).length < now.length;
  if (isDue("ref")) return { change: null, due: ["ref"] };

  const errors = rounds.filter((trial) => trial.status === "error");
  // No pull request can repair the ref's recording, so that must not block a case that passes or was just written.
  const isUnrecorded = errors.every(({ round, stage }) => round === "ref" && stage === "recording");
  if (errors.length > 0) {
    return isUnrecorded && (is_edited || status !== "fail")
      ? { change: "new" }
      : { change: null, error: errors[0] };
  }
  const ref = inRound("ref");
  if (failuresIn(now) > failuresIn(ref)) {
    const due = (["rerun", "ref_rerun"] as const).filter(isDue);
    if (due.length > 0) return { change: null, due };
    return {
      change: failuresIn(inRound("rerun")) > failuresIn(inRound("ref_rerun")) ? "regressed" : "flaky",
    };
  }
  if (status === "fail") return { change: "known" };
  return { change: failuresIn(ref) > 0 ? "fixed" : "same" };
}

/** Whether a failure is not the fault of the change under test. */
export function isTolerated({ change }: { change?: Change | null }): boolean {
  return change === "known" || change === "flaky";
}
