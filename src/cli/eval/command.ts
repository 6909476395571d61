import { extname } from "node:path";
import type { RunConfig } from "../../eval/run/config.ts";
import { type EvalResult, runEval } from "../../eval/run/run.ts";
import { areSideBySide } from "../../eval/run/variants.ts";
import { NO_MODEL } from "../../report/eval/run_wording.ts";
import { type EvalFormat, renderEval } from "../../report/render.ts";
import { InputError } from "../../support/errors.ts";
import { writeAtomically } from "../../support/files.ts";
import { plain } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { OutputClosed, remark, textOptions, warn, write } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { explainExitCode } from "./exit_code.ts";
import { type EvalFlags, runConfigOf } from "./flags.ts";
import { showProgress } from "./progress.ts";
import { commandsFor } from "./rerun.ts";

const FORMAT_OF_EXTENSION: Record<string, EvalFormat> = {
  ".json": "json",
  ".xml": "junit",
  ".md": "markdown",
  ".html": "html",
};

interface ReportFlags extends Pick<EvalFlags, "output" | "allowStale" | "failOnSkip"> {
  format?: EvalFormat;
  failures?: boolean;
  verbose?: boolean;
}

export async function evalCommand(flags: EvalFlags & ReportFlags): Promise<number> {
  const config = runConfigOf(flags);
  // Merging and comparing leave nothing to clean up, so Ctrl-C may end them at once.
  using interrupt = config.merge || config.compare ? undefined : watchInterrupt();
  checkFormats(flags, config);
  using progress = showProgress();
  try {
    const settings = loadSettings({ ...flags, model: undefined });
    const followed = { ...config, ...progress, signal: interrupt?.signal, commandsFor: commandsFor(flags) };
    const result = await runEval(followed, settings, (result) => printReport(result, flags));
    return explainExitCode(result, config.minPassRate);
  } catch (error) {
    if (interrupt?.signal.aborted) return EXIT.interrupted;
    throw error;
  }
}

function formatOf(file: string, format?: EvalFormat): EvalFormat {
  return format ?? FORMAT_OF_EXTENSION[extname(file).toLowerCase()] ?? "text";
}

/** Finds a format that cannot be written before the run, rather than after it has been paid for. */
function checkFormats({ output = [], format }: ReportFlags, config: RunConfig): void {
  const formats = [format ?? "text", ...output.map((file) => formatOf(file, format))];
  if (config.dryRun && formats.some((name) => name !== "text" && name !== "json")) {
    throw new InputError("--dry-run reports as text or json.");
  }
  if (format === "github" && (config.compare || !areSideBySide(config.variants!))) {
    throw new InputError("A comparison has no annotations. Use --format markdown for a job's summary.");
  }
}

/** With `--output`, the terminal still gets the text report. It comes first, in case a file cannot be written. */
async function printReport(result: EvalResult, flags: ReportFlags): Promise<void> {
  const { output = [], format, failures: failuresOnly, verbose, allowStale, failOnSkip } = flags;
  const options = { ...textOptions(), failuresOnly, verbose, allowStale, failOnSkip };
  const printed = output.length > 0 ? "text" : format ?? "text";
  // The text report says so itself.
  if (printed !== "text" && result.reports.some(({ model, cases }) => model === null && cases.length > 0)) {
    warn(NO_MODEL);
  }
  try {
    write(await renderEval(result, printed, options));
  } catch (error) {
    // `agent eval | head` must not turn a failure into a pass.
    if (!(error instanceof OutputClosed)) throw error;
  }
  for (const file of output) {
    writeAtomically(file, await renderEval(result, formatOf(file, format), { ...options, color: false }));
  }
  if (output.length > 0) remark(plain(`Wrote ${output.join(", ")}`));
}
