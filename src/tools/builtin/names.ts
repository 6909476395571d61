export const LOAD_SKILL = "load_skill";
export const SEARCH_SKILLS = "search_skills";

/** Apart from the tools themselves, so that checking a name does not load them. */
export const BUILT_IN_TOOLS: string[] = [
  ...[LOAD_SKILL, SEARCH_SKILLS, "read_skill_file", "list_skill_files", "run_skill_script"],
  ...["http_get", "http_post", "read_file", "list_files", "write_file", "run_command"],
];

/** Datasets and skills may write `load_skill_tool` for `load_skill`. */
export function bareName(tool: string): string {
  return tool.replace(/_tool$/, "");
}

/** Claude Code's names for tools, and for their arguments. */
const ALIASES = new Map<string, [tool: string, argumentNames?: Record<string, string>]>([
  ["Read", ["read_file", { file_path: "path" }]],
  ["Write", ["write_file", { file_path: "path" }]],
  ["Glob", ["list_files"]],
  ["Bash", ["run_command"]],
  ["Skill", [LOAD_SKILL, { skill: "skill_name" }]],
  ["WebFetch", ["http_get"]],
]);

/** The one name of a tool, however a dataset or a model spells it. */
export function ownName(tool: string): string {
  return ALIASES.get(tool)?.[0] ?? bareName(tool);
}

export function ownArguments(tool: string, args: Record<string, unknown>): Record<string, unknown> {
  const names = new Map(Object.entries(ALIASES.get(tool)?.[1] ?? {}));
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [names.get(name) ?? name, value]));
}
