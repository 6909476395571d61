import { annotation } from "../github.ts";
import { remarksOn } from "./remarks.ts";
import { type Report, summaryLine } from "./report.ts";

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

export function githubReport(report: Report): string {
  const annotations = report.findings.map(({ rule, severity, file, line, column, message, hint }) =>
    annotation(COMMANDS[severity], { file, line, col: column, title: rule }, `${message}\n${hint}`)
  );
  const warnings = report.warnings.map((text) => annotation("warning", { title: "agent validate" }, text));
  // The runner also obeys an older form of command, anywhere in a line.
  const remarks = remarksOn(report).map((line) => line.replaceAll("##[", "## ["));
  return [...annotations, ...warnings, summaryLine(report), ...remarks].join("\n");
}
