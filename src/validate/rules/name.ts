import { basename, dirname } from "node:path";
import { textOf } from "../../skill/document.ts";
import { findField } from "../../skill/front_matter.ts";
import { countCodePoints } from "../positions.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const MAX_LENGTH = 64;
const NOT_IN_WORD = /[^\p{L}\p{M}\p{N}]+/gu;

const missing: Rule = {
  id: "name-missing",
  severity: "error",
  summary: "The front matter has no `name`.",
  explanation: "The specification requires one. The folder's name stands in here, but not in every runtime.",
};

const tooLong: Rule = {
  id: "name-length",
  severity: "error",
  summary: `The name is over ${MAX_LENGTH} characters.`,
  explanation:
    "Runtimes that enforce the specification's limit refuse the skill. Characters are code points.",
};

const format: Rule = {
  id: "name-format",
  severity: "warning",
  summary: "The name is not lower-case letters and digits joined by single hyphens.",
  explanation: "The specification allows no capitals, spaces or underscores, and no hyphen at either end.",
};

const folderMismatch: Rule = {
  id: "name-folder",
  severity: "warning",
  summary: "The name differs from the folder's.",
  explanation:
    "The specification wants them equal. Some runtimes call a skill by one, and some by the other.",
};

function wellFormed(name: string): string {
  return name.toLowerCase().replace(NOT_IN_WORD, "-").replace(/^-|-$/g, "") || "my-skill";
}

function isValid(name: string): boolean {
  return name === wellFormed(name) && countCodePoints(name) <= MAX_LENGTH;
}

/** One remedy for all that is wrong, which keeps whichever of the two is valid already. */
function remedy(name: string, folder: string): string {
  if (isValid(folder)) {
    return isValid(name) ? "Rename one to match the other." : `Use "${folder}", the folder's name.`;
  }
  if (isValid(name)) return `Rename the folder to "${name}".`;
  const mended = [name, folder].map(wellFormed).find(isValid);
  return mended ? `Use "${mended}", for the folder too.` : "Shorten it, and its folder's name with it.";
}

export const name: RuleGroup = {
  title: "Name",
  rules: [missing, tooLong, format, folderMismatch],
  *checkDocument({ file, document, fields }) {
    if (!document.fields) return;
    const folder = basename(dirname(file)).normalize("NFKC");
    const name = textOf(document, "name").normalize("NFKC");
    const field = findField(fields, "name");
    const range = { at: field?.valueStart ?? document.open, end: field?.valueEnd };
    if (name === "") {
      yield {
        rule: missing,
        ...range,
        message: "The skill has no name.",
        hint: `Add \`name: ${wellFormed(folder)}\`${isValid(folder) ? "" : ", and name the folder alike"}.`,
      };
      return;
    }
    const hint = remedy(name, folder);
    const length = countCodePoints(name);
    if (length > MAX_LENGTH) {
      const message = `The name has ${length} characters; the limit is ${MAX_LENGTH}.`;
      yield { rule: tooLong, ...range, message, hint };
    }
    if (name !== wellFormed(name)) {
      const message = `The name "${name}" is not lower-case letters and digits joined by single hyphens.`;
      yield { rule: format, ...range, message, hint };
    }
    if (name !== folder) {
      const message = `The name "${name}" differs from its folder, "${folder}".`;
      yield { rule: folderMismatch, ...range, message, hint };
    }
  },
};
