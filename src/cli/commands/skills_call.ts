import type { Model } from "../../model/model.ts";
import type { Settings } from "../../project/settings.ts";
import { openSkills } from "../../project/skills.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isRecord } from "../../support/json.ts";
import { plain } from "../../support/terminal_text.ts";
import { didYouMean } from "../../support/text.ts";
import { callTool, checkArguments, parametersOf, signature } from "../../tools/call.ts";
import type { Tool, Toolbox } from "../../tools/tool.ts";
import { createToolbox } from "../../tools/toolbox.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { print, printError, warn } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { toolboxOptions } from "../tool_setup.ts";
import type { ModelFlags, PermissionFlags, SkillFlags } from "../usage/shared.ts";

export async function skillsCallCommand(
  skillName: string,
  toolName: string | undefined,
  flags: SkillFlags & ModelFlags & PermissionFlags & { args?: string },
  pairs: string[] = [],
): Promise<number> {
  const given = { ...parseArguments(flags.args ?? "{}"), ...Object.fromEntries(pairs.map(parsePair)) };
  const settings = loadSettings(flags);
  const { registry } = openSkills(settings);
  const skill = registry.get(skillName);
  const notices = new Set<string>();
  const onNotice = (message: string): void => {
    notices.add(message);
    warn(message);
  };
  const toolbox = createToolbox({ ...await toolboxOptions(settings, flags, () => registry), onNotice });
  using interrupt = watchInterrupt();
  const { signal } = interrupt;
  try {
    const problems = await toolbox.activate(skill, signal);
    if (problems.length > 0 && !toolbox.find(toolName ?? "")) {
      printError(problems.join("\n"));
      return EXIT.findings;
    }
    problems.forEach(warn);
    const tool = findTool(toolbox, skill.name, toolName);
    const namesSkill = !tool.skill && parametersOf(tool.parameters).some(({ name }) => name === "skill_name");
    const args = checkArguments(tool, namesSkill ? { skill_name: skill.name, ...given } : given);
    let setUpError: unknown;
    const model = modelOnDemand(settings, (error) => setUpError = error);
    const { ok, content } = await callTool(tool, args, { signal, model }, Infinity);
    if (setUpError && !ok) throw setUpError;
    if (ok) print(plain(content).replace(/\n$/, ""));
    else if (!notices.has(content)) printError(content);
    return ok ? EXIT.ok : EXIT.findings;
  } finally {
    await toolbox.close();
  }
}

function parseArguments(text: string): Record<string, unknown> {
  try {
    const args = JSON.parse(text);
    if (isRecord(args)) return args;
    throw new Error("It is another kind of value.");
  } catch (error) {
    throw new InputError(`--args takes a JSON object, such as '{"city": "Oslo"}'. ${messageOf(error)}`);
  }
}

/** The value stays text here: the tool's schema says whether it is a number, a list or an object. */
function parsePair(pair: string): [string, string] {
  const [, name, value] = /^([\w-]+)=(.*)$/s.exec(pair) ?? [];
  if (name !== undefined) return [name, value!];
  throw new InputError(
    `"${pair}" has no name. Give each argument as name=value, in quotes if it has spaces.`,
  );
}

function findTool(toolbox: Toolbox, skillName: string, toolName: string | undefined): Tool {
  const tool = toolbox.find(toolName ?? "");
  if (tool) return tool;
  const offered = toolbox.offered();
  const own = offered.filter(({ skill }) => skill).map((tool) => `\n  ${signature(tool)}`);
  const cause = toolName === undefined
    ? `Name a tool of the skill ${skillName}.`
    : `The skill ${skillName} has no tool "${toolName}".${
      didYouMean(toolName, offered.map(({ name }) => name))
    }`;
  throw new InputError(
    `${cause} ${
      own.length > 0 ? `Its tools:${own.join("")}` : "It has no tools.ts; built-in tools work too."
    }`,
  );
}

/** Most tools never call the model, and must run where none is set up. */
function modelOnDemand(settings: Settings, onSetUpError: (error: unknown) => void): Model {
  let model: Promise<Model> | undefined;
  async function setUp(): Promise<Model> {
    const { requireProvider } = await import("../provider_setup.ts");
    const { createModel } = await import("../../model/provider.ts");
    return createModel(await requireProvider(settings));
  }
  const open = (): Promise<Model> =>
    model ??= setUp().catch((error) => {
      onSetUpError(error);
      throw error;
    });
  return {
    provider: "on demand",
    name: "on demand",
    profile: async (signal) => (await open()).profile(signal),
    complete: async (request, options) => (await open()).complete(request, options),
  };
}
