import { plain } from "../../output.ts";
import { remarksOn } from "./remarks.ts";
import { type Report, summaryLine } from "./report.ts";

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

/** Unescaped, a line break in a skill's text would start a workflow command of its own. */
const escapeData = (text: string): string => plain(text).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => escapeData(text).replace(/[:,]/g, encodeURIComponent);

export function githubReport(report: Report): string {
  const annotations = report.findings.map(({ rule, severity, file, line, column, message, hint }) =>
    `::${COMMANDS[severity]} file=${escapeProperty(file)},line=${line},col=${column},title=${rule}::` +
    escapeData(`${message}\n${hint}`)
  );
  const warnings = report.warnings.map((text) => `::warning::${escapeData(text)}`);
  // The runner also obeys an older form of command, anywhere in a line.
  const remarks = remarksOn(report).map((line) => line.replaceAll("##[", "## ["));
  return [...annotations, ...warnings, summaryLine(report), ...remarks].join("\n");
}
