import type { FoundQuirks } from "../../runtimes/find_quirks.ts";
import { type Quirk, QUIRKS } from "../../runtimes/quirks.ts";
import type { Problem, SkillFile } from "../rule.ts";
import { dropped, ignored } from "../rules/targets.ts";
import { REMEDIES } from "./remedies.ts";

/** A skill, as far as it is the same for every target. */
export interface Subject extends SkillFile {
  quirks: FoundQuirks;
  /** The path of its tools.ts, if it has one. */
  tools?: string;
  /** Where the body first has each placeholder that it uses. */
  placeholders: [name: string, at: number][];
  /** Its `agents/openai.yaml`. */
  codex: { differences: Difference[]; hidesSkill: boolean };
}

/** What one target does with one skill. */
export interface Difference extends Pick<Problem, "rule" | "at" | "end" | "hint"> {
  /** Follows the names of the targets, as in "would leave this skill out." */
  effect: string;
  /** For the table. Left out where it would stand in every row. */
  brief?: string;
  /** A folder, or "run": it is reported once for all skills in that. */
  oncePer?: string;
}

export function leftOut(quirk: Quirk, at: number): Difference {
  const effect = `would leave out a skill with ${QUIRKS[quirk]}.`;
  return { rule: dropped, at, effect, hint: REMEDIES[quirk], brief: "left out" };
}

export function ignoring(what: string, at: Difference["at"], hint: string): Difference {
  return { rule: ignored, at, effect: `would ignore "${what}".`, hint, brief: `ignores ${what}` };
}
