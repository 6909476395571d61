import { dirname, extname } from "node:path";
import type { Comparison } from "../../eval/comparison.ts";
import type { Report } from "../../eval/report.ts";
import type { Run } from "../../eval/result.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { statOrNothing, writeAtomically } from "../../support/files.ts";
import { createStyle, OutputClosed, plain, remark, type Style, style, toJson, write } from "../output.ts";
import { comparisonHtml, reportHtml } from "../reports/eval/html.ts";
import { comparisonJunit, reportJunit } from "../reports/eval/junit.ts";
import { comparisonMarkdown, reportMarkdown } from "../reports/eval/markdown.ts";
import { comparisonText, reportText } from "../reports/eval/text.ts";
import type { EvalFlags, EvalFormat } from "./flags.ts";

const FORMAT_OF_EXTENSION: Record<string, EvalFormat> = {
  ".json": "json",
  ".xml": "junit",
  ".md": "markdown",
  ".html": "html",
};

export type Destination = Pick<EvalFlags, "format" | "output" | "verbose">;

type Renderers = Record<EvalFormat, (style: Style) => string>;

/** Finds a bad `--output` before the run, rather than after it has been paid for. */
export function checkOutputs({ output = [] }: Destination): void {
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
    write(renderers[output.length > 0 ? "text" : format ?? "text"](style));
  } catch (error) {
    // `agent eval | head` must not turn a failure into a pass.
    if (!(error instanceof OutputClosed)) throw error;
  }
  for (const file of output) {
    const render = renderers[format ?? FORMAT_OF_EXTENSION[extname(file).toLowerCase()] ?? "text"];
    writeAtomically(file, render(createStyle(false)));
  }
  if (output.length > 0) remark(plain(`Wrote ${output.join(", ")}`));
}

export function deliverReport(report: Report, run: Run, to: Destination): void {
  deliver({
    text: (style) => reportText(report, style, to.verbose),
    json: () => `${toJson(report, 2)}\n`,
    junit: () => reportJunit(report),
    markdown: () => reportMarkdown(report),
    html: () => reportHtml(report, run),
  }, to);
}

export function deliverComparison(comparison: Comparison, to: Destination): void {
  deliver({
    text: (style) => comparisonText(comparison, style, to.verbose),
    json: () => `${toJson(comparison, 2)}\n`,
    junit: () => comparisonJunit(comparison),
    markdown: () => comparisonMarkdown(comparison),
    html: () => comparisonHtml(comparison),
  }, to);
}
