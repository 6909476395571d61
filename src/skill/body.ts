import type { Skill } from "./skill.ts";

const PLACEHOLDER = /\$ARGUMENTS\b|\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}/g;

/** The body as the model gets it. `$1` is left alone, since prices and shell snippets use it too. */
export function renderBody(skill: Pick<Skill, "body" | "folder">, args = ""): string {
  return skill.body.replace(PLACEHOLDER, (placeholder) => placeholder === "$ARGUMENTS" ? args : skill.folder);
}
