/** The rules for the three parts that every skill has: its name, its description and its body. */
import { basename, dirname } from "node:path";
import { textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import { bodyOf, readExtensions } from "../../skill/load.ts";
import { estimateTokens } from "../../support/numbers.ts";
import { afterLine, countCodePoints, countLineBreaks } from "../positions.ts";
import { defineRule, type RuleGroup } from "../rule.ts";

const MAX_NAME_LENGTH = 64;
const NOT_IN_WORD = /[^\p{L}\p{M}\p{N}]+/gu;

const nameMissing = defineRule("name-missing", "error", {
  summary: "The front matter has no `name`.",
  explanation:
    "The specification requires one. This agent falls back on the folder's name, but not every runtime does.",
});

const nameTooLong = defineRule("name-length", "error", {
  summary: `The name is over ${MAX_NAME_LENGTH} characters.`,
  explanation:
    "Runtimes that enforce the specification's limit refuse the skill. Characters are code points.",
});

const format = defineRule("name-format", "warning", {
  summary: "The name is not lower-case letters and digits joined by single hyphens.",
  explanation: "The specification allows no capitals, spaces or underscores, and no hyphen at either end.",
});

const folderMismatch = defineRule("name-folder", "warning", {
  summary: "The name differs from the folder's.",
  explanation:
    "The specification wants them equal. Some runtimes call a skill by one, and some by the other.",
});

function wellFormed(name: string): string {
  return name.toLowerCase().replace(NOT_IN_WORD, "-").replace(/^-|-$/g, "") || "my-skill";
}

const isValid = (name: string) => name === wellFormed(name) && countCodePoints(name) <= MAX_NAME_LENGTH;

/** One hint for all of a name's problems. It keeps the name or the folder, whichever is valid already. */
function remedy(name: string, folder: string): string {
  if (isValid(folder) && isValid(name)) return "Rename one to match the other.";
  if (isValid(folder)) return `Use "${folder}", the folder's name.`;
  if (isValid(name)) return `Rename the folder to "${name}".`;
  const valid = [name, folder].map(wellFormed).find(isValid);
  return valid ? `Use "${valid}", for the folder too.` : "Shorten it, and its folder's name with it.";
}

export const name: RuleGroup = {
  title: "Name",
  rules: [nameMissing, nameTooLong, format, folderMismatch],
  *checkDocument({ file, document, fields }) {
    if (!document.fields) return;
    const folder = basename(dirname(file)).normalize("NFKC");
    const name = textOf(document, "name").normalize("NFKC");
    const field = findField(fields, "name");
    const range = { at: field?.valueStart ?? document.open, end: field?.valueEnd };
    if (name === "") {
      const also = isValid(folder) ? "" : ", and name the folder alike";
      const hint = `Add \`name: ${wellFormed(folder)}\`${also}.`;
      return yield { rule: nameMissing, ...range, message: "The skill has no name.", hint };
    }
    const hint = remedy(name, folder);
    const length = countCodePoints(name);
    if (length > MAX_NAME_LENGTH) {
      const message = `The name has ${length} characters; the limit is ${MAX_NAME_LENGTH}.`;
      yield { rule: nameTooLong, ...range, message, hint };
    }
    if (name !== wellFormed(name)) {
      const message = `The name "${name}" is not lower-case letters and digits joined by single hyphens.`;
      yield { rule: format, ...range, subject: name, message, hint };
    }
    if (name !== folder) {
      const message = `The name "${name}" differs from its folder, "${folder}".`;
      yield { rule: folderMismatch, ...range, subject: `${name}, ${folder}`, message, hint };
    }
  },
};

const MAX_DESCRIPTION_LENGTH = 1024;
const SAYS_WHEN =
  /\b(when|whenever|if|trigger\w*|asks?|asked|invoked?|activates?|before|after|during|requests?|use[ds]? (\w+ ){0,2}(for|to|on|in|while|as)|(useful|ideal|best|perfect|designed|intended) for)\b/i;
/** A very short ASCII text counts as English, since it is too short to say when to use a skill in any language. */
const ENGLISH = /\b(the|and|for|with|from|of|to|into|by|that|this|your)\b|^[ -~]{0,60}$/i;

const descriptionMissing = defineRule("description-missing", "error", {
  summary: "The front matter has no `description`.",
  explanation: "A model chooses a skill by its description alone, so a skill without one does not load.",
});

const descriptionTooLong = defineRule("description-length", "error", {
  summary: `The description is over ${MAX_DESCRIPTION_LENGTH} characters.`,
  explanation: "Runtimes that enforce the specification's limit refuse the skill or cut the text. " +
    "Characters are code points, not bytes.",
});

const cut = defineRule("description-cut", "warning", {
  summary: "` #` cuts the description short.",
  explanation:
    "In an unquoted value, YAML reads a space and `#` as the start of a comment, so the model never sees " +
    "the rest. A `# comment` after a finished sentence is taken as meant. `--fix` leaves the choice to you.",
});

const noWhen = defineRule("description-when", "note", {
  summary: "The description does not say when to use the skill.",
  explanation: 'Models choose better when it names the requests that call for the skill: "Use when …". ' +
    "The rule knows English only, and passes skills that have `when_to_use` or that a model cannot invoke.",
});

export const description: RuleGroup = {
  title: "Description",
  rules: [descriptionMissing, descriptionTooLong, cut, noWhen],
  *checkDocument({ document, fields }) {
    if (!document.fields) return;
    const field = findField(fields, "description");
    const description = textOf(document, "description");
    if (!field || description === "") {
      const hint = "Add `description:` with what the skill does and when to use it.";
      const at = field?.start ?? document.open;
      return yield { rule: descriptionMissing, at, message: "The skill has no description.", hint };
    }
    const range = { at: field.valueStart, end: field.valueEnd };
    const length = countCodePoints(description);
    if (length > MAX_DESCRIPTION_LENGTH) {
      const message = `The description has ${length} characters; the limit is ${MAX_DESCRIPTION_LENGTH}.`;
      const hint = "Keep what it does and when to use it. Move the rest to the body.";
      yield { rule: descriptionTooLong, ...range, message, hint };
    }
    const rest = document.text.slice(field.valueEnd, afterLine(document.text, field.valueEnd));
    const isComment = /[.!?]$/.test(description) && /^\s+#+(\s|$)/.test(rest);
    if (field.style === "plain" && rest.includes("#") && !isComment) {
      const message = `YAML takes "${rest.trim()}" for a comment, and drops it from the description.`;
      const hint = "Put the whole description in quotes, or move the comment to a line of its own.";
      yield { rule: cut, at: field.valueEnd + rest.indexOf("#"), subject: rest.trim(), message, hint };
    } else if (!SAYS_WHEN.test(description) && ENGLISH.test(description)) {
      const { whenToUse, modelInvocable } = readExtensions(fields);
      if (whenToUse || !modelInvocable) return;
      const hint = 'Add a sentence such as "Use when the user asks …".';
      yield { rule: noWhen, ...range, message: noWhen.summary, hint };
    }
  },
};

const MAX_LINES = 500;
const MAX_TOKENS = 5000;

const bodyTooLong = defineRule("body-length", "note", {
  summary: `The body is over ${MAX_LINES} lines or about ${MAX_TOKENS} tokens.`,
  explanation:
    "The whole body enters the context when the skill loads. The specification recommends these limits, " +
    "and a small local model has little more room than that in all.",
});

const empty = defineRule("body-empty", "note", {
  summary: "The skill has no instructions.",
  explanation: "Loading it tells the model nothing that the description did not.",
});

export const body: RuleGroup = {
  title: "Body",
  rules: [bodyTooLong, empty],
  *checkDocument({ document }) {
    if (textOf(document, "description") === "") return;
    const text = bodyOf(document).trimEnd();
    const lines = countLineBreaks(text) + 1;
    const tokens = estimateTokens(text);
    if (text === "") {
      const hint = "Write the steps to follow below the front matter.";
      yield { rule: empty, at: document.close, message: "The skill has no instructions.", hint };
    } else if (lines > MAX_LINES || tokens > MAX_TOKENS) {
      const message =
        `The body has ${lines} lines and about ${tokens} tokens; ${MAX_LINES} and ${MAX_TOKENS} are advised at most.`;
      const hint = "Move detail to files in references/, and say when to read each.";
      yield { rule: bodyTooLong, at: document.close, message, hint };
    }
  },
};
