import type { FoundQuirks } from "../../runtimes/find_quirks.ts";
import type { Problem, SkillFile } from "../rule.ts";

/** A skill, as far as it is the same for every target. */
export interface Subject extends SkillFile {
  quirks: FoundQuirks;
  /** Its `agents/openai.yaml`. */
  codex: { differences: Difference[]; hidesSkill: boolean };
}

/** What one target does with one skill. */
export interface Difference extends Pick<Problem, "rule" | "at" | "end" | "hint"> {
  /** Follows the names of the targets, as in "would leave this skill out." */
  effect: string;
  /** For the table. Left out where it would stand in every row. */
  brief?: string;
  /** Reports it once for all skills of this folder, or with "" for all that are checked. */
  collection?: string;
}
