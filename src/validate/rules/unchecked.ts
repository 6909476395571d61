import { MAX_SKILL_BYTES } from "../../skill/document.ts";
import { formatBytes } from "../../support/files.ts";
import type { Rule, RuleGroup } from "../rule.ts";

export const uncheckedFile: Rule = {
  id: "unchecked-file",
  severity: "note",
  summary: `A text file is over ${formatBytes(MAX_SKILL_BYTES)} or cannot be read, so it was not checked.`,
  explanation: "It was not searched for credentials, hidden text or links.",
};

export const unchecked: RuleGroup = { title: "Other files", rules: [uncheckedFile] };
