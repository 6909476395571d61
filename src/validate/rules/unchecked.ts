import { MAX_SKILL_BYTES } from "../../skill/document.ts";
import { formatBytes } from "../../support/files.ts";
import type { Rule, RuleGroup } from "../rule.ts";

/** No archive holds a larger file, so all that is packed is searched for credentials. */
export const MAX_SEARCHED_BYTES = 256 * 2 ** 20;

export const uncheckedFile: Rule = {
  id: "unchecked-file",
  severity: "note",
  summary: `A text file is over ${formatBytes(MAX_SKILL_BYTES)} or cannot be read, so it was not checked.`,
  explanation: `It was not searched for hidden text or links. A file of up to ${
    formatBytes(MAX_SEARCHED_BYTES)
  } is still searched for credentials.`,
};

export const unchecked: RuleGroup = { title: "Other files", rules: [uncheckedFile] };
