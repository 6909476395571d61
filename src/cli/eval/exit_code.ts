/** Turns the gate's decisions into an exit code, and says why. */
import { NEEDS_MODEL } from "../../eval/grading/grade.ts";
import type { EvalResult } from "../../eval/run/run.ts";
import { type Decision, type GatedCase, whyUnchecked } from "../../eval/summary/gate.ts";
import { hasFailed } from "../../eval/summary/report.ts";
import { staleCases } from "../../report/eval/sections.ts";
import { firstOf, percent, plural } from "../../report/numbers.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { printError, remark, warn } from "../output.ts";

const NAMES_LISTED = 3;

function explainSkip(item: GatedCase): string {
  const why = whyUnchecked(item) ?? item.reason;
  return why === NEEDS_MODEL
    ? "These checks need a model. Set OPENROUTER_API_KEY or OPENAI_API_KEY, or start Ollama. " +
      "To check only selection, pass --selection-only."
    : `${item.name} was skipped, as ${why}.`;
}

/** `where` names the runtime or the saved run, and `failed` counts the cases that failed. */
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

function describeRate({ outcome, rate }: Decision, where: string, minPassRate: number): string | undefined {
  const minimum = `the minimum of ${percent(minPassRate, 1)}`;
  if (rate === undefined) {
    if (outcome !== "below_rate") return undefined;
    return `No case was wholly checked${where}, so there is no pass rate to meet ${minimum}.`;
  }
  if (outcome === "passed") return `The pass rate of ${percent(rate, 1)}${where} meets ${minimum}.`;
  if (outcome === "below_rate") return `The pass rate of ${percent(rate, 1)}${where} is below ${minimum}.`;
}

export function explainExitCode(result: EvalResult, minPassRate?: number): number {
  for (const [index, decision] of result.decisions.entries()) {
    // Saved runs that are compared have no reports.
    const [report, compared] = [result.reports[index], result.comparison?.runs[index]];
    const onRuntime = report?.runtime === OWN_RUNTIME ? "" : ` on ${report?.runtime}`;
    const where = compared ? ` ${report ? "with" : "in"} ${compared.label}` : onRuntime;
    const stale = report && decision.outcome !== "error" ? staleCases(report).length : 0;
    if (stale > 0) {
      warn(`--allow-stale: ${plural(stale, "case")} went ungraded${where}, for lack of a recording.`);
    }
    const rate = minPassRate !== undefined && describeRate(decision, where, minPassRate);
    if (rate) remark(oneLine(rate));
    const problem = problemOf(decision, where, report?.cases.filter(hasFailed).length ?? 0);
    if (problem) printError(oneLine(problem));
  }
  if (result.passed) return EXIT.ok;
  const outcomes = result.decisions.map(({ outcome }) => outcome);
  if (outcomes.includes("error")) return EXIT.failure;
  return outcomes.includes("nothing_checked") ? EXIT.usage : EXIT.findings;
}
