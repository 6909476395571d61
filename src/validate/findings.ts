import type { Grading } from "./grading.ts";
import { locator } from "./positions.ts";
import type { Finding, Problem } from "./rule.ts";
import { redact } from "./rules/credentials.ts";

/** Messages quote the skill's own text, which can be any length. */
const MOST_MESSAGE_LENGTH = 600;

function fit(text: string): string {
  const safe = redact(text).replace(/[\r\n]+/g, " ");
  return safe.length > MOST_MESSAGE_LENGTH ? `${safe.slice(0, MOST_MESSAGE_LENGTH).toWellFormed()}…` : safe;
}

/** Gathers problems as findings: placed, graded by the project, and with credentials masked. */
export class Findings {
  readonly list: Finding[] = [];

  constructor(private readonly grading: Grading) {}

  /** Offsets count into `text`, the content of `file`. */
  add(problems: Iterable<Problem>, file = "", text = ""): void {
    let locate: ReturnType<typeof locator> | undefined;
    for (const { rule, at, message, hint, edits } of problems) {
      const place = typeof at === "number" ? { file, ...(locate ??= locator(text))(at) } : at;
      const severity = this.grading.levelOf(rule, place.file);
      if (severity === "off" || this.grading.ignores(place.file)) continue;
      const fixable = edits !== undefined;
      this.list.push({ rule: rule.id, severity, ...place, message: fit(message), hint: fit(hint), fixable });
    }
  }
}
