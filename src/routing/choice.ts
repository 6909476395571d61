import type { Skill } from "../skill/skill.ts";
import { countIn, lengthOf } from "./postings.ts";
import { CLOSE_LIKENESS, type Lookup } from "./ranking.ts";
import type { Confidence } from "./router.ts";
import type { SkillIndex } from "./skill_index.ts";
import { exclusionsOf } from "./skill_text.ts";
import { wordsOf } from "./words.ts";

export interface Candidate {
  skill: Skill;
  row: number;
  /** Its score over that of the next best skill. */
  lead: number;
  /** From `Embeddings.closeness`. */
  closeness?: number;
}

/** Asking for more loses true matches, and asking for less lets in requests that need no skill. */
const NEEDED: Record<Confidence, { evidence: number; lead: number }> = {
  likely: { evidence: 0.52, lead: 1 },
  sure: { evidence: 1, lead: 2 },
};

/**
 * Whether the best-ranked skill applies at all. Its score cannot say: that is relative to the catalogue, and in
 * a catalogue of one every word is equally telling. So this weighs the words that the skill's summary shares
 * with the request against the chances that there were for words to meet by accident.
 */
export function isConvincing(
  candidate: Candidate,
  lookups: Lookup[],
  index: SkillIndex,
  confidence: Confidence,
): boolean {
  const needed = NEEDED[confidence];
  const { skill, row, lead, closeness = 0 } = candidate;
  const catalogueSize = index.summary.lengths.length;
  const excluded = new Set(wordsOf(exclusionsOf(skill)).map(({ term }) => term));
  // Some skill is always closest in meaning. Only what exceeds the expected best of so many counts.
  let evidence = Math.max(0, closeness - Math.sqrt(2 * Math.log(catalogueSize)));
  let unexplained = 0;

  for (const { term, rarity, isIncidental, entries, spellings } of lookups) {
    const worth = 0.5 + rarity;
    const mentions = countIn(entries.summary, row);
    if (mentions > 0) {
      const emphasis = 1 + 0.7 * Math.log(mentions + countIn(entries.name, row));
      const exclusiveness = 1 - 0.5 * Math.log(entries.summary.length) / Math.log(catalogueSize + 4);
      evidence += worth * emphasis * exclusiveness;
      continue;
    }
    const likeness = spellings.find((near) => countIn(near.entries, row) > 0)?.likeness ?? 0;
    if (excluded.has(term)) evidence -= worth;
    else if (likeness > CLOSE_LIKENESS) evidence += worth * likeness ** 2 / 2;
    if (!isIncidental) unexplained += countIn(entries.body, row) > 0 ? 0.5 : 1;
  }

  const wordiness = 1 + lengthOf(index.summary, row) / 10 + lengthOf(index.body, row) / 100;
  const chances = (1 + unexplained) ** 1.5 * wordiness * catalogueSize ** 0.25;
  return lead >= needed.lead && evidence > needed.evidence * chances ** 0.25;
}
