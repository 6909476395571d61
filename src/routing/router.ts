import type { Skill, SkillRegistry } from "../skill/skill.ts";

export interface Reason {
  word: string;
  fields: string[];
  /** The skill only has a word that is spelt alike. */
  near?: true;
}

export interface Match {
  skill: Skill;
  score: number;
  /** Why it matched: words of the query, and the parts of the skill that hold them. */
  reasons: Reason[];
}

/** `sure` takes only a choice that is not worth asking a model about. */
export type Confidence = "likely" | "sure";

export interface Router {
  /** Best first; skills that match nothing are left out. Includes skills that only the user may invoke. */
  search(query: string, limit: number, signal?: AbortSignal): Promise<Match[]>;
  /** The skill to load with no model's help, or nothing when the evidence is too thin. */
  choose(query: string, signal?: AbortSignal, confidence?: Confidence): Promise<Skill | undefined>;
}

/** The skills that a command works with, and the means to rank them. */
export interface Catalogue {
  registry: SkillRegistry;
  router: Router;
}
