/** Decides whether a run passes. Live runs, replays, merges and comparisons all use this gate. */
import { isUndecided } from "../log/result.ts";
import { isTolerated } from "./change.ts";
import { type CaseReport, hasFailed } from "./report.ts";
import { mean } from "./statistics.ts";

export type GatedCase = Pick<
  CaseReport,
  "name" | "status" | "stage" | "reason" | "checks" | "runs" | "pass_rate" | "not_run" | "change"
>;

export interface GateOptions {
  /** Whether a check that was skipped without the user's asking fails the run. The default is true. */
  failOnSkip?: boolean;
  /** Lets a replay pass with cases that are stale or were not recorded. */
  allowStale?: boolean;
  /** Failed cases count against the run only if the pass rate is below this. A regression always counts. */
  minPassRate?: number;
}

export interface DecideOptions extends GateOptions {
  /** The run was narrowed to what a change affects, which may be nothing. */
  mayBeEmpty?: boolean;
  /** Which cases count against the run. By default, those that `isBlamed` accepts. */
  isFailure?: (item: GatedCase) => boolean;
}

/** The outcome is the first of these that applies. */
type Outcome = "error" | "not_run" | "nothing_checked" | "skipped" | "below_rate" | "failed" | "passed";

export interface Decision {
  outcome: Outcome;
  /** The cases that caused it. */
  cases: GatedCase[];
  /** The pass rate that was compared with `minPassRate`. */
  rate?: number;
}

/** Why a check of the case was skipped without the user's asking, if one was. */
export function whyUnchecked({ checks, status, reason, runs }: GatedCase): string | undefined {
  if (status === "skipped" && checks.length === 0) return reason!;
  // A repeated case shows the checks of only one run, so a skip in another shows only in the counts.
  const ofOtherRun = status === "fail" && runs.skipped > 0 ? "one of its runs skipped a check" : undefined;
  return checks.find(isUndecided)?.reason ?? ofOtherRun;
}

/** Whether a case failed and, in a run against a ref, the change has to answer for that. */
export function isBlamed(item: GatedCase): boolean {
  return hasFailed(item) && !isTolerated(item);
}

/** A stale case has no rate, but a check of it that was graded and failed still counts. */
function rateOf(item: GatedCase): number[] {
  if (item.pass_rate !== null) return [item.pass_rate];
  return hasFailed(item) ? [0] : [];
}

/** `cases` are all that were asked for. A run is green only if each of them ran and each check was decided. */
export function decide(cases: GatedCase[], options: DecideOptions = {}): Decision {
  const { failOnSkip = true, allowStale, minPassRate, isFailure = isBlamed } = options;
  const isExcused = ({ stage }: GatedCase): boolean => allowStale === true && stage === "recording";
  const rates = cases.flatMap(rateOf);
  const rate = rates.length > 0 ? mean(rates) : undefined;
  const found = (outcome: Outcome, applies: (item: GatedCase) => boolean): Decision | undefined =>
    cases.some(applies) ? { outcome, cases: cases.filter(applies), rate } : undefined;

  const incomplete = found("error", (item) => item.status === "error" && !isExcused(item)) ??
    found("not_run", (item) => item.not_run > 0);
  if (incomplete) return incomplete;
  const wasChecked = (item: GatedCase): boolean => item.checks.some(({ status }) => status !== "skipped");
  const isNothingChecked = cases.length === 0
    ? !options.mayBeEmpty
    : !cases.some((item) => wasChecked(item) || isExcused(item));
  if (isNothingChecked) return { outcome: "nothing_checked", cases };
  const skipped = found("skipped", (item) => whyUnchecked(item) !== undefined);
  if (failOnSkip && skipped) return skipped;
  // A pass rate must not hide what a change made worse.
  const failed = found(
    "failed",
    (item) => (minPassRate === undefined || item.change !== undefined) && isFailure(item),
  );
  if (failed || minPassRate === undefined) return failed ?? { outcome: "passed", cases: [], rate };
  // The tolerance allows for floating-point error in the mean.
  const isMet = rate === undefined ? cases.every(isExcused) : rate >= minPassRate - 1e-9;
  return { outcome: isMet ? "passed" : "below_rate", cases: [], rate };
}
