import type { Rule } from "../../src/validate/rule.ts";
import { explainRule, GROUPS, RULES } from "../../src/validate/rules/all.ts";
import { page, table } from "./markdown.ts";

/** The text of docs/rules.md. */
export function renderRuleReference(): string {
  const rows = RULES.map((
    { id, severity, fix, summary },
  ) => [`[${id}](#${id})`, severity, fix ? "yes" : "", summary]);
  const entryOf = (rule: Rule): string => `### ${rule.id}\n\n${explainRule(rule)}`;
  return page(
    "Validation rules",
    "`agent validate --explain RULE` prints one entry. [Validation](validation.md) explains the severities and how to change them.",
    table(["Rule", "Severity", "`--fix`", "Finds"], rows),
    ...GROUPS.flatMap(({ title, rules }) => [`## ${title}`, ...rules.map(entryOf)]),
  );
}
