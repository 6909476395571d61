import { basename } from "node:path";
import { asArchived } from "../skill/archive.ts";
import { redact } from "../support/masker.ts";
import { locator } from "./positions.ts";
import type { Finding, Problem, RuleGroup } from "./rule.ts";
import { audit } from "./rules/audit.ts";

/** Messages quote the skill's own text, which can be any length. */
const MOST_MESSAGE_LENGTH = 600;
/** For one rule in one file. More are kept than shown, or a baseline would hide a new one behind a hundred old. */
const MOST_SHOWN = 100;
export const MOST_KEPT = 5000;
const UNLISTED = " Any more of these in this file are not listed.";

/** A problem that takes two skills. */
export interface Collision extends Problem {
  /** The SKILL.md of the other one. */
  rival: string;
}

/** A finding with what only a baseline or a comparison needs. */
export interface FullFinding extends Finding, Partial<Pick<Collision, "rival" | "about">> {
  /** Any further findings of its rule in its file were dropped. */
  isLastListed?: boolean;
}

export const isOf = (group: RuleGroup, rule: string): boolean => group.rules.some(({ id }) => id === rule);

/** A page that teaches security has example after example. SKILL.md and code are too likely to be acted on. */
const isInLesson = ({ rule, file }: Finding): boolean =>
  isOf(audit, rule) && /\.(md|mdx|markdown)$/i.test(file) && basename(file).toLowerCase() !== "skill.md";

/** The findings as they are shown. */
export function abridged(findings: FullFinding[]): Finding[] {
  const hints = new Map<FullFinding, string>();
  for (const alike of Map.groupBy(findings, ({ rule, file }) => rule + file).values()) {
    const [first, ...others] = alike as [FullFinding, ...FullFinding[]];
    if (others.length > 0 && isInLesson(first)) {
      const lines = others.slice(0, MOST_SHOWN).map(({ line }) => line).join(", ");
      const more = others.length > MOST_SHOWN ? ", and more" : "";
      hints.set(first, `${first.hint} Read ${others.length > 1 ? "lines" : "line"} ${lines}${more} too.`);
      continue;
    }
    alike.slice(0, MOST_SHOWN).forEach((finding, at) =>
      hints.set(finding, finding.hint + (at + 1 === MOST_SHOWN || finding.isLastListed ? UNLISTED : ""))
    );
  }
  return findings.flatMap((finding) => {
    const { rival: _rival, about: _about, isLastListed: _isLast, ...shown } = finding;
    return hints.has(finding) ? { ...shown, hint: hints.get(finding)! } : [];
  });
}

function fit(text: string): string {
  const safe = redact(asArchived(text)).replace(/[\r\n]+/g, " ");
  return safe.length > MOST_MESSAGE_LENGTH ? `${safe.slice(0, MOST_MESSAGE_LENGTH).toWellFormed()}…` : safe;
}

function endOfLine(text: string, offset: number): number {
  const rest = /[^\r\n]*/y;
  rest.lastIndex = offset;
  return rest.test(text) ? rest.lastIndex : offset;
}

/** Adds problems to `findings` as plain data, with credentials masked. Offsets count into `text`, which is `file`'s. */
export function addFindings(
  findings: FullFinding[],
  problems: Iterable<Problem & Partial<Collision>>,
  file = "",
  text = "",
): void {
  const locate = locator(text);
  const counts = new Map<string, number>();
  for (const { rule, at, end, message, hint, edits, rival, about } of problems) {
    const key = typeof at === "number" ? rule.id : rule.id + at.file;
    const count = (counts.get(key) ?? 0) + 1;
    if (count > MOST_KEPT) continue;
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
      hint: fit(hint),
      fixable: edits !== undefined,
      edits: shown.map((edit) => ({ start: locate(edit.start), end: locate(edit.end), text: edit.text })),
      ...rival && { rival },
      ...about && { about },
      ...count === MOST_KEPT && { isLastListed: true },
    });
  }
}
