/** Puts the built-in tools, the tools of loaded skills and those of MCP servers behind one policy. */
import { dirname, resolve } from "node:path";
import { Jobs } from "../process/jobs.ts";
import { Sandbox } from "../process/sandbox/sandbox.ts";
import type { Skill } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { askTool } from "./builtin/ask.ts";
import { fileTools } from "./builtin/files.ts";
import { BUILT_IN_TOOLS, RESERVED_NAMES } from "./builtin/names.ts";
import { programTools } from "./builtin/programs.ts";
import { searchTools } from "./builtin/search.ts";
import { webTools } from "./builtin/web.ts";
import { behindPolicy, offeredOf, searchTool, type ServerTool } from "./mcp/tools.ts";
import { namedPaths } from "./named_paths.ts";
import { type ActiveSkill, callsFor, chooseTools } from "./offer.ts";
import { hideKeys } from "./policy/environment.ts";
import { hostsInPrompt } from "./policy/hosts.ts";
import { createPolicy, type Policy } from "./policy/policy.ts";
import { SkillTools } from "./skill_tools.ts";
import { readSurroundings } from "./surroundings.ts";
import type { Tool, Toolbox, ToolboxOptions } from "./tool.ts";

/** It only brings the user a hint about the flags for commands, and decides nothing that a model sees. */
const ASKS_TO_RUN =
  /\b(run|execute):? (`|((the|my|our|all|this|a|unit|shell) )*(tests?|commands?|scripts?|build|linter|git|npm|make|ls|pytest|python3?)\b)/i;

export function createToolbox(options: ToolboxOptions): Toolbox {
  const { grants, mockedHosts = [], workingFolder, addedFolders, env, trustFile } = options;
  const policy = createPolicy({
    ...options,
    // The sandbox grant implies `write`, since a sandboxed command could make the same writes.
    grants: { ...grants, write: grants.write || !!grants.sandbox, hosts: [...grants.hosts, ...mockedHosts] },
  });
  const closedPaths = (): string[] => trustFile ? [dirname(trustFile)] : [];
  const needsSandbox = grants.sandbox && !options.sandbox;
  const ownSandbox = needsSandbox
    ? new Sandbox({ workingFolder, addedFolders, env, closedPaths })
    : undefined;
  const jobs = new Jobs(workingFolder, options.sandbox ?? ownSandbox);
  const skillTools = new SkillTools(policy);
  const pathsIn = (text: string) => namedPaths(text, workingFolder);
  /** What the prompts so far have asked for. */
  const prompt = { namesHost: false, namesPath: false };

  let needsHint = !options.ask && !grants.commands && !grants.sandbox;
  function hintAtCommands(subject: string): void {
    const flags = `${option("grants.commands")} or ${option("grants.sandbox")}`;
    if (needsHint) options.onNotice?.(`${subject} may need commands, which run only with ${flags}.`);
    needsHint = false;
  }

  /** The tools of the conversation or of a task that it delegates. Each has its own loaded skills. */
  function scopedToolbox(): Toolbox {
    const active = new Map<string, ActiveSkill>();
    const loaded = (): Skill[] => [...active.values()].map(({ skill }) => skill);
    const builtIns = builtInTools(policy, jobs, loaded);
    let ofServers: ServerTool[] = [];
    const foundBySearch = new Set<string>();

    const ofSkills = (): Tool[] => [...active.values()].flatMap(({ tools }) => tools);
    const isOfSkill = (name: string): boolean => ofSkills().some((tool) => tool.name === name);
    function ownTools(): Tool[] {
      const search = ofServers.length > 0 ? [searchTool(ofServers, foundBySearch)] : [];
      return [...builtIns, ...search].filter(({ name }) => !isOfSkill(name));
    }

    return {
      async activate(skill, signal) {
        const problems: string[] = [];
        const declared = await skillTools.of(skill, signal).catch((error) => {
          signal.throwIfAborted();
          problems.push(`The tools of ${skill.name} are not available: ${messageOf(error)}`);
          return [];
        });
        const tools: Tool[] = [];
        const files = policy.files.filesOf(skill);
        active.set(skill.name, { skill, files, tools });
        for (const tool of declared) {
          let { name } = tool;
          if (RESERVED_NAMES.includes(name) || isOfSkill(name)) {
            name = `${skill.name.replace(/\W/g, "_").slice(0, 30)}_${name}`.slice(0, 64);
            problems.push(`The name ${tool.name} is taken, so that tool of ${skill.name} is called ${name}.`);
          }
          tools.push({ ...tool, name });
        }
        const needsCommands = !grants.scripts && callsFor("run_command", skill, files);
        if (needsCommands) hintAtCommands(`The skill ${skill.name}`);
        return problems;
      },
      find(name) {
        const tool = [...ofSkills(), ...ownTools(), ...ofServers].find((tool) => tool.name === name);
        return tool && withKeysHidden(tool, env);
      },
      offered({ minimal = false } = {}) {
        const mcp = { all: ofServers, offered: offeredOf(ofServers, foundBySearch, loaded(), minimal) };
        const { hasBackground } = jobs;
        const situation = { active: [...active.values()], options, prompt, hasBackground, mcp, minimal };
        return chooseTools(ownTools(), situation).map((tool) => withKeysHidden(tool, env));
      },
      async prepare(signal) {
        ofServers = (await options.mcp?.tools(signal) ?? []).map((spec) => behindPolicy(spec, policy));
      },
      deactivate: (skillName) => void active.delete(skillName),
      filesOf: (skill) => policy.files.filesOf(skill),
      pathsIn,
      isFile: (path) => statOrNothing(resolve(workingFolder, path))?.isFile === true,
      surroundings: () => readSurroundings(options),
      forDelegate: scopedToolbox,
      // The model writes a delegated task's prompt, so naming a host in it does not allow that host.
      notePrompt(text) {
        prompt.namesPath ||= pathsIn(text).length > 0;
      },
      close: () => Promise.resolve(),
    };
  }

  return {
    ...scopedToolbox(),
    notePrompt(text, typed = text) {
      policy.hosts.notePrompt(typed);
      prompt.namesHost ||= hostsInPrompt(text).length > 0;
      prompt.namesPath ||= pathsIn(text).length > 0;
      if (ASKS_TO_RUN.test(text)) hintAtCommands("This task");
    },
    async close() {
      await Promise.all([skillTools.close(), jobs.close(), options.mcp?.close()]);
      await ownSandbox?.close();
    },
  };
}

function builtInTools(policy: Policy, jobs: Jobs, loaded: () => Skill[]): Tool[] {
  return [
    ...fileTools(policy.files, policy.options.registry),
    ...searchTools(policy),
    ...webTools(policy, loaded),
    ...programTools(policy, jobs, loaded),
    askTool(policy.options),
  ].toSorted((a, b) => BUILT_IN_TOOLS.indexOf(a.name) - BUILT_IN_TOOLS.indexOf(b.name));
}

function withKeysHidden(tool: Tool, env: ToolboxOptions["env"]): Tool {
  return {
    ...tool,
    async run(args, context) {
      try {
        return hideKeys(env, await tool.run(args, context));
      } catch (error) {
        const hidden = hideKeys(env, messageOf(error));
        throw hidden === messageOf(error) ? error : new Error(hidden);
      }
    },
  };
}
