import { locator } from "./positions.ts";
import type { Finding, Problem } from "./rule.ts";
import { redact } from "./rules/credentials.ts";

/** Messages quote the skill's own text, which can be any length. */
const MOST_MESSAGE_LENGTH = 600;

function fit(text: string): string {
  const safe = redact(text).replace(/[\r\n]+/g, " ");
  return safe.length > MOST_MESSAGE_LENGTH ? `${safe.slice(0, MOST_MESSAGE_LENGTH).toWellFormed()}…` : safe;
}

/** Adds problems to `findings` as plain data, with credentials masked. Offsets count into `text`, which is `file`'s. */
export function addFindings(findings: Finding[], problems: Iterable<Problem>, file = "", text = ""): void {
  let locate: ReturnType<typeof locator> | undefined;
  for (const { rule, at, message, hint, edits } of problems) {
    const place = typeof at === "number" ? { file, ...(locate ??= locator(text))(at) } : at;
    findings.push({
      rule: rule.id,
      severity: rule.severity,
      file: place.file,
      line: place.line,
      column: place.column,
      message: fit(message),
      hint: fit(hint),
      fixable: edits !== undefined,
    });
  }
}
