import type { Skill } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { fileTools } from "./builtin/files.ts";
import { LOAD_SKILL, SEARCH_SKILLS } from "./builtin/names.ts";
import { programTools } from "./builtin/programs.ts";
import { skillFileTools } from "./builtin/skill_files.ts";
import { webTools } from "./builtin/web.ts";
import { type ActiveSkill, namesPath, narrowed, worthOffering } from "./offer.ts";
import { hideKeys } from "./policy/environment.ts";
import { createPolicy } from "./policy/policy.ts";
import { SkillTools } from "./skill_tools.ts";
import type { Tool, Toolbox, ToolboxOptions } from "./tool.ts";

/** The loop supplies these. */
const LOOP_TOOLS = [LOAD_SKILL, SEARCH_SKILLS];

export function createToolbox(options: ToolboxOptions): Toolbox {
  const { grants, mockedHosts = [] } = options;
  const policy = createPolicy({
    ...options,
    grants: { ...grants, hosts: [...grants.hosts, ...mockedHosts] },
  });
  const skillTools = new SkillTools(policy);
  const active = new Map<string, ActiveSkill>();
  const builtIns = [
    ...skillFileTools(policy.files, options.registry),
    ...fileTools(policy.files),
    ...webTools(policy, () => [...active.values()].map(({ skill }) => skill)),
    ...programTools(policy),
  ].map(withKeysHidden);
  let promptNamesPath = false;

  const ofSkills = (): Tool[] => [...active.values()].flatMap(({ tools }) => tools);
  const find = (name: string): Tool | undefined =>
    [...builtIns, ...ofSkills()].find((tool) => tool.name === name);

  function withKeysHidden(tool: Tool): Tool {
    return {
      ...tool,
      async run(args, context) {
        try {
          return hideKeys(options.env, await tool.run(args, context));
        } catch (error) {
          const hidden = hideKeys(options.env, messageOf(error));
          throw hidden === messageOf(error) ? error : new Error(hidden);
        }
      },
    };
  }

  async function activate(skill: Skill, signal: AbortSignal): Promise<string[]> {
    const problems: string[] = [];
    const declared = await skillTools.of(skill, signal).catch((error) => {
      signal.throwIfAborted();
      problems.push(`The tools of ${skill.name} are not available: ${messageOf(error)}`);
      return [];
    });
    const tools: Tool[] = [];
    active.set(skill.name, { skill, files: policy.files.filesOf(skill), tools });
    for (const tool of declared) {
      const taken = LOOP_TOOLS.includes(tool.name) || find(tool.name);
      const name = taken
        ? `${skill.name.replace(/\W/g, "_").slice(0, 30)}_${tool.name}`.slice(0, 64)
        : tool.name;
      if (taken) {
        problems.push(`The name ${tool.name} is taken, so that tool of ${skill.name} is called ${name}.`);
      }
      tools.push(withKeysHidden({ ...tool, name }));
    }
    return problems;
  }

  return {
    activate,
    find,
    deactivate: (skillName) => void active.delete(skillName),
    filesOf: (skill) => policy.files.filesOf(skill),
    close: () => skillTools.close(),
    notePrompt(text) {
      policy.hosts.notePrompt(text);
      promptNamesPath ||= namesPath(text);
    },
    offered({ frugal = false, minimal = frugal } = {}) {
      const names = worthOffering({
        active: [...active.values()],
        grants,
        hasMocks: mockedHosts.length > 0,
        canAsk: options.ask !== undefined,
        promptNamesHost: policy.hosts.promptNamesHost,
        promptNamesPath,
        minimal,
      });
      const wanted = builtIns.filter(({ name }) => names.has(name));
      if (!minimal) return [...wanted, ...ofSkills()];
      // A small model favours the first tool, so the skill that was chosen comes before those that it requires.
      const skills = [...active.values()].reverse();
      return [...skills.flatMap(({ tools }) => tools), ...wanted.map((tool) => narrowed(tool, skills))];
    },
  };
}
