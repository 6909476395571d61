/** A validation as a SARIF 2.1.0 log, which code scanning services read. */
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../../deno.json" with { type: "json" };
import type { Position } from "../../validate/positions.ts";
import { explainRule, RULES } from "../../validate/rules/all.ts";
import { remarksOn } from "./remarks.ts";
import type { Report } from "./report.ts";

function uriOf(file: string): string {
  return isAbsolute(file)
    ? pathToFileURL(file).href
    : file.toWellFormed().split("/").map(encodeURIComponent).join("/");
}

function regionOf(start: Position, end: Position): Record<string, number> {
  return { startLine: start.line, startColumn: start.column, endLine: end.line, endColumn: end.column };
}

export function sarifLog(report: Report): unknown {
  const rules = RULES.map((rule) => ({
    id: rule.id,
    shortDescription: { text: rule.summary },
    fullDescription: { text: rule.explanation },
    help: { text: explainRule(rule), markdown: explainRule(rule) },
    defaultConfiguration: { level: rule.severity },
  }));
  const results = report.findings.map((
    { rule, severity, file, line, column, end, message, hint, edits },
  ) => ({
    ruleId: rule,
    ruleIndex: RULES.findIndex(({ id }) => id === rule),
    level: severity,
    message: { text: `${message} ${hint}` },
    locations: [{
      physicalLocation: {
        artifactLocation: { uri: uriOf(file) },
        region: regionOf({ line, column }, end),
      },
    }],
    fixes: edits.length === 0 ? undefined : [{
      description: { text: hint },
      artifactChanges: [{
        artifactLocation: { uri: uriOf(file) },
        replacements: edits.map(({ start, end, text }) => ({
          deletedRegion: regionOf(start, end),
          insertedContent: { text },
        })),
      }],
    }],
  }));
  const toolExecutionNotifications = [
    ...report.warnings.map((text) => ({ level: "warning", message: { text } })),
    ...remarksOn(report).map((text) => ({ level: "note", message: { text } })),
  ];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{
      tool: { driver: { name: "agent", version: manifest.version, rules } },
      columnKind: "unicodeCodePoints",
      invocations: toolExecutionNotifications.length === 0
        ? undefined
        : [{ executionSuccessful: true, toolExecutionNotifications }],
      results,
    }],
  };
}
