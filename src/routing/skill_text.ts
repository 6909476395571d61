import type { Skill } from "../skill/skill.ts";

/** From "Do not use for…", "Not for…" or the like to the end of its sentence. */
const EXCLUSION =
  /\b(?:(?:do not|don['’]t|never)\s+(?:use|trigger|invoke|activate)|not\s+(?:for|intended|to be used)|refuse and|skip\s+(?:when|for|if))\b.*?(?:[.!?;](?=\s|$)|$)/gis;

/** What a skill says about itself, by the name that a match's reasons give each part. */
export function summaryParts(skill: Skill): { name: string; description: string; tags: string } {
  return {
    name: skill.name,
    description: fullDescription(skill).replace(EXCLUSION, " "),
    tags: [...skill.tags, skill.category ?? ""].join(" "),
  };
}

export function summaryOf(skill: Skill): string {
  return Object.values(summaryParts(skill)).join(" ");
}

/** What a skill says it is not for. These words describe its neighbours, so they must not draw requests to it. */
export function exclusionsOf(skill: Skill): string {
  return fullDescription(skill).match(EXCLUSION)?.join(" ") ?? "";
}

function fullDescription({ description, whenToUse }: Skill): string {
  return whenToUse ? `${description}. ${whenToUse}` : description;
}
