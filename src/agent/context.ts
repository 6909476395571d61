import { listSkillFiles } from "../skill/files.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";
import { callsForSurroundings } from "../tools/offer.ts";
import type { Surroundings } from "../tools/tool.ts";

/** What a small model reads in a few seconds. */
const BRIEF_TOKENS = 300;

/** Decides what the model is told of where it is. A small one reads slowly, so it is told when a skill calls for it. */
export class Context {
  constructor(
    private readonly surroundings: Surroundings = { facts: "", instructions: "" },
    private readonly isSmall: boolean,
  ) {}

  /** It ends the system prompt, which leaves the start the same in every folder and on every day. */
  get forSystem(): string[] {
    const { facts, instructions } = this.surroundings;
    if (!this.isSmall) return [facts, instructions];
    return estimateTokens(instructions) <= BRIEF_TOKENS ? [instructions] : [];
  }

  /** What goes with a skill's instructions, unless it was told before. */
  forSkill(skill: Skill): string[] {
    if (!this.#isDue(skill)) return [];
    return Object.values(this.surroundings).filter((text) => text && !this.forSystem.includes(text));
  }

  folderOf(skill: Skill): string | undefined {
    // No program can open a folder inside the binary.
    if (skill.source === "bundled" || !this.#isDue(skill)) return undefined;
    return `The folder of the skill ${skill.name}, where its own paths start: ${skill.folder}`;
  }

  #isDue(skill: Skill): boolean {
    return !this.isSmall || callsForSurroundings(skill, listSkillFiles(skill));
  }
}
