import { NEEDS_MODEL } from "../../eval/grade.ts";
import { type CaseReport, hasFailed, type Report } from "../../eval/report.ts";
import { mean } from "../../eval/statistics.ts";
import { OWN_RUNTIME } from "../../runtimes/names.ts";
import { EXIT } from "../exit_codes.ts";
import { oneLine, printError, remark, warn } from "../output.ts";
import { staleCases } from "../reports/eval/stale.ts";
import { percent, plural } from "../reports/eval/wording.ts";
import type { EvalFlags } from "./flags.ts";

function remedyForNoCheck({ cases: [first], model }: Report): string {
  if (!first) return "This shard has no cases: use no more shards than there are cases.";
  if (first.checks.length === 0) return "Give the cases evaluators.";
  return model === null && first.reason === NEEDS_MODEL
    ? "These cases need a model: see `agent doctor`."
    : oneLine(`${first.name} was skipped, as ${first.reason}.`);
}

/** A stale case has no rate, but a check of it that was graded and failed still counts. */
function rateOf(item: CaseReport): number[] {
  return item.pass_rate !== null ? [item.pass_rate] : hasFailed(item) ? [0] : [];
}

export function exitCodeOf(report: Report, { minPassRate, failOnSkip, allowStale }: EvalFlags): number {
  const { cases, summary, checks, not_run, runtime, since, shard } = report;
  // Nothing was affected, or the project has no datasets. Either has been said.
  if (cases.length === 0 && (since || !shard)) return EXIT.ok;
  const where = runtime === OWN_RUNTIME ? "" : ` on ${runtime}`;
  const errors = cases.filter(({ status, stage }) =>
    status === "error" && !(allowStale && stage === "recording")
  );
  const failed = cases.filter(hasFailed).length;
  if (errors[0]) {
    const also = failed > 0 ? `, and ${failed} failed` : "";
    const count = plural(errors.length, "case");
    printError(
      oneLine(`${count} could not be graded${where}${also}. ${errors[0].name}: ${errors[0].reason}`),
    );
    return EXIT.failure;
  }
  const stale = staleCases(report).length;
  if (stale > 0) {
    warn(`--allow-stale: ${plural(stale, "case")} went ungraded${where}, for want of a recording.`);
  }
  if (not_run > 0) return EXIT.findings;
  if (failOnSkip && checks.skipped + summary.skipped > 0) {
    remark(
      `--fail-on-skip: ${
        checks.skipped > 0 ? plural(checks.skipped, "check") : plural(summary.skipped, "case")
      } skipped${where}.`,
    );
    return EXIT.findings;
  }
  const rates = cases.flatMap(rateOf);
  if (rates.length === 0) {
    if (stale > 0) return EXIT.ok;
    printError(`No check ran${where}. ${remedyForNoCheck(report)}`);
    return EXIT.usage;
  }
  if (minPassRate === undefined) return failed > 0 ? EXIT.findings : EXIT.ok;
  const pass_rate = mean(rates);
  // A mean of fractions can fall a hair short of the rate that it equals.
  const isMet = pass_rate >= minPassRate - 1e-9;
  const [rate, minimum] = [percent(pass_rate, 1), percent(minPassRate, 1)];
  remark(`The pass rate of ${rate}${where} ${isMet ? "meets" : "is below"} the minimum of ${minimum}.`);
  return isMet ? EXIT.ok : EXIT.findings;
}
