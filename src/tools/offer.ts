/** Decides which built-in tools a model is shown, since each schema costs tokens and confuses a small model. */
import { TOOLS_FILE } from "../process/isolate/modules.ts";
import { looksLikeScript } from "../process/scripts/interpreters.ts";
import type { Skill } from "../skill/skill.ts";
import { ALIASES, ownName } from "./builtin/names.ts";
import { parametersOf } from "./call.ts";
import { hostsOfSkill } from "./policy/hosts.ts";
import type { Tool, ToolboxOptions } from "./tool.ts";

export interface ActiveSkill {
  skill: Skill;
  files: string[];
  tools: Tool[];
}

interface Situation {
  active: ActiveSkill[];
  options: Pick<ToolboxOptions, "grants" | "ask" | "askUser" | "mockedHosts" | "readyToAct">;
  prompt: { namesHost: boolean; namesPath: boolean };
  hasBackground: boolean;
  /** The tools of MCP servers, and those of them that are shown. */
  mcp: { all: Tool[]; offered: Tool[] };
  /** True for a small model. */
  minimal: boolean;
}

const MAX_CHOICES = 20;
export const FILE_TOOLS = ["read_file", "list_files", "search_files", "edit_file"];
/** A small model fills in every argument that it sees, so these are shown only if a skill names them. */
const ADVANCED_ARGUMENTS = [
  ...["start_line", "line_count", "glob", "ignore_case", "context", "replace_all"],
  ...["timeout", "background"],
];
const SHELL_BLOCK = /^\s*```(bash|sh|shell|zsh|console)\b/m;

export function chooseTools(builtIns: Tool[], situation: Situation): Tool[] {
  const { active, mcp: { offered: ofServers }, minimal } = situation;
  const names = namesToOffer(situation);
  const wanted = builtIns.filter(({ name }) => names.has(name));
  if (!minimal) return [...wanted, ...active.flatMap(({ tools }) => tools), ...ofServers];
  // A small model favours the first tool, so the skill that was chosen comes before those that it requires.
  const skills = active.toReversed();
  const ofSkills = skills.flatMap(({ tools }) => tools);
  return [...ofSkills, ...ofServers, ...wanted.map((tool) => narrowed(tool, skills))];
}

function namesToOffer(situation: Situation): Set<string> {
  const { active, prompt, mcp, minimal, options: { grants, ...options } } = situation;
  const general = active.filter(({ skill, files }) => isGeneral(skill, files));
  const isCalledFor = (tool: string): boolean =>
    active.some(({ skill, files }) => callsFor(tool, skill, files));
  // With no skill that brings or lists its own tools, the built-in ones have to do the work.
  const isOpen = general.length === active.length;
  const isWorthShowing = (tool: string): boolean => !minimal || isOpen || isCalledFor(tool);
  const mayAsk = options.ask !== undefined && !minimal && (general.length > 0 || !!options.readyToAct);
  const hasFiles = active.some(({ files }) => filesForModel(files).length > 0);
  const reads = !minimal || isOpen || prompt.namesPath;
  const writes = ((grants.write || !!grants.sandbox) && reads) || mayAsk;
  const hasHosts = ({ skill }: ActiveSkill): boolean =>
    !!options.mockedHosts?.length || (minimal ? skill.hosts : hostsOfSkill(skill)).length > 0;
  const fetches = prompt.namesHost || grants.hosts.length > 0 || general.some(hasHosts);
  const wanted = {
    read_skill_file: hasFiles,
    list_skill_files: hasFiles && !minimal,
    run_skill_script: active.some(({ files }) => files.some(looksLikeScript)),
    read_file: reads,
    list_files: reads,
    search_files: isWorthShowing("search_files"),
    write_file: writes,
    edit_file: (writes || (options.ask !== undefined && reads && (minimal || isCalledFor("edit_file")))) &&
      isWorthShowing("edit_file"),
    http_get: fetches,
    http_post: fetches && !minimal,
    run_command: grants.commands || mayAsk || (grants.sandbox && isWorthShowing("run_command")),
    command_output: situation.hasBackground,
    ask_user: !minimal || isCalledFor("ask_user"),
    search_tools: mcp.offered.length < mcp.all.length &&
      (!minimal || (mcp.offered.length === 0 && isCalledFor("search_tools"))),
  };
  const names = new Set(Object.entries(wanted).flatMap(([name, isWanted]) => isWanted ? name : []));
  for (const name of active.flatMap(({ skill }) => skill.tools.map(ownName))) {
    // With no file named, a small model would invent one to read.
    if (reads || !FILE_TOOLS.includes(name)) names.add(name);
  }
  // The model has to read what a search finds, and may have to change it.
  if (minimal && names.has("search_files")) {
    names.add("read_file");
    if ((grants.write || grants.sandbox || options.ask) && isCalledFor("edit_file")) names.add("edit_file");
  }
  if (!options.askUser) names.delete("ask_user");
  return names;
}

/** A built-in tool as a small model is shown it: with the names and paths of skills as lists to choose from. */
function narrowed(tool: Tool, active: ActiveSkill[]): Tool {
  const owners = active.filter(({ files }) => filesForModel(files).length > 0);
  const files = [...new Set(owners.flatMap(({ files }) => filesForModel(files)))];
  const choices: Record<string, string[]> = {
    skill_name: owners.map(({ skill }) => skill.name),
    file_path: files,
    script: files.filter(looksLikeScript),
  };
  const properties = parametersOf(tool.parameters).flatMap(({ name, schema }) => {
    const values = choices[name] ?? [];
    if (ADVANCED_ARGUMENTS.includes(name) && !active.some(({ skill }) => mentions(skill.body, name))) {
      return [];
    }
    return [[name, values.length > 0 && values.length <= MAX_CHOICES ? { enum: values } : schema]];
  });
  return { ...tool, parameters: { ...tool.parameters, properties: Object.fromEntries(properties) } };
}

/** The files that a model may have a use for: not the licence, and not the code behind the skill's tools. */
export function filesForModel(files: string[]): string[] {
  const hasTools = files.includes(TOOLS_FILE);
  const isToolCode = (path: string): boolean => hasTools && path.endsWith(".ts") && !looksLikeScript(path);
  return files.filter((path) => !isToolCode(path) && !/^licen[sc]e\b/i.test(path));
}

/** A skill that neither lists nor defines tools is assumed to expect all the built-in ones. */
export function isGeneral(skill: Skill, files: string[]): boolean {
  return skill.tools.length === 0 && !files.includes(TOOLS_FILE);
}

export function declaredTools({ tools, allowedTools = [] }: Skill): string[] {
  return [...tools, ...allowedTools].map(ownName);
}

/** Whether the text has this name as code. "edit" and "context" are ordinary words too, so they need backticks. */
export function mentions(text: string, name: string): boolean {
  return new RegExp(/_|[a-z][A-Z]/.test(name) ? `\\b${name}\\b` : `\`${name}[\`(:]`).test(text);
}

/** Whether a skill declares a built-in tool or names it, or has a shell block for `run_command`. */
export function callsFor(tool: string, skill: Skill, files: string[]): boolean {
  const aliases = [...ALIASES].flatMap(([alias, own]) => own.tool === tool ? alias : []);
  return declaredTools(skill).includes(tool) ||
    [tool, ...aliases].some((name) => mentions(skill.body, name)) ||
    (tool === "run_command" && isGeneral(skill, files) && SHELL_BLOCK.test(skill.body));
}

/** Whether a skill has a use for the date, the folders and the project's instructions. */
export function callsForSurroundings(skill: Skill, files: string[]): boolean {
  return /\b(AGENTS|CLAUDE)\.md\b/.test(skill.body) || callsFor("run_command", skill, files);
}
