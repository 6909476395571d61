/** Finds the terms of a skill that a right answer cannot put in its own words, so that a check can be exact. */
import { contains } from "../../eval/evaluators/text.ts";
import { listSkillFiles } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { matchesInCode } from "../../validate/markdown.ts";

/** Any answer may contain a shorter term by chance, and some providers refuse a schema with an escape in its list. */
const USABLE = /^[^"\\\t]{3,60}$/;
/** A command without its arguments, an option or annotation, or a name of several parts. */
const IN_CODE = /^[a-z][\w-]* -{0,2}[A-Za-z][\w-]*(?=\s|$)|(--|@)\w[\w-]*|\w+([._-]\w+)+/g;
const QUOTATION = /["“]([^"“”\r\n]+)["”]/g;
/** A quotation is exact only up to a gap for the reader to fill, or to markup. */
const GAP = /[<[{…`]|\.\.\.|\/>/;

export const has = (text: string, term: string): boolean => contains(text, term, false, "prose");

/** The terms that `text` gives as code or in quotes. */
export function termsIn(text: string, skill: Skill): string[] {
  const inCode = [...matchesInCode(text, /[^`\r\n]+/g)].flatMap(({ 0: code, index }) => {
    const isWholeSpan = text[index + code.length] === "`" && !/\s/.test(code);
    return isWholeSpan ? code : code.replace(/(^|\s)(#|\/\/) .*/, "").trim().match(IN_CODE) ?? [];
  });
  const quoted = [...text.matchAll(QUOTATION)].map((match) => match[1]!.split(GAP)[0]!.trim());
  // The agent sees the description without the part, and need not name the files that it reads.
  const files = listSkillFiles(skill);
  return [...new Set([...inCode, ...quoted])].filter((term) =>
    USABLE.test(term) && !files.includes(term) &&
    !has(skill.description, term)
  );
}
