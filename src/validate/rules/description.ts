import { textOf } from "../../skill/document.ts";
import { readExtensions } from "../../skill/extensions.ts";
import { findField } from "../../skill/front_matter.ts";
import { afterLine, countCodePoints } from "../positions.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const MAX_LENGTH = 1024;
const SAYS_WHEN =
  /\b(when|whenever|if|trigger\w*|asks?|asked|invoked?|activates?|before|after|during|requests?|use[ds]? (\w+ ){0,2}(for|to|on|in|while|as)|(useful|ideal|best|perfect|designed|intended) for)\b/i;
const ENGLISH = /\b(the|and|for|with|from|of|to|into|by|that|this|your)\b/i;

const missing: Rule = {
  id: "description-missing",
  severity: "error",
  summary: "The front matter has no `description`.",
  explanation: "A model chooses a skill by its description alone, so a skill without one does not load.",
};

const tooLong: Rule = {
  id: "description-length",
  severity: "error",
  summary: `The description is over ${MAX_LENGTH} characters.`,
  explanation: "Runtimes that enforce the specification's limit refuse the skill or cut the text. " +
    "Characters are code points, not bytes.",
};

const cut: Rule = {
  id: "description-cut",
  severity: "warning",
  summary: "` #` cuts the description short.",
  explanation:
    "In an unquoted value, YAML reads a space and `#` as the start of a comment, so the model never sees " +
    "the rest. A `# comment` after a finished sentence is taken as meant. `--fix` leaves the choice to you.",
};

const noWhen: Rule = {
  id: "description-when",
  severity: "note",
  summary: "The description does not say when to use the skill.",
  explanation: 'Models choose better when it names the requests that call for the skill: "Use when …". ' +
    "The rule knows English only, and passes skills that have `when_to_use` or that a model cannot invoke.",
};

export const description: RuleGroup = {
  title: "Description",
  rules: [missing, tooLong, cut, noWhen],
  *checkDocument({ document, fields }) {
    if (!document.fields) return;
    const field = findField(fields, "description");
    const description = textOf(document, "description");
    if (!field || description === "") {
      const hint = "Add `description:` with what the skill does and when to use it.";
      yield {
        rule: missing,
        at: field?.start ?? document.open,
        message: "The skill has no description.",
        hint,
      };
      return;
    }
    const range = { at: field.valueStart, end: field.valueEnd };
    const length = countCodePoints(description);
    if (length > MAX_LENGTH) {
      const message = `The description has ${length} characters; the limit is ${MAX_LENGTH}.`;
      yield {
        rule: tooLong,
        ...range,
        message,
        hint: "Keep what it does and when to use it. Move the rest to the body.",
      };
    }
    const rest = document.text.slice(field.valueEnd, afterLine(document.text, field.valueEnd));
    const isComment = /[.!?]$/.test(description) && /^\s+#+(\s|$)/.test(rest);
    if (field.style === "plain" && rest.includes("#") && !isComment) {
      const message = `YAML takes "${rest.trim()}" for a comment, and drops it from the description.`;
      const hint = "Put the whole description in quotes, or move the comment to a line of its own.";
      yield { rule: cut, at: field.valueEnd + rest.indexOf("#"), message, hint };
    } else if (!SAYS_WHEN.test(description) && looksEnglish(description)) {
      const { whenToUse, modelInvocable } = readExtensions(fields);
      if (whenToUse || !modelInvocable) return;
      const message = "The description does not say when to use the skill.";
      yield { rule: noWhen, ...range, message, hint: 'Add a sentence such as "Use when the user asks …".' };
    }
  },
};

/** A few words of ASCII are too few to tell, and too few to say when in any language. */
function looksEnglish(text: string): boolean {
  return ENGLISH.test(text) || /^[ -~]{0,60}$/.test(text);
}
