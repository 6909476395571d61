/** Guesses which built-in tools a skill or a prompt needs. */
import type { Skill } from "../skill/skill.ts";
import { ALIASES, ownName } from "./builtin/names.ts";

/** How instructions that were written for any agent ask for a tool, without naming it. */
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
const ASKS_TO_RUN =
  /\b(run|execute):? (`|((the|my|our|all|this|a|unit|shell) )*(tests?|commands?|scripts?|build|linter|git|npm|make|ls|pytest|python3?)\b)/i;

/** A skill that names no tools, and brings none, was written for an agent that has them all. */
export function isGeneral(skill: Skill, files: string[]): boolean {
  return skill.tools.length === 0 && !files.includes("tools.ts");
}

/** The tools that a skill lists in `tools` and `allowed-tools`, by our names for them. */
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
  return (!files.includes("tools.ts") && SURROUNDINGS.test(skill.body)) ||
    callsFor("run_command", skill, files);
}

export function asksToRun(prompt: string): boolean {
  return ASKS_TO_RUN.test(prompt);
}
