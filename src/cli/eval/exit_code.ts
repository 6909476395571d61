/** Turns the gate's decision into an exit code, and says why. */
import { decide, type Decision, type GatedCase, whyUnchecked } from "../../eval/gate.ts";
import { NEEDS_MODEL } from "../../eval/grade.ts";
import { hasFailed, type Report } from "../../eval/report.ts";
import { HOW_TO_SET_MODEL } from "../../report/eval/run_wording.ts";
import { staleCases } from "../../report/eval/sections.ts";
import { firstOf, percent, plural } from "../../report/numbers.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { printError, remark, warn } from "../output.ts";
import type { EvalFlags } from "./flags.ts";

const EXIT_CODES: Record<Decision["outcome"], number> = {
  error: EXIT.failure,
  not_run: EXIT.findings,
  nothing_checked: EXIT.usage,
  skipped: EXIT.findings,
  below_rate: EXIT.findings,
  failed: EXIT.findings,
  passed: EXIT.ok,
};
const NAMES_LISTED = 3;

function explainSkip(item: GatedCase): string {
  const why = whyUnchecked(item) ?? item.reason;
  return why === NEEDS_MODEL
    ? `These checks need a model. ${HOW_TO_SET_MODEL} To check only selection, pass --selection-only.`
    : `${item.name} was skipped, as ${why}.`;
}

function problemOf({ outcome, cases }: Decision, where: string, failed: number): string | undefined {
  const [first, count] = [cases[0], plural(cases.length, "case")];
  switch (outcome) {
    case "error": {
      const also = failed > 0 ? `, and ${failed} failed` : "";
      return `${count} could not be graded${where}${also}. ${first!.name}: ${first!.reason}`;
    }
    case "not_run":
      return `${count} did not run${where}: ${firstOf(cases.map(({ name }) => name), NAMES_LISTED)}.`;
    case "nothing_checked":
      return `No check ran${where}. ${
        first ? explainSkip(first) : "This shard has no cases: use no more shards than there are cases."
      }`;
    case "skipped":
      return `${count} went unchecked${where}, wholly or in part. ${explainSkip(first!)} ` +
        "--no-fail-on-skip accepts skipped checks.";
  }
}

/** `where` names the runtime or the saved run, if there are several. `failed` counts the cases that failed. */
export function announce(decision: Decision, where: string, failed = 0): number {
  const problem = problemOf(decision, where, failed);
  if (problem) printError(oneLine(problem));
  return EXIT_CODES[decision.outcome];
}

export function exitCodeOf(report: Report, { failOnSkip, allowStale, minPassRate }: EvalFlags): number {
  const { cases, runtime, since } = report;
  const where = runtime === OWN_RUNTIME ? "" : ` on ${runtime}`;
  const decision = decide(cases, { failOnSkip, allowStale, minPassRate, mayBeEmpty: since !== null });
  const { outcome, rate } = decision;
  const stale = staleCases(report).length;
  if (stale > 0 && outcome !== "error") {
    warn(`--allow-stale: ${plural(stale, "case")} went ungraded${where}, for want of a recording.`);
  }
  if (
    minPassRate !== undefined && (outcome === "below_rate" || (outcome === "passed" && rate !== undefined))
  ) {
    const minimum = `the minimum of ${percent(minPassRate, 1)}`;
    remark(
      rate === undefined
        ? `No case was wholly checked${where}, so there is no pass rate to meet ${minimum}.`
        : `The pass rate of ${percent(rate, 1)}${where} ${
          outcome === "passed" ? "meets" : "is below"
        } ${minimum}.`,
    );
  }
  return announce(decision, where, cases.filter(hasFailed).length);
}
