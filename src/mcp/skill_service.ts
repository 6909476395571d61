/** The tools that the MCP server offers: finding skills, loading them, and calling the tools that they bring. */
import { invocableSkills, listSkills } from "../agent/listing.ts";
import { LoadedSkills, type LoadOptions } from "../agent/loaded_skills.ts";
import { loadSkillTool, searchSkillsTool } from "../agent/skill_tools.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { didYouMean } from "../support/text.ts";
import { LOAD_SKILL, SEARCH_SKILLS } from "../tools/builtin/names.ts";
import { callTool } from "../tools/call.ts";
import type { Tool, Toolbox, ToolResult } from "../tools/tool.ts";

export interface SkillServiceOptions {
  catalogue: () => Catalogue;
  toolbox: Toolbox;
  /** Finds the model for `ctx.complete`. It is called only when a skill's tool runs. */
  findModel: () => Promise<Model | undefined>;
}

const CALL_SKILL_TOOL = "call_skill_tool";
/** Claude Code cuts a longer description. */
const MAX_DESCRIPTION = 2048;

/** Offers skills to an MCP client's model with the same progressive disclosure that the agent uses. */
export class SkillService {
  /** The built-in tools that were offered at startup, which every client already knows. */
  readonly #firstOffered: Set<string>;

  constructor(private readonly options: SkillServiceOptions) {
    this.#firstOffered = new Set(options.toolbox.offered().map(({ name }) => name));
  }

  tools(): Tool[] {
    const { catalogue, toolbox } = this.options;
    const load = loadSkillTool(catalogue, (skill, { signal }) => this.load(skill, { by: "model", signal }));
    // Many clients never show a server's instructions to the model, but all show a tool's description.
    const lead = `${load.description}\n\n`;
    const description = lead + describeCatalogue(invocableSkills(catalogue()), MAX_DESCRIPTION - lead.length);
    return [
      { ...load, description },
      searchSkillsTool(catalogue),
      this.#callSkillTool(),
      ...toolbox.offered(),
    ];
  }

  /** Gives the instructions every time: a server outlives conversations, and cannot know what the model has. */
  async load(skill: Skill, options: LoadOptions): Promise<string> {
    const { catalogue, toolbox } = this.options;
    const loaded = new LoadedSkills(() => catalogue().registry, toolbox);
    const instructions = await loaded.load(skill, options);
    const brought = toolbox.offered()
      .filter((tool) => tool.skill ? loaded.names.includes(tool.skill) : !this.#firstOffered.has(tool.name));
    return brought.length === 0 ? instructions : `${instructions}\n\n${describeTools(brought)}`;
  }

  async call(name: string, args: unknown, signal: AbortSignal): Promise<ToolResult> {
    const { toolbox, findModel } = this.options;
    const tools = this.tools();
    const tool = tools.find((known) => known.name === name) ?? toolbox.find(name);
    if (!tool) {
      const suggestion = didYouMean(name, tools.map((known) => known.name));
      return {
        ok: false,
        content: `There is no tool "${name}".${suggestion} A skill's tools need ${LOAD_SKILL} first.`,
      };
    }
    // Instructions are never cut, and the result of `call_skill_tool` has been cut already.
    const maxCharacters = name === LOAD_SKILL || name === CALL_SKILL_TOOL ? Infinity : undefined;
    const model = tool.skill ? await findModel() : undefined;
    return await callTool(tool, args, { signal, model }, maxCharacters);
  }

  /** This serves clients that list the tools once and ignore later changes. */
  #callSkillTool(): Tool {
    return {
      name: CALL_SKILL_TOOL,
      description: `Call a tool that ${LOAD_SKILL} described, when it is not among your own tools.`,
      parameters: {
        type: "object",
        properties: { tool_name: { type: "string" }, arguments: { type: "object" } },
        required: ["tool_name"],
      },
      run: async (args, { signal }) => {
        const { ok, content } = await this.call(String(args.tool_name), args.arguments ?? {}, signal);
        if (!ok) throw new Error(content);
        return content;
      },
    };
  }
}

function describeTools(tools: ToolSpec[]): string {
  const lines = tools.map(({ name, description, parameters }) =>
    `- ${name}: ${description} Arguments: ${JSON.stringify(parameters)}`
  );
  const heading = `These tools are now available. Call them directly, or else through ${CALL_SKILL_TOOL}:`;
  return [heading, ...lines].join("\n");
}

/** A description that is cut shorter than this says no more than the name. */
const SHORTEST_DESCRIPTION = 40;

/** The skills in at most `room` characters: in full, else with shorter descriptions, else by name. */
export function describeCatalogue(skills: readonly Skill[], room: number): string {
  if (skills.length === 0) return "No skills were found.";
  // No more than this many names could fit, and a collection may hold thousands.
  const names = skills.slice(0, room).map(({ name }) => name);
  if (skills.length * SHORTEST_DESCRIPTION < room) {
    const lines = skills.map((skill) => listSkills([skill]));
    const whole = `Skills:\n${lines.join("\n")}`;
    if (whole.length <= room) return whole;
    for (let kept = room; kept >= SHORTEST_DESCRIPTION; kept--) {
      const short = lines.map((line, at) => shorten(line, `- ${names[at]}: `.length + kept));
      const text = `Skills, which ${SEARCH_SKILLS} describes in full:\n${short.join("\n")}`;
      if (text.length <= room) return text;
    }
  }
  for (let count = names.length;; count--) {
    const rest = skills.length - count;
    const text = `Skills, which ${SEARCH_SKILLS} describes: ${names.slice(0, count).join(", ")}` +
      (rest > 0 ? `\nThere are ${rest} more: find them with ${SEARCH_SKILLS}, by words for the task.` : "");
    if (text.length <= room || count === 0) return text;
  }
}

function shorten(line: string, length: number): string {
  if (line.length <= length) return line;
  return `${line.slice(0, length - 1).replace(/[,;.]? \S{0,20}$/, "").toWellFormed()}…`;
}
