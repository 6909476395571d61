/** Puts the built-in tools, the tools of loaded skills and those of MCP servers behind one policy. */
import { dirname } from "node:path";
import { Jobs } from "../process/jobs.ts";
import { Sandbox } from "../process/sandbox/sandbox.ts";
import type { Skill } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { option } from "../support/options.ts";
import { askTool } from "./builtin/ask.ts";
import { fileTools, skillFileTools } from "./builtin/files.ts";
import { BUILT_IN_TOOLS, RESERVED_NAMES } from "./builtin/names.ts";
import { programTools } from "./builtin/programs.ts";
import { searchTools } from "./builtin/search.ts";
import { webTools } from "./builtin/web.ts";
import { McpTools } from "./mcp/tools.ts";
import {
  type ActiveSkill,
  asksToRun,
  callsFor,
  namesPath,
  narrowed,
  type Situation,
  worthOffering,
} from "./offer.ts";
import { hideKeys } from "./policy/environment.ts";
import { hostsInPrompt } from "./policy/hosts.ts";
import { createPolicy, type Policy } from "./policy/policy.ts";
import { SkillTools } from "./skill_tools.ts";
import { readSurroundings } from "./surroundings.ts";
import type { Tool, Toolbox, ToolboxOptions } from "./tool.ts";

/** What a conversation has in common with the tasks that it delegates. */
interface Shared {
  options: ToolboxOptions;
  policy: Policy;
  skillTools: SkillTools;
  jobs: Jobs;
  /** What the prompts so far have asked for. */
  prompt: Situation["prompt"];
  /** Tells the user, once, that commands are not allowed. */
  hintAtCommands(subject: string): void;
}

export function createToolbox(options: ToolboxOptions): Toolbox {
  const { grants, mockedHosts = [], workingFolder, env, trustFile } = options;
  const policy = createPolicy({
    ...options,
    // A command could make the same writes.
    grants: { ...grants, write: grants.write || !!grants.sandbox, hosts: [...grants.hosts, ...mockedHosts] },
  });
  const closedPaths = (): string[] => trustFile ? [dirname(trustFile)] : [];
  const ownSandbox = grants.sandbox && !options.sandbox
    ? new Sandbox({ workingFolder, env, closedPaths })
    : undefined;
  const [jobs, skillTools] = [new Jobs(workingFolder, options.sandbox ?? ownSandbox), new SkillTools(policy)];
  let needsHint = !options.ask && !grants.commands && !grants.sandbox;
  function hintAtCommands(subject: string): void {
    const flags = `${option("grants.commands")} or ${option("grants.sandbox")}`;
    if (needsHint) options.onNotice?.(`${subject} may need commands, which run only with ${flags}.`);
    needsHint = false;
  }
  const prompt = { namesHost: false, namesPath: false, asksToRun: false };
  return {
    ...toolboxOver({ options, policy, skillTools, jobs, prompt, hintAtCommands }),
    notePrompt(text, typed = text) {
      policy.hosts.notePrompt(typed);
      prompt.namesHost ||= hostsInPrompt(text).length > 0;
      prompt.namesPath ||= namesPath(text);
      prompt.asksToRun ||= asksToRun(text);
      if (prompt.asksToRun) hintAtCommands("This task");
    },
    async close() {
      await Promise.all([skillTools.close(), jobs.close(), options.mcp?.close()]);
      await ownSandbox?.close();
    },
  };
}

/** The tools for one history, with its own loaded skills. */
function toolboxOver(shared: Shared): Toolbox {
  const { options, policy, skillTools, jobs, prompt } = shared;
  const active = new Map<string, ActiveSkill>();
  const loaded = (): Skill[] => [...active.values()].map(({ skill }) => skill);
  const mcp = new McpTools(policy);
  const builtIns = [
    ...skillFileTools(policy.files, options.registry),
    ...fileTools(policy.files),
    ...searchTools(policy),
    ...webTools(policy, loaded),
    ...programTools(policy, jobs, loaded),
    askTool(options),
  ].toSorted((a, b) => BUILT_IN_TOOLS.indexOf(a.name) - BUILT_IN_TOOLS.indexOf(b.name));

  const ofSkills = (): Tool[] => [...active.values()].flatMap(({ tools }) => tools);
  const isOfSkill = (name: string): boolean => ofSkills().some((tool) => tool.name === name);
  const ownTools = (): Tool[] =>
    [...builtIns, ...mcp.all.length > 0 ? [mcp.searchTool()] : []].filter(({ name }) => !isOfSkill(name));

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
    const [tools, files]: [Tool[], string[]] = [[], policy.files.filesOf(skill)];
    active.set(skill.name, { skill, files, tools });
    for (const tool of declared) {
      const taken = RESERVED_NAMES.includes(tool.name) || isOfSkill(tool.name);
      const name = taken
        ? `${skill.name.replace(/\W/g, "_").slice(0, 30)}_${tool.name}`.slice(0, 64)
        : tool.name;
      if (taken) {
        problems.push(`The name ${tool.name} is taken, so that tool of ${skill.name} is called ${name}.`);
      }
      tools.push({ ...tool, name });
    }
    if (!options.grants.scripts && callsFor("run_command", skill, files)) {
      shared.hintAtCommands(`The skill ${skill.name}`);
    }
    return problems;
  }

  function offered(minimal: boolean): Tool[] {
    const ofServers = mcp.offered(loaded(), minimal);
    const names = worthOffering({
      active: [...active.values()],
      options,
      prompt,
      hasBackground: jobs.hasBackground,
      serverTools: { offered: ofServers.length, all: mcp.all.length },
      minimal,
    });
    const wanted = ownTools().filter(({ name }) => names.has(name));
    if (!minimal) return [...wanted, ...ofSkills(), ...ofServers];
    // A small model favours the first tool, so the skill that was chosen comes before those that it requires.
    const skills = [...active.values()].reverse();
    return [
      ...skills.flatMap(({ tools }) => tools),
      ...ofServers,
      ...wanted.map((tool) => narrowed(tool, skills)),
    ];
  }

  return {
    activate,
    find(name) {
      const tool = [...ofSkills(), ...ownTools(), ...mcp.all].find((tool) => tool.name === name);
      return tool && withKeysHidden(tool);
    },
    offered: ({ minimal = false } = {}) => offered(minimal).map(withKeysHidden),
    deactivate: (skillName) => void active.delete(skillName),
    filesOf: (skill) => policy.files.filesOf(skill),
    prepare: (signal) => mcp.prepare(signal),
    surroundings: () => readSurroundings(options),
    forDelegate: () => toolboxOver(shared),
    // A delegated task is the model's own text, so the hosts that it names are not thereby allowed.
    notePrompt: (text) => void (prompt.namesPath ||= namesPath(text)),
    close: () => Promise.resolve(),
  };
}
