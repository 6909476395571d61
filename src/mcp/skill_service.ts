import { invocableSkills } from "../agent/listing.ts";
import { LoadedSkills, type LoadOptions } from "../agent/loaded_skills.ts";
import { loadSkillTool, searchSkillsTool } from "../agent/skill_tools.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { didYouMean } from "../support/text.ts";
import { LOAD_SKILL } from "../tools/builtin/names.ts";
import { callTool } from "../tools/call.ts";
import type { Tool, Toolbox, ToolResult } from "../tools/tool.ts";
import { describeCatalogue } from "./catalogue_text.ts";

export interface SkillServiceOptions {
  catalogue: () => Catalogue;
  toolbox: Toolbox;
  /** Serves `ctx.complete`. Asked only when a skill's tool runs. */
  findModel: () => Promise<Model | undefined>;
}

const RELAY = "call_skill_tool";
/** Claude Code cuts a longer description. */
const MAX_DESCRIPTION = 2048;

/** The agent's three levels of disclosure, for a model that another program drives. */
export class SkillService {
  /** The built-in tools that every client has seen. */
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
    return [{ ...load, description }, searchSkillsTool(catalogue), this.#relay(), ...toolbox.offered()];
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
    // Instructions are never cut, and a relayed result has been cut already.
    const maxCharacters = name === LOAD_SKILL || name === RELAY ? Infinity : undefined;
    return await callTool(
      tool,
      args,
      { signal, model: tool.skill ? await findModel() : undefined },
      maxCharacters,
    );
  }

  /** For clients that list the tools once and ignore later changes. */
  #relay(): Tool {
    return {
      name: RELAY,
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
  return [`These tools are now available. Call them directly, or else through ${RELAY}:`, ...lines].join(
    "\n",
  );
}
