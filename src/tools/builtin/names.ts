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
