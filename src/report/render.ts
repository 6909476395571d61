/** Turns a result into text in a named format. Each format loads only when it is asked for. */
import type { Comparison } from "../eval/comparison.ts";
import type { GateOptions } from "../eval/gate.ts";
import type { Report } from "../eval/report.ts";
import type { Run, Since } from "../eval/result.ts";
import type { DryRun } from "../eval/run/dry_run.ts";
import type { EvalResult } from "../eval/run/run.ts";
import { InputError } from "../support/errors.ts";
import { createStyle, toJson } from "../support/terminal_text.ts";
import type { Validation } from "../validate/validate.ts";
import { type Section, sectionOf } from "./eval/sections.ts";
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
  /** The run behind each report. It adds transcripts to `html`, lines to `github`, and commands to run a case again. */
  runs?: Run[];
}

export type ValidationRenderOptions = TextOptions & ShowOptions;

const json = (value: unknown): string => `${toJson(value, 2)}\n`;

function terminalOf({ color = false, width = 100, verbose }: EvalRenderOptions) {
  return { style: createStyle(color), width, verbose };
}

async function inFormat(
  format: string,
  renderers: Record<string, () => string | Promise<string>>,
): Promise<string> {
  if (Object.hasOwn(renderers, format)) return await renderers[format]!();
  throw new InputError(
    `"${format}" is not a format of this report. Use ${Object.keys(renderers).join(", ")}.`,
  );
}

async function reportJson(sections: Section[], { failuresOnly }: EvalRenderOptions): Promise<string> {
  const reports = sections.map(({ report }) => report);
  const whole = reports.length === 1
    ? reports[0]!
    : (await import("../eval/comparison.ts")).sideBySide(reports);
  return json({
    ...whole,
    cases: whole.cases.filter(({ status }) => status !== "pass" || !failuresOnly),
    record_commands: sections.flatMap(({ recordCommand }) => recordCommand ?? []),
  });
}

/** Renders the report of an eval. Several reports, one for each runtime, are shown side by side. */
export function renderReport(
  reports: Report | Report[],
  format: EvalFormat,
  options: EvalRenderOptions = {},
): Promise<string> {
  const { runs, failuresOnly } = options;
  const sections = [reports].flat().map((report, index) => sectionOf(report, runs?.[index], failuresOnly));
  return inFormat(format, {
    text: async () => (await import("./eval/text.ts")).reportText(sections, terminalOf(options)),
    json: () => reportJson(sections, options),
    junit: async () => (await import("./eval/ci.ts")).reportJunit(sections),
    markdown: async () => (await import("./eval/markdown.ts")).reportMarkdown(sections),
    html: async () => (await import("./eval/html.ts")).reportHtml(sections),
    github: async () => (await import("./eval/ci.ts")).reportGithub(sections, options),
  });
}

export function renderComparison(
  comparison: Comparison,
  format: Exclude<EvalFormat, "github">,
  options: EvalRenderOptions = {},
): Promise<string> {
  const { failuresOnly } = options;
  const cases = comparison.cases
    .filter(({ results }) => !failuresOnly || results.some((result) => result?.status !== "pass"));
  const shown = { ...comparison, cases };
  return inFormat(format, {
    text: async () => (await import("./eval/text.ts")).comparisonText(shown, terminalOf(options)),
    json: () => json(shown),
    junit: async () => (await import("./eval/ci.ts")).comparisonJunit(shown),
    markdown: async () => (await import("./eval/markdown.ts")).comparisonMarkdown(shown),
    html: async () => (await import("./eval/html.ts")).comparisonHtml(shown),
  });
}

export function renderDryRun(
  dryRun: DryRun,
  format: "text" | "json",
  options: EvalRenderOptions & { since?: Since } = {},
): Promise<string> {
  const { since, failuresOnly } = options;
  const cases = dryRun.cases.filter(({ vacuous }) => vacuous || !failuresOnly);
  return inFormat(format, {
    text: async () =>
      (await import("./eval/text.ts")).dryRunText(dryRun, cases, terminalOf(options).style, since),
    json: () => json({ ...dryRun, since: since ?? null, cases }),
  });
}

/** Renders what `runEval` gave, whichever kind of result that is. */
export function renderEval(
  { dryRun, since, comparison, reports, runs }: EvalResult,
  format: EvalFormat,
  options: EvalRenderOptions = {},
): Promise<string> {
  if (dryRun) return renderDryRun(dryRun, format as "text", { ...options, since });
  if (comparison) return renderComparison(comparison, format as "text", options);
  return renderReport(reports, format, { ...options, runs });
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
