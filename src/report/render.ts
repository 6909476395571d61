/** Turns a result into text in a named format. Each format loads only when it is asked for. */
import type { EvalResult } from "../eval/run/run.ts";
import type { Comparison, Outcome, Pairing } from "../eval/summary/comparison.ts";
import type { GateOptions } from "../eval/summary/gate.ts";
import type { Report } from "../eval/summary/report.ts";
import { InputError } from "../support/errors.ts";
import { createStyle, toJson } from "../support/terminal_text.ts";
import type { Validation } from "../validate/validate.ts";
import { type ShowOptions, toShow, validationJson } from "./validate/shown.ts";

export type EvalFormat = "text" | "json" | "junit" | "markdown" | "html" | "github";
export type ValidationFormat = "text" | "json" | "junit" | "markdown" | "sarif" | "github";

export interface TextOptions {
  /** Whether `text` has ANSI colours. The default is false. */
  color?: boolean;
  /** The columns that `text` may fill. The default is 100. */
  width?: number;
}

export interface EvalRenderOptions extends TextOptions, Pick<GateOptions, "allowStale" | "failOnSkip"> {
  /** Leaves out the cases that passed. The figures stay those of the whole run. */
  failuresOnly?: boolean;
  /** Lists every case and check in `text`. */
  verbose?: boolean;
}

export type ValidationRenderOptions = TextOptions & ShowOptions;

const json = (value: unknown): string => `${toJson(value, 2)}\n`;

function terminalOf({ color = false, width = 100, verbose }: EvalRenderOptions) {
  return { style: createStyle(color), width, verbose };
}

type Renderers = Partial<Record<EvalFormat | ValidationFormat, () => string | Promise<string>>>;

async function inFormat(format: keyof Renderers, renderers: Renderers): Promise<string> {
  if (Object.hasOwn(renderers, format)) return await renderers[format]!();
  const formats = Object.keys(renderers).join(", ");
  throw new InputError(`"${format}" is not a format of this report. The formats are ${formats}.`);
}

async function reportRenderers(reports: Report[], runs: EvalResult["runs"], options: EvalRenderOptions) {
  const { sectionOf } = await import("./eval/sections.ts");
  const sections = reports.map((report, index) => sectionOf(report, runs[index], options.failuresOnly));
  return {
    text: async () => (await import("./eval/text.ts")).reportText(sections, terminalOf(options)),
    json: async () => {
      const { sideBySide } = await import("../eval/summary/comparison.ts");
      const whole = reports.length === 1 ? reports[0]! : sideBySide(reports);
      const cases = whole.cases.filter(({ status }) => status !== "pass" || !options.failuresOnly);
      return json({ ...whole, cases, record_commands: sections.flatMap((one) => one.recordCommand ?? []) });
    },
    junit: async () => (await import("./eval/ci.ts")).reportJunit(sections),
    markdown: async () => (await import("./eval/markdown.ts")).reportMarkdown(sections),
    html: async () => (await import("./eval/html.ts")).reportHtml(sections),
    github: async () => (await import("./eval/ci.ts")).reportGithub(sections, options),
  };
}

function comparisonRenderers(
  comparison: Comparison,
  { rows }: Pairing,
  options: EvalRenderOptions,
): Renderers {
  const isShown = (results: (Outcome | null | undefined)[]): boolean =>
    !options.failuresOnly || results.some((result) => result?.status !== "pass");
  const shown = { ...comparison, cases: comparison.cases.filter(({ results }) => isShown(results)) };
  return {
    text: async () => (await import("./eval/text.ts")).comparisonText(shown, terminalOf(options)),
    json: () => json(shown),
    junit: async () => (await import("./eval/ci.ts")).comparisonJunit(shown),
    markdown: async () => (await import("./eval/markdown.ts")).comparisonMarkdown(shown),
    html: async () => (await import("./eval/html.ts")).comparisonHtml(shown, rows.filter(isShown)),
  };
}

/**
 * Renders the result of `runEval`, whether that is a run, a comparison or a dry run. It also takes the report of
 * `evaluate`, which has no transcripts for `html`, and no files or lines for `github`.
 */
export async function renderEval(
  result: EvalResult | Report,
  format: EvalFormat,
  options: EvalRenderOptions = {},
): Promise<string> {
  if (!("reports" in result)) return inFormat(format, await reportRenderers([result], [], options));
  const { dryRun, since, comparison, pairing, reports, runs } = result;
  if (comparison) return inFormat(format, comparisonRenderers(comparison, pairing!, options));
  if (!dryRun) return inFormat(format, await reportRenderers(reports, runs, options));
  const cases = dryRun.cases.filter(({ vacuous }) => vacuous || !options.failuresOnly);
  return inFormat(format, {
    text: async () => (await import("./eval/text.ts")).dryRunText(dryRun, cases, terminalOf(options), since),
    json: () => json({ ...dryRun, since: since ?? null, cases }),
  });
}

export function renderValidation(
  validation: Validation,
  format: ValidationFormat,
  options: ValidationRenderOptions = {},
): Promise<string> {
  const [shown, terminal] = [toShow(validation, options), terminalOf(options)];
  return inFormat(format, {
    text: async () => (await import("./validate/text.ts")).validationText(shown, terminal),
    json: () => json(validationJson(shown)),
    junit: async () => (await import("./validate/ci.ts")).validationJunit(shown),
    markdown: async () => (await import("./validate/ci.ts")).validationMarkdown(shown, terminal.width),
    sarif: async () => json((await import("./validate/ci.ts")).sarifLog(shown)),
    github: async () => (await import("./validate/ci.ts")).validationGithub(shown),
  });
}
