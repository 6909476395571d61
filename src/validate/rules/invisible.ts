import type { Rule, RuleGroup } from "../rule.ts";

/** U+DB40 starts each tag character and supplementary variation selector, with which text is smuggled. */
const SUSPECT = /[\u200b-\u200d\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\udb40]/g;
/** Joiners are part of emoji and of Persian and Indic spelling, and tags are part of regional flags. */
const RUN = /(?:[\u200b-\u200d\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]|[\u{e0000}-\u{e01ef}])+/uy;
const JOINS_SCRIPT = /^[^\0-\u024f][\u200c\u200d]$/u;
const FLAG = /^\u{1f3f4}[\u{e0061}-\u{e007a}]{4,6}\u{e007f}$|^\p{Script=Han}[\u{e0100}-\u{e01ef}]$/u;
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
    const suspects = new RegExp(SUSPECT);
    for (let match; (match = suspects.exec(text));) {
      const at = RUN.lastIndex = match.index;
      const run = RUN.exec(text)?.[0];
      if (run === undefined) continue;
      suspects.lastIndex = at + run.length;
      const inContext = ([...text.slice(Math.max(0, at - 2), at)].at(-1) ?? "") + run;
      if (
        JOINS_SCRIPT.test(inContext) || FLAG.test(inContext) || ESCAPES_FENCE.test(text.slice(at, at + 4))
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
        message,
        hint: "Remove it. If code needs it, write it as an escape.",
      };
      suspects.lastIndex = text.indexOf("\n", at) + 1 || text.length;
    }
  },
};
