import { locator } from "./positions.ts";
import type { Finding, Problem } from "./rule.ts";
import { redact } from "./rules/credentials.ts";

/** Messages quote the skill's own text, which can be any length. */
const MOST_MESSAGE_LENGTH = 600;
const MOST_PER_RULE_AND_FILE = 100;

function fit(text: string): string {
  const safe = redact(text).replace(/[\r\n]+/g, " ");
  return safe.length > MOST_MESSAGE_LENGTH ? `${safe.slice(0, MOST_MESSAGE_LENGTH).toWellFormed()}…` : safe;
}

function endOfLine(text: string, offset: number): number {
  const rest = /[^\r\n]*/y;
  rest.lastIndex = offset;
  return rest.test(text) ? rest.lastIndex : offset;
}

/** Adds problems to `findings` as plain data, with credentials masked. Offsets count into `text`, which is `file`'s. */
export function addFindings(findings: Finding[], problems: Iterable<Problem>, file = "", text = ""): void {
  const locate = locator(text);
  const counts = new Map<string, number>();
  for (const { rule, at, end, message, hint, edits } of problems) {
    const key = typeof at === "number" ? rule.id : rule.id + at.file;
    const count = (counts.get(key) ?? 0) + 1;
    if (count > MOST_PER_RULE_AND_FILE) continue;
    counts.set(key, count);
    const place = typeof at === "number"
      ? { file, ...locate(at), end: locate(end ?? endOfLine(text, at)) }
      : at;
    const { line, column } = place;
    const shown = edits?.every((edit) => redact(edit.text) === edit.text) ? edits : [];
    findings.push({
      rule: rule.id,
      severity: rule.severity,
      file: place.file,
      line,
      column,
      end: place.end ?? { line, column },
      message: fit(message),
      hint: fit(hint) +
        (count === MOST_PER_RULE_AND_FILE ? " Any more of these in this file are not listed." : ""),
      fixable: edits !== undefined,
      edits: shown.map((edit) => ({ start: locate(edit.start), end: locate(edit.end), text: edit.text })),
    });
  }
}
