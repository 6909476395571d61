import { dirname, extname } from "node:path";
import type { Comparison } from "../../eval/comparison.ts";
import type { DryRun } from "../../eval/dry_run.ts";
import type { Report } from "../../eval/report.ts";
import type { Run, Since } from "../../eval/result.ts";
import { type EvalRenderOptions, renderComparison, renderDryRun, renderReport } from "../../report/render.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { statOrNothing, writeAtomically } from "../../support/files.ts";
import { plain } from "../../support/terminal_text.ts";
import { OutputClosed, remark, textOptions, write } from "../output.ts";
import type { EvalFlags, EvalFormat } from "./flags.ts";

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
async function deliver<Format extends EvalFormat>(
  render: (format: Format, options: EvalRenderOptions) => Promise<string>,
  to: Destination,
): Promise<void> {
  const { format, output = [] } = to;
  const options = { ...to, ...textOptions(), failuresOnly: to.failures };
  try {
    write(await render((output.length > 0 ? "text" : format ?? "text") as Format, options));
  } catch (error) {
    // `agent eval | head` must not turn a failure into a pass.
    if (!(error instanceof OutputClosed)) throw error;
  }
  for (const file of output) {
    writeAtomically(file, await render(formatOf(file, format) as Format, { ...options, color: false }));
  }
  if (output.length > 0) remark(plain(`Wrote ${output.join(", ")}`));
}

export function deliverDryRun(dryRun: DryRun, since: Since | undefined, to: Destination): Promise<void> {
  return deliver(
    (format: "text" | "json", options) => renderDryRun(dryRun, format, { ...options, since }),
    to,
  );
}

/** One report for each runtime. */
export function deliverReport(reports: Report[], runs: Run[], to: Destination): Promise<void> {
  return deliver((format, options) => renderReport(reports, format, { ...options, runs }), to);
}

export function deliverComparison(comparison: Comparison, to: Destination): Promise<void> {
  return deliver(
    (format: Exclude<EvalFormat, "github">, options) => renderComparison(comparison, format, options),
    to,
  );
}
