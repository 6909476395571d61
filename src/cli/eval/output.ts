import { dirname, extname } from "node:path";
import type { Comparison } from "../../eval/comparison.ts";
import type { DryRun } from "../../eval/dry_run.ts";
import type { CaseReport, Report } from "../../eval/report.ts";
import type { Run, Since } from "../../eval/result.ts";
import { sideBySide } from "../../eval/side_by_side.ts";
import { dryRunText } from "../../report/eval/dry_run.ts";
import { reportGithub } from "../../report/eval/github.ts";
import { comparisonHtml, reportHtml } from "../../report/eval/html.ts";
import { comparisonJunit, reportJunit } from "../../report/eval/junit.ts";
import { comparisonMarkdown, reportMarkdown } from "../../report/eval/markdown.ts";
import { staleCases } from "../../report/eval/stale.ts";
import { comparisonText, reportText } from "../../report/eval/text.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { statOrNothing, writeAtomically } from "../../support/files.ts";
import { createStyle, plain, type Style, toJson } from "../../support/terminal_text.ts";
import { OutputClosed, remark, style, write } from "../output.ts";
import type { EvalFlags, EvalFormat } from "./flags.ts";
import { recordCommand, rerunCommand } from "./rerun.ts";

const FORMAT_OF_EXTENSION: Record<string, EvalFormat> = {
  ".json": "json",
  ".xml": "junit",
  ".md": "markdown",
  ".html": "html",
};

export type Destination = Pick<
  EvalFlags,
  "format" | "output" | "verbose" | "failures" | "allowStale" | "failOnSkip"
>;

type Renderers = Partial<Record<EvalFormat, (style: Style) => string>>;

function formatOf(file: string, format?: EvalFormat): EvalFormat {
  return format ?? FORMAT_OF_EXTENSION[extname(file).toLowerCase()] ?? "text";
}

/** Finds a bad `--output` before the run, rather than after it has been paid for. */
export function checkOutputs({ output = [], format, dryRun, compare, model }: EvalFlags): void {
  const formats = [format ?? "text", ...output.map((file) => formatOf(file, format))];
  if (dryRun && formats.some((name) => name !== "text" && name !== "json")) {
    throw new InputError("--dry-run reports as text or json.");
  }
  if (format === "github" && (compare || new Set(model).size > 1)) {
    throw new InputError("A comparison has no annotations. Use --format markdown for a job's summary.");
  }
  for (const file of output) {
    if (statOrNothing(file)?.isDirectory) throw new InputError(`--output ${file} is a folder. Name a file.`);
    try {
      Deno.mkdirSync(dirname(file), { recursive: true });
    } catch (error) {
      throw new InputError(`--output ${file} cannot be written: ${messageOf(error)}`);
    }
  }
}

/** With `--output`, the terminal still gets the text report: first, in case a file cannot be written. */
function deliver(renderers: Renderers, { format, output = [] }: Destination): void {
  try {
    write(renderers[output.length > 0 ? "text" : format ?? "text"]!(style));
  } catch (error) {
    // `agent eval | head` must not turn a failure into a pass.
    if (!(error instanceof OutputClosed)) throw error;
  }
  for (const file of output) {
    writeAtomically(file, renderers[formatOf(file, format)]!(createStyle(false)));
  }
  if (output.length > 0) remark(plain(`Wrote ${output.join(", ")}`));
}

export function deliverDryRun(dryRun: DryRun, since: Since | undefined, to: Destination): void {
  const cases = dryRun.cases.filter(({ vacuous }) => vacuous || !to.failures);
  deliver({
    text: (style) => dryRunText(dryRun, cases, style, since),
    json: () => `${toJson({ ...dryRun, since: since ?? null, cases }, 2)}\n`,
  }, to);
}

/** One report for each runtime. */
export function deliverReport(reports: Report[], runs: Run[], to: Destination): void {
  // The figures stay those of the whole run.
  const isListed = ({ status }: CaseReport): boolean => status !== "pass" || !to.failures;
  const parts = reports.map((report, index) => {
    const run = runs[index]!;
    const cases = report.cases.filter(isListed)
      .map((item) => ({
        ...item,
        // Another replay would only be stale again.
        rerun: item.stage && item.stage !== "recording"
          ? rerunCommand(run.header, item.dataset, item.name)
          : null,
      }));
    return {
      report,
      cases,
      run,
      recordCommand: recordCommand(run.header, staleCases(report).map(({ name }) => name)),
    };
  });
  const commands = parts.flatMap((part) => part.recordCommand ?? []);
  const whole = reports.length === 1 ? reports[0]! : sideBySide(reports);
  deliver({
    text: (style) => reportText(parts, style, to.verbose),
    json: () =>
      `${toJson({ ...whole, cases: whole.cases.filter(isListed), record_commands: commands }, 2)}\n`,
    junit: () => reportJunit(parts),
    markdown: () => reportMarkdown(parts),
    html: () => reportHtml(parts),
    github: () => reportGithub(parts, to),
  }, to);
}

export function deliverComparison(whole: Comparison, to: Destination): void {
  const didPass = ({ results }: Comparison["cases"][number]): boolean =>
    results.every((result) => result?.status === "pass");
  const comparison = { ...whole, cases: whole.cases.filter((item) => !to.failures || !didPass(item)) };
  deliver({
    text: (style) => comparisonText(comparison, style, to.verbose),
    json: () => `${toJson(comparison, 2)}\n`,
    junit: () => comparisonJunit(comparison),
    markdown: () => comparisonMarkdown(comparison),
    html: () => comparisonHtml(comparison),
  }, to);
}
