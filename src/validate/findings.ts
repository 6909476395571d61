/** Turns the problems that checks report into findings, and shortens long lists of them. */
import { basename } from "node:path";
import { redact } from "../support/masker.ts";
import { endOfLine, locator } from "./positions.ts";
import { type Finding, type Identity, isInGroup, type Problem } from "./rule.ts";
import { audit } from "./rules/audit.ts";

/** Messages quote the skill's own text, which can be any length. */
const MAX_MESSAGE_LENGTH = 600;
/**
 * These limits apply per rule and file. More findings are kept than shown, because otherwise a hundred findings
 * that a baseline accepts would hide a new one.
 */
const MAX_SHOWN = 100;
export const MAX_KEPT = 5000;
const UNLISTED = " Any more of these in this file are not listed.";

export interface FullFinding extends Finding, Identity {
  /** Any further findings of its rule in its file were dropped. */
  isLastListed?: boolean;
}

function safeToShow(text: string): string {
  const safe = redact(text).replace(/[\r\n]+/g, " ");
  return safe.length > MAX_MESSAGE_LENGTH ? `${safe.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}…` : safe;
}

/** Adds `problems` to `findings`. Their offsets refer to `text`, which is the content of `file`. */
export function addFindings(
  findings: FullFinding[],
  problems: Iterable<Problem>,
  file = "",
  text = "",
): void {
  const locate = locator(text);
  const counts = new Map<string, number>();
  for (const { rule, at, end, message, hint, edits, subject, ...identity } of problems) {
    const key = typeof at === "number" ? rule.id : rule.id + at.file;
    const count = (counts.get(key) ?? 0) + 1;
    if (count > MAX_KEPT) continue;
    counts.set(key, count);
    const place = typeof at === "number"
      ? { file, ...locate(at), end: locate(end ?? endOfLine(text, at)) }
      : at;
    const safeEdits = edits?.every((edit) => redact(edit.text) === edit.text) ? edits : [];
    findings.push({
      ...identity,
      ...place,
      rule: rule.id,
      severity: rule.severity,
      end: place.end ?? { line: place.line, column: place.column },
      message: safeToShow(message),
      hint: safeToShow(hint),
      fixable: edits !== undefined,
      edits: safeEdits.map((edit) => ({ start: locate(edit.start), end: locate(edit.end), text: edit.text })),
      subject: subject && safeToShow(subject),
      isLastListed: count === MAX_KEPT,
    });
  }
}

/**
 * A page that teaches security has many risky examples, so its audit findings are merged into one per rule.
 * Those in SKILL.md and in code are not, because they are more likely to be acted on.
 */
const isFolded = ({ rule, file }: Finding): boolean =>
  isInGroup(audit, rule) && /\.(md|mdx|markdown)$/i.test(file) && basename(file).toLowerCase() !== "skill.md";

/** The findings as a report lists them. A hint says so where others of the same rule and file were left out. */
export function shownFindings(findings: FullFinding[]): Finding[] {
  const hints = new Map<FullFinding, string>();
  for (const alike of Map.groupBy(findings, ({ rule, file }) => rule + file).values()) {
    const [first, ...others] = alike as [FullFinding, ...FullFinding[]];
    if (others.length > 0 && isFolded(first)) {
      const lines = others.slice(0, MAX_SHOWN).map(({ line }) => line).join(", ");
      const more = others.length > MAX_SHOWN ? ", and more" : "";
      hints.set(first, `${first.hint} Read ${others.length > 1 ? "lines" : "line"} ${lines}${more} too.`);
      continue;
    }
    alike.slice(0, MAX_SHOWN).forEach((finding, at) =>
      hints.set(finding, finding.hint + (at + 1 === MAX_SHOWN || finding.isLastListed ? UNLISTED : ""))
    );
  }
  return findings.filter((finding) => hints.has(finding)).map((finding) => {
    const { rule, severity, file, line, column, end, message, fixable, edits } = finding;
    return { rule, severity, file, line, column, end, message, hint: hints.get(finding)!, fixable, edits };
  });
}
