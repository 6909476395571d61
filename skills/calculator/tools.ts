import type { SkillTool } from "../../src/tools/skill_tool_api.ts";
import { evaluate } from "./evaluate.ts";
import { format } from "./value.ts";

const calculate: SkillTool<{ expression: string }> = {
  name: "calculate",
  description:
    "Work out a maths expression. Has + - * / ^, sqrt, log, log10, sin, cos, tan, round, min and max.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: { expression: { type: "string", description: "For example: (12.5 + 3) * sqrt(16)" } },
    required: ["expression"],
  },
  run: ({ expression }) => format(evaluate(expression)),
};

export default [calculate];
