import { posix } from "node:path";
import { plain } from "../../support/terminal_text.ts";
import type { Finding } from "../../validate/rule.ts";
import { escapeXml } from "../xml.ts";
import { remarksOn } from "./remarks.ts";
import type { Report } from "./report.ts";

const escape = (text: string): string => escapeXml(plain(text));

function describe(findings: Finding[]): string {
  return escape(
    findings.map(({ file, line, column, severity, message, hint, rule }) =>
      `${file}:${line}:${column}: ${severity}: ${message} ${hint} [${rule}]`
    ).join("\n"),
  );
}

/** A test case for each skill, with its datasets, and one for each other file. It fails when the run would. */
export function junitReport(report: Report): string {
  const { skillFiles, datasets, findings, fails } = report;
  const remarks = [...report.warnings, ...remarksOn(report)].join("\n");
  const skills = new Set(skillFiles.map((file) => posix.dirname(file)));
  const caseOf = (file: string): string => {
    for (let path = file; path !== posix.dirname(path); path = posix.dirname(path)) {
      if (skills.has(posix.dirname(path))) return posix.dirname(path);
    }
    return file;
  };
  const byCase = Map.groupBy(findings, ({ file }) => caseOf(file));
  let failures = 0;
  const cases = [...new Set([...skills, ...datasets.map(caseOf), ...byCase.keys()])].map((name) => {
    const { failing, other } = Object.groupBy(
      byCase.get(name) ?? [],
      (finding) => fails(finding) ? "failing" : "other",
    );
    if (failing) failures++;
    return [
      `    <testcase classname="agent validate" name="${escape(name)}">`,
      failing &&
      `<failure type="${failing[0]!.rule}" message="${escape(failing[0]!.message)}">${
        describe(failing)
      }</failure>`,
      other && `<system-out>${describe(other)}</system-out>`,
      "</testcase>",
    ].join("");
  });
  const totals = `name="agent validate" tests="${cases.length}" failures="${failures}" errors="0"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases,
    ...remarks ? [`    <system-out>${escape(remarks)}</system-out>`] : [],
    "  </testsuite>",
    "</testsuites>",
  ].join("\n");
}
