import { listSkills } from "../agent/listing.ts";
import type { Skill } from "../skill/skill.ts";
import { SEARCH_SKILLS } from "../tools/builtin/names.ts";

/** Less of a description than this says no more than the name. */
const LEAST_ABOUT = 40;

/** The skills in at most `room` characters: in full, else with shorter descriptions, else by name. */
export function describeCatalogue(skills: readonly Skill[], room: number): string {
  if (skills.length === 0) return "No skills were found.";
  // No more than this many names could fit, and a collection may hold thousands.
  const names = skills.slice(0, room).map(({ name }) => name);
  if (skills.length * LEAST_ABOUT < room) {
    const lines = skills.map((skill) => listSkills([skill]));
    const whole = `Skills:\n${lines.join("\n")}`;
    if (whole.length <= room) return whole;
    for (let about = room; about >= LEAST_ABOUT; about--) {
      const short = lines.map((line, at) => shorten(line, `- ${names[at]}: `.length + about));
      const text = `Skills, which ${SEARCH_SKILLS} describes in full:\n${short.join("\n")}`;
      if (text.length <= room) return text;
    }
  }
  for (let count = names.length;; count--) {
    const rest = skills.length - count;
    const text = `Skills, which ${SEARCH_SKILLS} describes: ${names.slice(0, count).join(", ")}` +
      (rest > 0 ? `\nThere are ${rest} more: find them with ${SEARCH_SKILLS}, by words for the task.` : "");
    if (text.length <= room || count === 0) return text;
  }
}

function shorten(line: string, length: number): string {
  if (line.length <= length) return line;
  return `${line.slice(0, length - 1).replace(/[,;.]? \S{0,20}$/, "").toWellFormed()}…`;
}
