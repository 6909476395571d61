/** Decides whether the best-ranked skill applies to a request at all. */
import type { Skill } from "../skill/skill.ts";
import { countIn } from "./postings.ts";
import type { Lookup } from "./ranking.ts";
import { exclusionsOf, type Field, type SkillIndex } from "./skill_index.ts";
import { wordsOf } from "./words.ts";

/** `sure` takes only a choice that is not worth asking a model about. */
export type Confidence = "likely" | "sure";

export interface Candidate {
  skill: Skill;
  row: number;
  /** Its score divided by that of the next best skill. */
  lead: number;
  /** From `Embeddings.closeness`. */
  closeness?: number;
}

/** Asking for more loses true matches, and asking for less lets in requests that need no skill. */
const NEEDED: Record<Confidence, { evidence: number; lead: number }> = {
  likely: { evidence: 0.51, lead: 1 },
  sure: { evidence: 1, lead: 2 },
};

/**
 * The score cannot decide this, because it is relative to the catalogue: in a catalogue of one, every word is
 * equally telling. So this weighs the words that the skill's summary shares with the request against the chances
 * that words had to meet by accident.
 */
export function isConvincing(
  { skill, row, lead, closeness = 0 }: Candidate,
  lookups: Lookup[],
  index: SkillIndex,
  confidence: Confidence,
): boolean {
  const catalogueSize = index.summary.lengths.length;
  // Some skill is always the closest in meaning, so only what exceeds the expected best of so many counts.
  let evidence = Math.max(0, closeness - Math.sqrt(2 * Math.log(catalogueSize)));
  let unexplained = 0;
  const excluded = new Set(wordsOf(exclusionsOf(skill)).map(({ term }) => term));

  for (const { term, rarity, isIncidental, entries } of lookups) {
    const countOf = (field: Field): number => countIn(entries[field][0]!, row);
    const worth = 0.5 + rarity;
    if (countOf("summary") > 0) {
      const emphasis = 1 + 0.7 * Math.log(countOf("summary") + countOf("name"));
      const exclusiveness = 1 - 0.5 * Math.log(entries.summary[0]!.length) / Math.log(catalogueSize + 4);
      evidence += worth * emphasis * exclusiveness;
      continue;
    }
    if (excluded.has(term)) evidence -= worth;
    if (!isIncidental) unexplained += countOf("body") > 0 ? 0.5 : 1;
  }

  const wordiness = 1 + index.summary.lengths[row]! / 10 + index.body.lengths[row]! / 100;
  const chances = (1 + unexplained) ** 1.5 * wordiness * catalogueSize ** 0.25;
  const needed = NEEDED[confidence];
  return lead >= needed.lead && evidence > needed.evidence * chances ** 0.25;
}
