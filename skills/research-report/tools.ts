import type { SkillTool, SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { type Analysis, dataSection } from "./data_section.ts";

interface Request {
  topic: string;
  text?: string;
  source_path?: string;
  data_path?: string;
  code_language?: string;
}

interface Section {
  heading: string;
  skill: string;
  write(): Promise<string>;
}

function plan(
  { topic, text, source_path, data_path, code_language }: Request,
  ctx: SkillToolContext,
): Section[] {
  const sections: Section[] = [];
  let codeTask = `A short example that illustrates this topic: ${topic}`;
  if (text || source_path) {
    sections.push({
      heading: "Summary",
      skill: "text-summarizer",
      write: () => ctx.call("summarize_text", { text, path: source_path, length: "detailed" }),
    });
  }
  if (data_path) {
    sections.push({
      heading: "Data",
      skill: "data-analyst",
      async write() {
        const analysis = await ctx.call<Analysis>("compute_stats", { path: data_path });
        const columns = JSON.stringify(Object.keys(analysis.statistics));
        codeTask = `Read the file ${data_path} and print the mean and median of the columns ${columns}.`;
        return dataSection(data_path, analysis);
      },
    });
  }
  if (sections.length === 0) {
    throw new Error(
      "There is nothing to report on. Give text, source_path or data_path, or ask the user for one.",
    );
  }
  if (code_language) {
    sections.push({
      heading: "Example code",
      skill: "code-generator",
      write: () => ctx.call("generate_code", { task: codeTask, language: code_language }),
    });
  }
  return sections;
}

const buildResearchReport: SkillTool<Request> = {
  name: "build_research_report",
  description: "Build a report from source material, a data file or both.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      topic: { type: "string", description: "The report's title" },
      text: { type: "string", description: "Material that the user pasted, word for word" },
      source_path: { type: "string", description: "A text file of material" },
      data_path: { type: "string", description: "A CSV, JSON or .xlsx file" },
      code_language: { type: "string", description: "Only if the user wants example code" },
    },
    required: ["topic"],
  },
  async run(request, ctx) {
    const parts: string[] = [];
    const used: string[] = [];
    // One failed section does not cost the others, which may have taken minutes.
    for (const { heading, skill, write } of plan(request, ctx)) {
      try {
        parts.push(`## ${heading}\n\n${await write()}`);
        used.push(skill);
      } catch (error) {
        parts.push(`## ${heading}\n\nNot written, because ${skill} failed: ${(error as Error).message}`);
      }
    }
    if (used.length === 0) throw new Error(parts.join("\n\n"));
    return [`# ${request.topic}`, ...parts, `Skills used: ${used.join(", ")}`].join("\n\n");
  },
};

export default [buildResearchReport];
