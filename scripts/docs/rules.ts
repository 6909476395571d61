import type { Rule } from "../../src/validate/rule.ts";
import { explainRule, GROUPS, RULES } from "../../src/validate/rules/all.ts";

/** The text of docs/rules.md. */
export function renderRuleReference(): string {
  const rowOf = ({ id, severity, fix, summary }: Rule): string =>
    `| [${id}](#${id}) | ${severity} | ${fix ? "yes" : ""} | ${summary} |`;
  const entryOf = (rule: Rule): string => `### ${rule.id}\n\n${explainRule(rule)}`;
  return [
    "# Validation rules",
    "Generated from the code by `deno task docs`. `agent validate --explain RULE` prints one entry. " +
    "[Validation](validation.md) explains the severities and how to change them.",
    ["| Rule | Severity | `--fix` | Finds |", "|---|---|---|---|", ...RULES.map(rowOf)].join("\n"),
    ...GROUPS.flatMap(({ title, rules }) => [`## ${title}`, ...rules.map(entryOf)]),
  ].join("\n\n") + "\n";
}
