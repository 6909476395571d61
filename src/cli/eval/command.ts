/** Runs `agent eval`, prints its report, and turns the decisions of the gate into an exit code. */
import { extname } from "node:path";
import { NEEDS_MODEL } from "../../eval/grading/grade.ts";
import type { RunConfig } from "../../eval/run/config.ts";
import { type EvalResult, runEval } from "../../eval/run/run.ts";
import { areSideBySide } from "../../eval/run/variants.ts";
import { type Decision, type GatedCase, isBlamed, whyUnchecked } from "../../eval/summary/gate.ts";
import { NO_MODEL } from "../../report/eval/run_wording.ts";
import { staleCases } from "../../report/eval/sections.ts";
import { firstOf, percent } from "../../report/numbers.ts";
import { type EvalFormat, renderEval } from "../../report/render.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { writeAtomically } from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import { watchInterrupt } from "../interrupt.ts";
import { EXIT, printError, remark, textOptions, warn, writeReport } from "../output.ts";
import { openSettings } from "../settings.ts";
import { commandsFor, type EvalFlags, runConfigOf } from "./flags.ts";
import { showProgress } from "./progress.ts";

const NAMES_LISTED = 3;
const FORMAT_OF_EXTENSION: Record<string, EvalFormat> = {
  ".json": "json",
  ".xml": "junit",
  ".md": "markdown",
  ".html": "html",
};

export async function evalCommand(flags: EvalFlags): Promise<number> {
  const config = runConfigOf(flags);
  // Merging and comparing leave nothing to clean up, so Ctrl-C may end them at once.
  using interrupt = config.merge || config.compare ? undefined : watchInterrupt();
  checkFormats(flags, config);
  using progress = showProgress();
  try {
    const settings = await openSettings({ ...flags, model: undefined });
    const options = { ...config, ...progress, signal: interrupt?.signal, commandsFor: commandsFor(flags) };
    const result = await runEval(options, settings, (result) => printReport(result, flags));
    return explainExitCode(result, config.minPassRate);
  } catch (error) {
    if (interrupt?.signal.aborted) return EXIT.interrupted;
    throw error;
  }
}

function formatOf(file: string, format?: EvalFormat): EvalFormat {
  return format ?? FORMAT_OF_EXTENSION[extname(file).toLowerCase()] ?? "text";
}

/** Rejects an unsupported format before the run starts and costs money. */
function checkFormats({ output = [], format }: EvalFlags, config: RunConfig): void {
  const formats = [format ?? "text", ...output.map((file) => formatOf(file, format))];
  if (config.dryRun && formats.some((name) => name !== "text" && name !== "json")) {
    throw new InputError("--dry-run reports as text or json.");
  }
  if (format === "github" && (config.compare || !areSideBySide(config.variants!))) {
    throw new InputError("A comparison has no annotations. Use --format markdown for a job's summary.");
  }
}

/** With `--output`, the terminal still gets the text report. It comes first, in case a file cannot be written. */
async function printReport(result: EvalResult, flags: EvalFlags): Promise<void> {
  const { output = [], format, failures: failuresOnly, verbose, allowStale, failOnSkip } = flags;
  const options = { ...textOptions(), failuresOnly, verbose, allowStale, failOnSkip };
  const printed = output.length > 0 ? "text" : format ?? "text";
  // The text report already includes this warning.
  if (printed !== "text" && result.reports.some(({ model, cases }) => model === null && cases.length > 0)) {
    warn(NO_MODEL);
  }
  writeReport(await renderEval(result, printed, options));
  for (const file of output) {
    writeAtomically(file, await renderEval(result, formatOf(file, format), { ...options, color: false }));
  }
  if (output.length > 0) remark(plain(`Wrote ${output.join(", ")}`));
}

function explainSkip(item?: GatedCase): string {
  if (!item) return "This shard has no cases: use no more shards than there are cases.";
  const why = whyUnchecked(item) ?? item.reason;
  if (why !== NEEDS_MODEL) return `${item.name} was skipped, as ${why}.`;
  return "These checks need a model. Set OPENROUTER_API_KEY or OPENAI_API_KEY, or start Ollama. " +
    "To check only selection, pass --selection-only.";
}

/** `where` names the runtime or the saved run, and `failed` counts the other cases that failed. */
function problemOf({ outcome, cases }: Decision, where: string, failed: number): string | undefined {
  const [first] = cases;
  const count = counted(cases.length, "case");
  const names = firstOf(cases.map(({ name }) => name), NAMES_LISTED);
  switch (outcome) {
    case "error": {
      const also = failed > 0 ? `, and ${failed} failed` : "";
      return `${count} could not be graded${where}${also}. ${first!.name}: ${first!.reason}`;
    }
    case "not_run":
      return `${count} did not run${where}: ${names}.`;
    case "nothing_checked":
      return `No check ran${where}. ${explainSkip(first)}`;
    case "skipped":
      return `${count} went unchecked${where}, wholly or in part. ${explainSkip(first)} ` +
        "--no-fail-on-skip accepts skipped checks.";
    case "failed":
      // Against a ref, the report has other failures too, which are not the cause.
      return first!.change === undefined ? undefined : `This change fails ${count}${where}: ${names}.`;
  }
}

function describeRate({ outcome, rate }: Decision, where: string, minPassRate: number): string | undefined {
  const minimum = `the minimum of ${percent(minPassRate, 1)}`;
  const passRate = rate === undefined ? undefined : `The pass rate of ${percent(rate, 1)}${where}`;
  if (outcome === "passed" && passRate) return `${passRate} meets ${minimum}.`;
  if (outcome !== "below_rate") return undefined;
  if (passRate) return `${passRate} is below ${minimum}.`;
  return `No case was wholly checked${where}, so there is no pass rate to meet ${minimum}.`;
}

function explainExitCode(result: EvalResult, minPassRate?: number): number {
  for (const [index, decision] of result.decisions.entries()) {
    // Saved runs that are compared have no reports.
    const report = result.reports[index];
    const compared = result.comparison?.runs[index];
    const onRuntime = report?.runtime === OWN_RUNTIME ? "" : ` on ${report?.runtime}`;
    const where = compared ? ` ${report ? "with" : "in"} ${compared.label}` : onRuntime;
    const stale = report && decision.outcome !== "error" ? staleCases(report).length : 0;
    if (stale > 0) {
      warn(`--allow-stale: ${counted(stale, "case")} went ungraded${where}, for lack of a recording.`);
    }
    const rate = minPassRate === undefined ? undefined : describeRate(decision, where, minPassRate);
    if (rate) remark(oneLine(rate));
    const named = new Set(decision.cases);
    const failed = report?.cases.filter((item) => isBlamed(item) && !named.has(item)) ?? [];
    const problem = problemOf(decision, where, failed.length);
    if (problem) printError(oneLine(problem));
  }
  if (result.passed) return EXIT.ok;
  const outcomes = result.decisions.map(({ outcome }) => outcome);
  if (outcomes.includes("error")) return EXIT.failure;
  return outcomes.includes("nothing_checked") ? EXIT.usage : EXIT.findings;
}
