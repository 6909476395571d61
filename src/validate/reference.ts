import type { Rule } from "./rule.ts";
import { GROUPS, RULES } from "./rules/all.ts";

/** One rule's entry, in Markdown that also reads well as plain text. */
export function explainRule({ summary, explanation, fix }: Rule): string {
  return [summary, explanation, ...fix ? [`With \`--fix\`: ${fix}`] : []].join("\n\n");
}

/** The text of docs/rules.md. */
export function renderRuleReference(): string {
  return [
    "# Validation rules",
    "Generated from the code by `deno task docs`. `agent validate --explain RULE` prints one entry. " +
    "[Validation](validation.md) explains the severities and how to change them.",
    [
      "| Rule | Severity | `--fix` | Finds |",
      "|---|---|---|---|",
      ...RULES.map(({ id, severity, fix, summary }) =>
        `| [${id}](#${id}) | ${severity} | ${fix ? "yes" : ""} | ${summary} |`
      ),
    ].join("\n"),
    ...GROUPS.flatMap(({ title, rules }) => [
      `## ${title}`,
      ...rules.map((rule) => `### ${rule.id}\n\n${explainRule(rule)}`),
    ]),
  ].join("\n\n") + "\n";
}
