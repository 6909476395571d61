import { textOf } from "../../skill/document.ts";
import { bodyOf } from "../../skill/read.ts";
import { estimateTokens } from "../../support/numbers.ts";
import { countLineBreaks } from "../positions.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const MOST_LINES = 500;
const MOST_TOKENS = 5000;

const tooLong: Rule = {
  id: "body-length",
  severity: "note",
  summary: `The body is over ${MOST_LINES} lines or about ${MOST_TOKENS} tokens.`,
  explanation:
    "The whole body enters the context when the skill loads. The specification recommends these limits, " +
    "and a small local model has little more room than that in all.",
};

const empty: Rule = {
  id: "body-empty",
  severity: "note",
  summary: "The skill has no instructions.",
  explanation: "Loading it tells the model nothing that the description did not.",
};

export const body: RuleGroup = {
  title: "Body",
  rules: [tooLong, empty],
  *checkDocument({ document }) {
    if (textOf(document, "description") === "") return;
    const text = bodyOf(document).trimEnd();
    const [lines, tokens] = [countLineBreaks(text) + 1, estimateTokens(text)];
    if (text === "") {
      const hint = "Write the steps to follow below the front matter.";
      yield { rule: empty, at: document.close, message: "The skill has no instructions.", hint };
    } else if (lines > MOST_LINES || tokens > MOST_TOKENS) {
      yield {
        rule: tooLong,
        at: document.close,
        message:
          `The body has ${lines} lines and about ${tokens} tokens; ${MOST_LINES} and ${MOST_TOKENS} are advised at most.`,
        hint: "Move detail to files in references/, and say when to read each.",
      };
    }
  },
};
