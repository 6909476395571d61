import { openToolbox } from "../agent/agent.ts";
import type { Model } from "../model/model.ts";
import type { Settings } from "../project/settings.ts";
import { openSkills } from "../project/skills.ts";
import { type Permissions, toolOptions } from "../project/tools.ts";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/text.ts";
import { callTool, checkArguments, parametersOf, signature } from "../tools/call.ts";
import type { Toolbox, ToolResult } from "../tools/tool.ts";

export interface SkillCall extends Permissions {
  skill: string;
  /** One of the skill's tools, or a built-in one. Without it, the error lists the skill's tools. */
  tool?: string;
  args?: Record<string, unknown>;
  signal?: AbortSignal;
}

/** Runs one tool with its skill loaded, under the agent's policy but with no agent. The result is never cut. */
export async function callSkillTool(settings: Settings, call: SkillCall): Promise<ToolResult> {
  const { signal = new AbortController().signal } = call;
  const { registry } = openSkills(settings);
  const skill = registry.get(call.skill);
  const toolbox = openToolbox(() => registry, await toolOptions(settings, call));
  try {
    const problems = await toolbox.activate(skill, signal);
    const tool = toolbox.find(call.tool ?? "");
    if (!tool && problems.length > 0) return { ok: false, content: problems.join("\n") };
    if (!tool) throw unknownTool(toolbox, skill.name, call.tool);
    for (const problem of problems) settings.listener.warn(problem);

    const namesSkill = !tool.skill && parametersOf(tool.parameters).some(({ name }) => name === "skill_name");
    const args = checkArguments(tool, { ...namesSkill && { skill_name: skill.name }, ...call.args });
    // The model is connected lazily, because most tools never call it and must work without one.
    let model: Promise<Model> | undefined;
    const connect = (): Promise<Model> => model ??= connectModel(settings);
    const onDemand: Model = {
      provider: "on demand",
      name: "on demand",
      profile: async (signal) => (await connect()).profile(signal),
      complete: async (request, options) => (await connect()).complete(request, options),
    };
    const result = await callTool(tool, args, { signal, model: onDemand }, Infinity);
    // If connecting to the model failed, this rethrows that error so that the user sees it.
    if (!result.ok) await model;
    return result;
  } finally {
    await toolbox.close();
  }
}

async function connectModel(settings: Settings): Promise<Model> {
  const { requireProvider } = await import("../project/model.ts");
  const { createModel } = await import("../model/provider.ts");
  return createModel(await requireProvider(settings));
}

function unknownTool(toolbox: Toolbox, skill: string, name?: string): InputError {
  const offered = toolbox.offered();
  const own = offered.filter((tool) => tool.skill).map((tool) => `\n  ${signature(tool)}`).join("");
  const cause = name === undefined
    ? `Name a tool of the skill ${skill}.`
    : `The skill ${skill} has no tool "${name}".${didYouMean(name, offered.map((tool) => tool.name))}`;
  const tools = own ? `Its tools:${own}` : "It has no tools.ts; built-in tools work too.";
  return new InputError(`${cause} ${tools}`);
}
