/** The names of the built-in tools and their aliases. They have their own file so that checking a name loads no tool. */
import { isRecord } from "../../support/json.ts";

export const LOAD_SKILL = "load_skill";
export const SEARCH_SKILLS = "search_skills";
export const READ_SKILL_FILE = "read_skill_file";
export const DELEGATE = "delegate";
export const MCP_PREFIX = "mcp__";

/** A skill's tool is renamed if it has one of these names. It may override any other built-in tool. */
export const RESERVED_NAMES: string[] = [
  ...[LOAD_SKILL, SEARCH_SKILLS, READ_SKILL_FILE, "list_skill_files"],
  ...["read_file", "list_files", "write_file"],
  ...["http_get", "http_post", "run_skill_script", "run_command"],
];

/** They are offered in this order. */
export const BUILT_IN_TOOLS: string[] = [
  ...RESERVED_NAMES,
  ...["search_files", "edit_file", "command_output", "ask_user", "search_tools", DELEGATE],
];

/** Datasets and skills may write `load_skill_tool` for `load_skill`. */
export function bareName(tool: string): string {
  return tool.replace(/_tool$/, "");
}

type Arguments = Record<string, unknown>;

export interface Alias {
  tool: string;
  /** Our name for each argument, or a function that turns its value into our arguments. */
  renames?: Record<string, string | ((value: unknown) => Arguments)>;
  /** Arguments that are dropped, since without them the result is the same or only longer. */
  needless?: string[];
}

/** The dropped arguments that a model would expect to work: a filter by file type, and a skill's arguments. */
export const UNSUPPORTED_ARGUMENTS = ["type", "args"];

const TASK: Alias = {
  tool: DELEGATE,
  renames: { prompt: "task" },
  needless: ["description", "subagent_type", "model", "run_in_background"],
};

/** Claude Code's names for tools, and for their arguments. */
export const ALIASES: ReadonlyMap<string, Alias> = new Map(Object.entries<Alias>({
  Read: { tool: "read_file", renames: { file_path: "path", offset: "start_line", limit: "line_count" } },
  Write: { tool: "write_file", renames: { file_path: "path" } },
  Edit: { tool: "edit_file", renames: { file_path: "path", old_string: "old_text", new_string: "new_text" } },
  Grep: {
    tool: "search_files",
    renames: { "-i": "ignore_case", "-A": "context", "-B": "context", "-C": "context" },
    needless: ["-n", "output_mode", "head_limit", "type"],
  },
  Glob: { tool: "list_files", renames: { pattern: "glob" } },
  Bash: {
    tool: "run_command",
    renames: { run_in_background: "background", timeout: (ms) => ({ timeout: Number(ms) / 1000 }) },
    needless: ["description"],
  },
  Task: TASK,
  Agent: TASK,
  AskUserQuestion: { tool: "ask_user", renames: { questions: asOneQuestion } },
  Skill: { tool: LOAD_SKILL, renames: { skill: "skill_name" }, needless: ["args"] },
  WebFetch: { tool: "http_get", needless: ["prompt"] },
}));

function asOneQuestion(questions: unknown): Arguments {
  const all = [questions].flat().filter(isRecord).map(({ question, options }) => ({
    question,
    options: [options ?? []].flat().map((option) => isRecord(option) ? option.label : option),
  }));
  if (all.length === 1) return all[0]!;
  return { question: all.map(({ question, options }) => `${question} ${options.join(" / ")}`).join("\n") };
}

/** The canonical name of a tool, however a dataset or a model spells it. */
export function ownName(tool: string): string {
  return ALIASES.get(tool)?.tool ?? bareName(tool);
}

/** Renames the arguments of a call to our own names, if `tool` is an alias. */
export function ownArguments(tool: string, args: Arguments): Arguments {
  return translated({ renames: ALIASES.get(tool)?.renames }, args);
}

/**
 * The arguments that `alias` would have had for a call of our `tool`, if it would have made that call. Claude Code
 * reads a skill's files and runs its scripts as it does any other, and its paths have a folder before them.
 */
export function aliasArguments(alias: string, tool: string, args: Arguments): Arguments | undefined {
  const inSkill = (path: unknown): string => `./${args.skill_name}/${path}`;
  if (alias === "Read" && tool === READ_SKILL_FILE) return { file_path: inSkill(args.file_path) };
  if (alias === "Bash" && tool === "run_skill_script") {
    return { command: [inSkill(args.script), args.args ?? []].flat().join(" ") };
  }
  const { tool: own, renames = {} } = ALIASES.get(alias) ?? {};
  if (own !== tool) return undefined;
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => {
      const theirs = Object.keys(renames).find((key) => renames[key] === name) ?? name;
      return [theirs, theirs === "file_path" ? `./${value}` : value];
    }),
  );
}

/** The arguments with which our own tool would run a call of an alias. */
export function translated(alias: Omit<Alias, "tool">, args: Arguments): Arguments {
  const renames = new Map(Object.entries(alias.renames ?? {}));
  const entries = Object.entries(args).flatMap(([name, value]): [string, unknown][] => {
    const own = renames.get(name) ?? name;
    if (typeof own === "string") return [[own, value]];
    return value === null ? [] : Object.entries(own(value));
  });
  return Object.fromEntries(entries.filter(([name]) => !alias.needless?.includes(name)));
}
