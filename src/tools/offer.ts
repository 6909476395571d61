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
  prompt: { namesHost: boolean; namesPath: boolean; asksToRun: boolean };
  hasBackground: boolean;
  /** The tools of MCP servers, and those of them that are shown. */
  mcp: { all: Tool[]; offered: Tool[] };
  /** True for a small model. */
  minimal: boolean;
}

const MAX_CHOICES = 20;
const FILE_TOOLS = ["read_file", "list_files", "search_files", "edit_file"];
/** A small model fills in every argument that it sees, so these are shown only if a skill mentions them. */
const ADVANCED_ARGUMENTS: Record<string, RegExp> = {
  start_line: /\bstart_line\b/,
  line_count: /\b(start_line|line_count)\b/,
  glob: /\bglob\b/i,
  ignore_case: /\bignore_case\b/,
  context: /`context`/,
  replace_all: /\breplace_all\b/,
  timeout: /`timeout`/,
  background: /\bin the background\b|background`/i,
};

// A relative path, a file's name, or a slash with a long enough word before it to rule out "and/or" and "km/h".
const PATH =
  /(^|[\s"'`(])(\.{0,2}|~)\/[\p{L}.]|\\\p{L}|[\p{L}\p{N}_]\.[a-z][a-z\d]{0,7}\b|\p{L}{3}\/(?!or\b)/u;
const FILE_WORD = /\b(files?|folders?|director(y|ies)|readme|makefile|dockerfile)\b/i;

/** Phrases by which a generic skill implies a tool without naming it. */
const WORDINGS: Record<string, RegExp> = {
  edit_file: /\b(edit|modify|refactor|patch|fix (the|a|an|each|it|code))\b/i,
  search_files: /\b(grep|ripgrep|search (\w+ ){0,2}(code|codebase|files|repo|repository|project))\b/i,
  run_command:
    /^\s*```(bash|sh|shell|zsh|console)\b|\b(run|execute):? (`|(the |all )?(tests?|commands?)\b)/im,
  delegate: /\bsub-?agents?\b/i,
  ask_user: /\bask (the|your) (user|human)\b/i,
  search_tools: /\bMCP\b|\bmcp__/,
};
const SURROUNDINGS =
  /\b(AGENTS|CLAUDE)\.md\b|\b(today|current (date|year|directory|folder)|working (directory|folder)|cwd|YYYY|operating system)\b/i;
export const ASKS_TO_RUN =
  /\b(run|execute):? (`|((the|my|our|all|this|a|unit|shell) )*(tests?|commands?|scripts?|build|linter|git|npm|make|ls|pytest|python3?)\b)/i;

export function namesPath(prompt: string): boolean {
  const text = prompt.replace(/\bhttps?:\/\/\S+|\b(e\.g|i\.e|[ap]\.m)\b/g, "");
  return PATH.test(text) || FILE_WORD.test(text);
}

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
  // A small model is shown these tools only if a loaded skill calls for them.
  const isWorthShowing = (tool: string): boolean => !minimal || isCalledFor(tool);
  const mayAsk = options.ask !== undefined && !minimal && (general.length > 0 || !!options.readyToAct);
  const hasFiles = active.some(({ files }) => filesForModel(files).length > 0);
  const reads = !minimal || prompt.namesPath;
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
    edit_file: (writes || (options.ask !== undefined && reads && isCalledFor("edit_file"))) &&
      isWorthShowing("edit_file"),
    http_get: fetches,
    http_post: fetches && !minimal,
    run_command: grants.commands || mayAsk ||
      (grants.sandbox && (prompt.asksToRun || isWorthShowing("run_command"))),
    command_output: situation.hasBackground,
    ask_user: isWorthShowing("ask_user"),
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
    const mention = ADVANCED_ARGUMENTS[name];
    const values = choices[name] ?? [];
    if (mention && !active.some(({ skill }) => mention.test(skill.body))) return [];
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

/** Whether a skill declares a built-in tool, names it in its text or, if it is general, describes its work. */
export function callsFor(tool: string, skill: Skill, files: string[]): boolean {
  const aliases = [...ALIASES].flatMap(([alias, own]) => own.tool === tool ? alias : []);
  // "Edit" and "delegate" are ordinary words too.
  const names = [tool, ...aliases].map((name) =>
    /_|[a-z][A-Z]/.test(name) ? `\\b${name}\\b` : `\`${name}[\`(]|\\b${name}\\** tool\\b`
  );
  const { body } = skill;
  return declaredTools(skill).includes(tool) || new RegExp(names.join("|")).test(body) ||
    (isGeneral(skill, files) && WORDINGS[tool]?.test(body) === true);
}

/** Whether a skill has a use for the date, the folders and the project's instructions. */
export function callsForSurroundings(skill: Skill, files: string[]): boolean {
  return (!files.includes(TOOLS_FILE) && SURROUNDINGS.test(skill.body)) ||
    callsFor("run_command", skill, files);
}
