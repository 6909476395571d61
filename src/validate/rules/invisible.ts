import { afterLine } from "../positions.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const HIDDEN =
  "\u200b\u200c\u200d\u202a\u202b\u202c\u202d\u202e\u2060\u2061\u2062\u2063\u2064\u2066\u2067\u2068\u2069\ufeff";
/** Tag characters and supplementary variation selectors, with which text is smuggled. */
const RUN = new RegExp(`[${HIDDEN}\\u{e0000}-\\u{e01ef}]+`, "gu");
/** Joiners are part of emoji and of Persian and Indic spelling, and tags are part of regional flags. */
const JOINS_SCRIPT = /^[^\0-\u024f][\u200c\u200d]$/u;
const FLAG_OR_VARIANT =
  /^\u{1f3f4}[\u{e0061}-\u{e007a}]{4,6}\u{e007f}$|^\p{Script=Han}[\u{e0100}-\u{e01ef}]$/u;
/** The usual way to show a code fence inside another. */
const ESCAPES_FENCE = /^\u200b```/;

const invisibleCharacter: Rule = {
  id: "invisible-character",
  severity: "warning",
  summary: "A file holds invisible or direction-changing characters.",
  explanation:
    "A model reads them and a reviewer does not, so they can hide instructions or disguise code. " +
    "Joiners in emoji and in scripts that need them pass. One finding is given for each line.",
};

export const invisible: RuleGroup = {
  title: "Hidden text",
  rules: [invisibleCharacter],
  *checkText(text) {
    let nextLine = 0;
    for (const { 0: run, index: at } of text.matchAll(RUN)) {
      if (at < nextLine) continue;
      const inContext = ([...text.slice(Math.max(0, at - 2), at)].at(-1) ?? "") + run;
      if (
        JOINS_SCRIPT.test(inContext) || FLAG_OR_VARIANT.test(inContext) ||
        ESCAPES_FENCE.test(text.slice(at, at + 4))
      ) continue;
      const first = `U+${run.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
      const count = [...run].length;
      const kind = /^[\u202a-\u202e\u2066-\u2069]/.test(run)
        ? "changes the direction of the text"
        : "is invisible";
      const message = `${first} ${kind}${
        count > 1 ? `, and ${count - 1} more hidden characters follow it` : ""
      }.`;
      yield {
        rule: invisibleCharacter,
        at,
        end: at + run.length,
        message,
        hint: "Remove it. If code needs it, write it as an escape.",
      };
      nextLine = afterLine(text, at + 1);
    }
  },
};
