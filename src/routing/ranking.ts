/** Scores skills against the words of a request with BM25, and explains a match. */
import type { Skill } from "../skill/skill.ts";
import { countIn, countOf, entriesOf, rowOf } from "./postings.ts";
import type { QueryWord } from "./query.ts";
import { type Field, FIELDS, forEachField, type SkillIndex, summaryParts } from "./skill_index.ts";
import { trigramsOf, wordsOf } from "./words.ts";

/** What each signal adds to a score. The index does not depend on these, and each search reads them afresh. */
export const WEIGHTS = {
  name: 0.5,
  summary: 0.5,
  trigrams: 0.5,
  body: 1.25,
  /** For one standard deviation of closeness in meaning. It is worth about one telling word. */
  meaning: 3.5,
  /** For the commonest word, where the rarest has 1. */
  commonWord: 0.4,
};

/** BM25's `k1`: how quickly further mentions of a word stop adding to the score. */
const SATURATION = 2;
/** BM25's `b`: how fully a long text is discounted. */
const LENGTH_DISCOUNT: Record<Field, number> = { name: 0.75, summary: 0.5, trigrams: 0.5, body: 0.85 };

export interface Reason {
  word: string;
  fields: string[];
  /** The skill only has a word that is spelt alike. */
  near?: true;
}

/** A word of the query, with the entries of each term that it gives in each field. Only `trigrams` has several. */
export interface Lookup extends QueryWord {
  entries: Record<Field, Uint32Array[]>;
}

export function lookUp(word: QueryWord, index: SkillIndex): Lookup {
  const entries = forEachField((field) =>
    FIELDS[field].termsOf(word.term).map((term) => entriesOf(index[field], term))
  );
  return { ...word, entries };
}

/** One score for each row, which is 0 where nothing matches. */
export function scoreRows(lookups: Lookup[], index: SkillIndex): Float64Array {
  const rows = index.name.lengths.length;
  const scores = new Float64Array(rows);
  const held = new Uint8Array(rows);

  forEachField((field) => {
    const [{ lengths }, discount] = [index[field], LENGTH_DISCOUNT[field]];
    // In a small catalogue, nearly every passing word of a body is unique to it, and would look telling.
    const fieldWeight = WEIGHTS[field] * (field === "body" ? rows / (rows + 25) : 1);
    const averageLength = lengths.reduce((sum, length) => sum + length, 0) / rows;
    for (const { entries: { [field]: terms }, rarity } of lookups) {
      const weight = fieldWeight * (WEIGHTS.commonWord + (1 - WEIGHTS.commonWord) * rarity) / terms.length;
      held.fill(0);
      for (const entries of terms) for (let at = 0; at < entries.length; at++) held[rowOf(entries[at]!)]!++;
      for (const entries of terms) {
        const idf = Math.log(1 + (rows - entries.length + 0.5) / (entries.length + 0.5));
        for (let at = 0; at < entries.length; at++) {
          const row = rowOf(entries[at]!);
          if (!isEnough(held[row]!, terms.length)) continue;
          const count = countOf(entries[at]!);
          const damping = SATURATION * (1 - discount + discount * lengths[row]! / averageLength);
          scores[row]! += weight * idf * count * (SATURATION + 1) / (count + damping);
        }
      }
    }
  });
  return scores;
}

/** A skill shares one of a word's trigrams by chance, so it must hold all of them, or several and at least half. */
function isEnough(held: number, terms: number): boolean {
  return held > 1 ? held * 2 >= terms : held === 1 && terms === 1;
}

/** The rows with the highest scores above 0, best first. Of equals, the earlier row comes first. */
export function bestRows(scores: Float64Array, limit: number): number[] {
  const byScore = (a: number, b: number): number => scores[b]! - scores[a]! || a - b;
  let best: number[] = [];
  let floor = 0;
  for (let row = 0; row < scores.length; row++) {
    // Sorting every row would take longer than scoring them, so the list is cut back as it grows.
    if (scores[row]! > floor && best.push(row) > 2 * limit) {
      best = best.sort(byScore).slice(0, limit);
      floor = scores[best.at(-1) ?? row]!;
    }
  }
  return best.sort(byScore).slice(0, limit);
}

/** The query's words that a skill holds and where, the rarest first, then those that it holds in a near spelling. */
export function reasonsFor(skill: Skill, row: number, lookups: Lookup[]): Reason[] {
  const parts = Object.entries(summaryParts(skill)).map(([field, text]) => ({ field, words: wordsOf(text) }));
  const fieldsWith = (term: string): string[] =>
    parts.filter(({ words }) => words.some((word) => word.term === term)).map(({ field }) => field);
  const [exact, near]: [Reason[], Reason[]] = [[], []];

  for (const { text, term, entries } of lookups.toSorted((a, b) => b.rarity - a.rarity)) {
    const fields = [...fieldsWith(term), ...countIn(entries.body[0]!, row) > 0 ? ["body"] : []];
    const held = entries.trigrams.filter((trigram) => countIn(trigram, row) > 0);
    if (fields.length > 0) exact.push({ word: text, fields });
    else if (isEnough(held.length, entries.trigrams.length)) {
      const shared = (other: string): number =>
        trigramsOf(term).filter((it) => ` ${other}`.includes(it)).length;
      const closest = parts.flatMap(({ words }) => words).reduce((a, b) =>
        shared(b.term) > shared(a.term) ? b : a
      );
      near.push({ word: `${text} ≈ ${closest.text}`, fields: fieldsWith(closest.term), near: true });
    }
  }
  return [...exact, ...near];
}
