import { Type } from "@sinclair/typebox";
import { defineTool, type Tool, type ToolboxOptions } from "../tool.ts";

const GO_ON = "Take the likeliest choice and say so, or end your answer with the question.";

export function askTool({ askUser }: ToolboxOptions): Tool {
  return defineTool({
    name: "ask_user",
    description:
      "Ask the user a question, and wait for the answer. Use only when you cannot go on without it.",
    parameters: Type.Object({
      question: Type.String({ minLength: 1 }),
      options: Type.Optional(Type.Array(Type.String(), { maxItems: 20 })),
    }),
    async run({ question, options = [] }, { signal }) {
      if (!askUser) throw new Error(`There is nobody to ask, as this task has no terminal. ${GO_ON}`);
      const answer = await askUser(question, options, signal);
      if (!answer) throw new Error(`The user gave no answer. ${GO_ON}`);
      return answer;
    },
  });
}
