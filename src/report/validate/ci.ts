/** A validation for a CI server: as JUnit XML, as GitHub's annotations, and as Markdown for a job summary. */
import { posix } from "node:path";
import { createStyle, plain } from "../../support/terminal_text.ts";
import { type Finding, LEVELS } from "../../validate/rule.ts";
import { annotation, escapeMarkdown as escape, logLine, markdownPage, markdownTable } from "../github.ts";
import { junitXml, type TestCase } from "../junit.ts";
import { auditText } from "./audit.ts";
import { remarksOn } from "./remarks.ts";
import { countsByRule, type Report, summaryLine } from "./report.ts";

const TITLE = "agent validate";
const ANNOTATION_LEVELS = { error: "error", warning: "warning", note: "notice" } as const;
/** These keep a page under the size at which GitHub drops it. */
const MOST_FINDINGS = 100;
const MOST_AUDIT_CHARACTERS = 100_000;

export function validationGithub(report: Report): string {
  const lines = [
    ...report.findings.map(({ rule, severity, file, line, column, message, hint }) =>
      annotation(ANNOTATION_LEVELS[severity], { file, line, col: column, title: rule }, `${message}\n${hint}`)
    ),
    ...report.warnings.map((text) => annotation("warning", { title: TITLE }, text)),
    ...[summaryLine(report), ...remarksOn(report)].map(logLine),
  ];
  return `${lines.join("\n")}\n`;
}

function describe(findings: Finding[]): string {
  return findings.map(({ file, line, column, severity, message, hint, rule }) =>
    `${file}:${line}:${column}: ${severity}: ${message} ${hint} [${rule}]`
  ).join("\n");
}

/** A test case for each skill, with its datasets, and one for each other file. It fails when the run would. */
export function validationJunit(report: Report): string {
  const { skillFiles, datasets, findings, fails } = report;
  const skills = new Set(skillFiles.map((file) => posix.dirname(file)));
  const ownerOf = (file: string): string => {
    for (let path = file; path !== posix.dirname(path); path = posix.dirname(path)) {
      if (skills.has(posix.dirname(path))) return posix.dirname(path);
    }
    return file;
  };
  const byOwner = Map.groupBy(findings, ({ file }) => ownerOf(file));
  const cases = [...new Set([...skills, ...datasets.map(ownerOf), ...byOwner.keys()])].map(
    (name): TestCase => {
      const own = byOwner.get(name) ?? [];
      const failing = own.filter(fails);
      return {
        classname: TITLE,
        name,
        status: failing.length > 0 ? "fail" : "pass",
        type: failing[0]?.rule,
        message: failing[0]?.message,
        details: describe(failing),
        output: describe(own.filter((finding) => !fails(finding))),
      };
    },
  );
  return junitXml(TITLE, [{
    name: TITLE,
    cases,
    output: [...report.warnings, ...remarksOn(report)].join("\n"),
  }]);
}

/** The audit is indented, which makes it a code block whatever it holds. */
function auditBlocks({ abilities = [] }: Report, width: number): string[] {
  if (abilities.length === 0) return [];
  const text = plain(auditText(abilities, { style: createStyle(false), width })).trimEnd();
  const shown = text.slice(0, MOST_AUDIT_CHARACTERS).toWellFormed().replace(/^/gm, "    ");
  const rest = text.length > MOST_AUDIT_CHARACTERS ? ["Run `agent validate --audit` for the rest."] : [];
  return ["### What the skills can do", shown, ...rest];
}

/** The most severe findings come first, so that the limit never hides what fails the run. */
export function validationMarkdown(report: Report, width: number): string {
  const findings = (report.byRuleOnly ? [] : report.findings)
    .toSorted((a, b) => LEVELS.indexOf(b.severity) - LEVELS.indexOf(a.severity));
  const more = findings.length - MOST_FINDINGS;
  const ruleRows = countsByRule(report).map((
    row,
  ) => [`\`${row.rule}\``, row.severity, row.findings, row.files]);
  const findingRows = findings.slice(0, MOST_FINDINGS).map(
    ({ severity, file, line, rule, message, hint }) => {
      return [severity, `${escape(file)}:${line}`, `\`${rule}\``, `${escape(message)} ${escape(hint)}`];
    },
  );
  return markdownPage([
    `## Validation ${report.passed ? "passed" : "failed"}`,
    summaryLine(report),
    ...report.warnings.map((text) => `> **Warning:** ${escape(text)}`),
    ...remarksOn(report).map(escape),
    ...markdownTable(["Rule", "Severity", "Findings", "Files"], ruleRows),
    ...markdownTable(["Severity", "Place", "Rule", "Finding"], findingRows),
    ...more > 0 ? [`And ${more} more. Run \`agent validate\` to see them all.`] : [],
    ...auditBlocks(report, width),
  ]);
}
