import { NEEDS_MODEL } from "../../eval/grade.ts";
import { type Report } from "../../eval/report.ts";
import { OWN_RUNTIME } from "../../runtimes/names.ts";
import { EXIT } from "../exit_codes.ts";
import { oneLine, printError, remark } from "../output.ts";
import { percent, plural } from "../reports/eval/wording.ts";
import type { EvalFlags } from "./flags.ts";

function remedyForNoCheck({ cases: [first], model }: Report): string {
  if (!first) return "This shard has no cases: use no more shards than there are cases.";
  if (first.checks.length === 0) return "Give the cases evaluators.";
  return model === null && first.reason === NEEDS_MODEL
    ? "These cases need a model: see `agent doctor`."
    : oneLine(`${first.name} was skipped, as ${first.reason}.`);
}

export function exitCodeOf(report: Report, { minPassRate, failOnSkip }: EvalFlags): number {
  const { cases, summary, checks, pass_rate, not_run, runtime } = report;
  const where = runtime === OWN_RUNTIME ? "" : ` on ${runtime}`;
  const error = cases.find(({ status }) => status === "error");
  if (error) {
    const count = plural(summary.errored, "case");
    printError(oneLine(`${count} could not be graded${where}. ${error.name}: ${error.reason}`));
    return EXIT.failure;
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
  if (pass_rate === null) {
    printError(`No check ran${where}. ${remedyForNoCheck(report)}`);
    return EXIT.usage;
  }
  if (minPassRate === undefined) return summary.failed > 0 ? EXIT.findings : EXIT.ok;
  // A mean of fractions can fall a hair short of the rate that it equals.
  const isMet = pass_rate >= minPassRate - 1e-9;
  const [rate, minimum] = [percent(pass_rate, 1), percent(minPassRate, 1)];
  remark(`The pass rate of ${rate}${where} ${isMet ? "meets" : "is below"} the minimum of ${minimum}.`);
  return isMet ? EXIT.ok : EXIT.findings;
}
