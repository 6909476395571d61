/** Finds the terms of a skill that a right answer cannot put in its own words, so that a check can be exact. */
import { contains } from "../../eval/evaluators/text.ts";
import { listSkillFiles } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { matchesInCode } from "../../validate/markdown.ts";
import { endOfLine, startOfLine } from "../../validate/positions.ts";

/** Any answer may contain a short term by chance. Braces mark a gap to fill, and some providers refuse escapes in a schema. */
const USABLE = /^(?=.*\p{L})[^"\\\t{]{3,60}$/u;
/** A command without its arguments, an option or annotation, or a name of several parts. */
const IN_CODE = /^[a-z][\w-]* -{0,2}[A-Za-z][\w-]*(?=\s|$)|(--|@)\w[\w-]*|[\p{L}\d]+([._-]+[\p{L}\d]+)+/gu;
const PROMPT_OR_COMMENT = /^\s*\$ |(^|\s)(#|\/\/) .*/g;
const FENCE_LABEL = /(?<=^[ \t]*(```|~~~))[\w -]+$/gm;
const QUOTATION = /["“„«「]([^"“”«»「」\r\n]+)["”“»」]/g;
/** A quotation is exact only up to a gap for the reader to fill, or to markup. */
const GAP = /[<[{…`]|\.\.\.|\/>/;

export const has = (text: string, term: string): boolean => contains(text, term, false, "prose");

/** Maps each term that `text` gives as code or in quotes to a line that gives it. */
export function termsIn(text: string, skill: Skill): Map<string, string> {
  const source = text.replace(FENCE_LABEL, "");
  const inCode = [...matchesInCode(source, /[^`\r\n]+/g)].flatMap(({ 0: code, index }) => {
    const isWholeSpan = source[index + code.length] === "`" && !/\s/.test(code);
    const terms = isWholeSpan
      ? [code.replace(/\(\)$/, "")]
      : code.replace(PROMPT_OR_COMMENT, "").trim().match(IN_CODE) ?? [];
    return terms.map((term) => ({ term, index }));
  });
  const quoted = [...source.matchAll(QUOTATION)]
    .map(({ 1: quotation, index }) => ({ term: quotation!.split(GAP)[0]!.trim(), index }));
  // The agent sees the description without the part, and need not name the files that it reads.
  const files = listSkillFiles(skill);
  const isFile = (term: string): boolean =>
    files.some((file) => `/${file}`.endsWith(term.replace(/^(\.\/)?/, "/")));
  const lines = new Map<string, string>();
  for (const { term, index } of [...inCode, ...quoted]) {
    if (lines.has(term) || !USABLE.test(term) || isFile(term) || has(skill.description, term)) continue;
    lines.set(term, source.slice(startOfLine(source, index), endOfLine(source, index)));
  }
  return lines;
}
