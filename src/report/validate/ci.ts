/** A validation for a CI server: as GitHub's annotations, JUnit XML, Markdown for a job summary, or a SARIF log. */
import { isAbsolute, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { VERSION } from "../../project/bundled.ts";
import { upwardsFrom } from "../../support/paths.ts";
import { createStyle, plain } from "../../support/terminal_text.ts";
import type { Position } from "../../validate/positions.ts";
import { failsRun, type Finding, LEVELS } from "../../validate/rule.ts";
import { explainRule, RULES } from "../../validate/rules/all.ts";
import {
  annotation,
  escapeMarkdown as escape,
  logLine,
  markdownPage,
  markdownTable,
  stepLog,
} from "../github.ts";
import { junitXml, type TestCase } from "../junit.ts";
import { auditText } from "./audit.ts";
import { countsByRule, remarksOn, type Shown, summaryLine } from "./shown.ts";

const TITLE = "agent validate";
const ANNOTATION_LEVELS = { error: "error", warning: "warning", note: "notice" } as const;
/** These keep a page under the size at which GitHub drops it. */
const MOST_FINDINGS = 100;
const MOST_AUDIT_CHARACTERS = 100_000;

export function validationGithub(shown: Shown): string {
  const findings = shown.findings.map(({ rule, severity, file, line, column: col, message, hint }) =>
    annotation(ANNOTATION_LEVELS[severity], { file, line, col, title: rule }, `${message}\n${hint}`)
  );
  const warnings = shown.warnings.map((text) => annotation("warning", { title: TITLE }, text));
  return stepLog(TITLE, [
    ...warnings,
    ...findings,
    ...[summaryLine(shown), ...remarksOn(shown)].map(logLine),
  ]);
}

function describe(findings: Finding[]): string {
  return findings.map(({ file, line, column, severity, message, hint, rule }) =>
    `${file}:${line}:${column}: ${severity}: ${message} ${hint} [${rule}]`
  ).join("\n");
}

/** A test case for each skill, with its datasets, and one for each other file. It fails when the run would. */
export function validationJunit(shown: Shown): string {
  const { skillFiles, datasets, findings, strict } = shown;
  const fails = (finding: Finding): boolean => failsRun(finding, strict);
  const skills = new Set(skillFiles.map((file) => posix.dirname(file)));
  const ownerOf = (file: string): string =>
    upwardsFrom(posix.dirname(file)).find((folder) => skills.has(folder)) ?? file;
  const byOwner = Map.groupBy(findings, ({ file }) => ownerOf(file));
  const names = new Set([...skills, ...datasets.map(ownerOf), ...byOwner.keys()]);
  const cases = [...names].map((name): TestCase => {
    const own = byOwner.get(name) ?? [];
    const failing = own.filter(fails);
    const [details, output] = [describe(failing), describe(own.filter((finding) => !fails(finding)))];
    const { rule: type, message } = failing[0] ?? {};
    return { classname: TITLE, name, status: failing[0] ? "fail" : "pass", type, message, details, output };
  });
  // If settings hid an audit finding, the run fails with no finding to show, so a failing test is added.
  const message = shown.warnings.join(" ");
  if (message) cases.push({ classname: TITLE, name: "audit", status: "fail", message });
  return junitXml(TITLE, [{ name: TITLE, cases, output: remarksOn(shown).join("\n") }]);
}

/** The audit is indented, which makes it a code block whatever it holds. */
function auditBlocks({ abilities = [] }: Shown, width: number): string[] {
  if (abilities.length === 0) return [];
  const text = plain(auditText(abilities, { style: createStyle(false), width })).trimEnd();
  const indented = text.slice(0, MOST_AUDIT_CHARACTERS).toWellFormed().replace(/^/gm, "    ");
  const rest = text.length > MOST_AUDIT_CHARACTERS ? ["Run `agent validate --audit` for the rest."] : [];
  return ["### What the skills can do", indented, ...rest];
}

/** The most severe findings come first, so that the limit never hides what fails the run. */
export function validationMarkdown(shown: Shown, width: number): string {
  const findings = (shown.summary ? [] : shown.findings)
    .toSorted((a, b) => LEVELS.indexOf(b.severity) - LEVELS.indexOf(a.severity));
  const more = findings.length - MOST_FINDINGS;
  const rules = countsByRule(shown).map((row) => [`\`${row.rule}\``, row.severity, row.findings, row.files]);
  const rows = findings.slice(0, MOST_FINDINGS).map(({ severity, file, line, rule, message, hint }) => {
    return [severity, `${escape(file)}:${line}`, `\`${rule}\``, `${escape(message)} ${escape(hint)}`];
  });
  return markdownPage([
    `## Validation ${shown.passed ? "passed" : "failed"}`,
    summaryLine(shown),
    ...shown.warnings.map((text) => `> **Warning:** ${escape(text)}`),
    ...remarksOn(shown).map(escape),
    ...markdownTable(["Rule", "Severity", "Findings", "Files"], rules),
    ...markdownTable(["Severity", "Place", "Rule", "Finding"], rows),
    ...more > 0 ? [`And ${more} more. Run \`agent validate\` to see them all.`] : [],
    ...auditBlocks(shown, width),
  ]);
}

function uriOf(file: string): string {
  if (isAbsolute(file)) return pathToFileURL(file).href;
  return file.toWellFormed().split("/").map(encodeURIComponent).join("/");
}

function regionOf(start: Position, end: Position): Record<string, number> {
  return { startLine: start.line, startColumn: start.column, endLine: end.line, endColumn: end.column };
}

function sarifResult({ rule, severity, file, line, column, end, message, hint, edits }: Finding): unknown {
  const artifactLocation = { uri: uriOf(file) };
  const replacements = edits.map(({ start, end, text }) => (
    { deletedRegion: regionOf(start, end), insertedContent: { text } }
  ));
  const fix = { description: { text: hint }, artifactChanges: [{ artifactLocation, replacements }] };
  return {
    ruleId: rule,
    ruleIndex: RULES.findIndex(({ id }) => id === rule),
    level: severity,
    message: { text: `${message} ${hint}` },
    locations: [{ physicalLocation: { artifactLocation, region: regionOf({ line, column }, end) } }],
    fixes: edits.length > 0 ? [fix] : undefined,
  };
}

export function sarifLog(shown: Shown): unknown {
  const rules = RULES.map((rule) => ({
    id: rule.id,
    shortDescription: { text: rule.summary },
    fullDescription: { text: rule.explanation },
    help: { text: explainRule(rule), markdown: explainRule(rule) },
    defaultConfiguration: { level: rule.severity },
  }));
  const notices = (level: string, texts: string[]) => texts.map((text) => ({ level, message: { text } }));
  const notifications = [...notices("warning", shown.warnings), ...notices("note", remarksOn(shown))];
  const invocation = { executionSuccessful: true, toolExecutionNotifications: notifications };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{
      tool: { driver: { name: "agent", version: VERSION, rules } },
      columnKind: "unicodeCodePoints",
      invocations: notifications.length > 0 ? [invocation] : undefined,
      results: shown.findings.map(sarifResult),
    }],
  };
}
