import type { Skill } from "../../skill/skill.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { style, terminalWidth } from "../output.ts";

const MAX_NAME_COLUMN = 32;

/** One line a skill, by name. On a terminal, descriptions are cut to its width. */
export function skillTable(skills: readonly Skill[], loaded: readonly string[] = []): string {
  const nameWidth = Math.min(
    MAX_NAME_COLUMN,
    skills.reduce((widest, { name }) => Math.max(widest, name.length), 0),
  );
  const room = Deno.stdout.isTerminal() ? Math.max(20, terminalWidth() - nameWidth - 12) : Infinity;
  return byName(skills).map(({ name, source, description }) => {
    const status = loaded.includes(name) ? style.green("loaded ") : style.dim(source.padEnd(7));
    return `${style.bold(oneLine(name).padEnd(nameWidth))}  ${status}  ${oneLine(description, room)}`;
  }).join("\n");
}

export function byName(skills: readonly Skill[]): Skill[] {
  return skills.toSorted((a, b) => a.name < b.name ? -1 : 1);
}
