import type { SkillTool } from "../../src/tools/skill_tool_api.ts";

const generateCode: SkillTool<{ task: string; language?: string; save_as?: string }> = {
  name: "generate_code",
  description: "Write standalone code, and save it to a new file if asked. It cannot see the user's project.",
  parameters: {
    type: "object",
    properties: {
      task: { type: "string", description: "What the code must do, with every requirement" },
      language: { type: "string", description: "The programming language" },
      save_as: { type: "string", description: "Only a file name that the user gave" },
    },
    required: ["task"],
  },
  async run({ task, language, save_as }, ctx) {
    if (!task.trim()) throw new Error("task is empty. Say what the code must do.");
    const chosen = language?.trim() || (save_as ? `the language of a file named ${save_as}` : "Python");
    // Small models write better code in a fence than inside a JSON string.
    const reply = (await ctx.complete(
      `Write code in ${chosen} for this task: ${task}\n\n` +
        "Give complete, commented code in one fenced block, with its imports and no placeholders. " +
        "Handle empty and invalid input. After the block, explain it in two or three sentences.",
    )).trim();
    const code = /^(`{3,})[^\n]*\n(.+?\n)\1[ \t]*$/ms.exec(reply)?.[2];
    if (!code) {
      throw new Error("The model's reply held no complete code block. Try again with a smaller task.");
    }
    if (!save_as) return reply;
    try {
      await ctx.writeFile(save_as, code, { overwrite: false });
    } catch (error) {
      throw new Error(
        `The code was not saved: ${(error as Error).message}\nShow it to the user instead:\n\n${reply}`,
      );
    }
    return `${reply}\n\nSaved as ${save_as}. It has not been run.`;
  },
};

export default [generateCode];
