import { Type } from "@sinclair/typebox";
import { READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import type { Trace } from "../trace.ts";
import { Count, defineEvaluator, listOf, verdict } from "./evaluator.ts";

function filesReadOf(trace: Trace, skillName: string): string[] {
  return trace.files_read.filter(({ skill }) => skill === skillName).map(({ file }) => file);
}

export const LOADING = [
  defineEvaluator({
    name: "FileWasRead",
    group: "reference",
    needs: ["tool_calls"],
    lasts: true,
    description: "This file of the skill was read.",
    parameters: {
      skill_name: Type.String(),
      file_path: Type.String({ description: "Give its path in the skill." }),
    },
    evaluate({ skill_name, file_path }, { trace }) {
      const read = filesReadOf(trace, skill_name);
      return read.includes(file_path)
        ? verdict(true, `${file_path} was read`)
        : verdict(false, `${file_path} of ${skill_name} was not read (read: ${listOf(read)})`);
    },
  }),
  defineEvaluator({
    name: "FileNotRead",
    group: "tools",
    needs: ["tool_calls"],
    forbids: true,
    description: "This file of the skill was not read; without file_path, none of its files was.",
    parameters: { skill_name: Type.String(), file_path: Type.Optional(Type.String()) },
    tools: () => [READ_SKILL_FILE],
    evaluate({ skill_name, file_path }, { trace }) {
      const read = filesReadOf(trace, skill_name).filter((file) => (file_path ?? file) === file);
      return read.length > 0
        ? verdict(false, `${listOf(read)} of ${skill_name} was read, but should not be`)
        : verdict(true, file_path ? `${file_path} was not read` : `no file of ${skill_name} was read`);
    },
  }),
  defineEvaluator({
    name: "MaxSkillTokens",
    group: "budget",
    needs: ["usage"],
    description: "The instructions and files of skills took at most this many tokens.",
    parameters: { max_tokens: Count },
    evaluate({ max_tokens }, { trace: { disclosure } }) {
      const tokens = disclosure.instructions + disclosure.files;
      return verdict(tokens <= max_tokens, `${tokens} skill tokens; the limit is ${max_tokens}`);
    },
  }),
];
