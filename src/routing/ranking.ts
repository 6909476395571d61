/** Scores skills against the words of a request with BM25, and explains a match. */
import type { Skill } from "../skill/skill.ts";
import { countIn, countOf, entriesOf, rowOf } from "./postings.ts";
import type { QueryWord } from "./query.ts";
import { type Field, mapFields, type SkillIndex, summaryParts } from "./skill_index.ts";
import { trigramsOf, wordsOf } from "./words.ts";

/** What each signal adds to a score. The index does not depend on these, and each search reads them afresh. */
export const WEIGHTS = {
  name: 0.5,
  summary: 0.5,
  trigrams: 0.5,
  body: 1.25,
  /** The weight of one standard deviation of embedding similarity. It is worth about one rare word. */
  meaning: 3.5,
  /** The weight of the commonest word. The rarest has weight 1. */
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
  const termsIn = (field: Field): string[] => field === "trigrams" ? trigramsOf(word.term) : [word.term];
  const entries = mapFields((field) => termsIn(field).map((term) => entriesOf(index[field], term)));
  return { ...word, entries };
}

/** One score for each row, which is 0 where nothing matches. */
export function scoreRows(lookups: Lookup[], index: SkillIndex): Float64Array {
  const scores = new Float64Array(index.name.lengths.length);
  mapFields((field) => {
    const damping = dampingOf(index[field].lengths, LENGTH_DISCOUNT[field]);
    // In a small catalogue nearly every word of a body is unique to it and gets a high IDF, so bodies count less.
    const fieldWeight = WEIGHTS[field] * (field === "body" ? scores.length / (scores.length + 25) : 1);
    for (const { entries, rarity } of lookups) {
      const weight = fieldWeight * (WEIGHTS.commonWord + (1 - WEIGHTS.commonWord) * rarity);
      addWord(scores, entries[field], weight, damping);
    }
  });
  return scores;
}

/** For each row, the term count that earns half of the maximum score. */
function dampingOf(lengths: Uint32Array, discount: number): Float32Array {
  let total = 0;
  for (let row = 0; row < lengths.length; row++) total += lengths[row]!;
  const damping = new Float32Array(lengths.length);
  for (let row = 0; row < lengths.length; row++) {
    damping[row] = SATURATION * (1 - discount + discount * lengths[row]! * lengths.length / total);
  }
  return damping;
}

/** Adds one word's BM25 in one field. Where the word gives several terms, they share its weight. */
function addWord(scores: Float64Array, terms: Uint32Array[], weight: number, damping: Float32Array): void {
  const held = terms.length > 1 ? new Uint8Array(scores.length) : undefined;
  if (held) {
    for (const entries of terms) for (let at = 0; at < entries.length; at++) held[rowOf(entries[at]!)]!++;
  }
  for (const entries of terms) {
    const idf = Math.log(1 + (scores.length - entries.length + 0.5) / (entries.length + 0.5));
    const most = weight / terms.length * idf * (SATURATION + 1);
    for (let at = 0; at < entries.length; at++) {
      const row = rowOf(entries[at]!);
      const count = countOf(entries[at]!);
      if (!held || isEnough(held[row]!, terms.length)) scores[row]! += most * count / (count + damping[row]!);
    }
  }
}

/** One trigram can match by chance, so a skill must have all of a word's trigrams, or at least two and at least half. */
function isEnough(held: number, terms: number): boolean {
  return held > 1 ? held * 2 >= terms : held === 1 && terms === 1;
}

/** The rows with the highest scores above 0, best first. Of equals, the earlier row comes first. */
export function bestRows(scores: Float64Array, limit: number): number[] {
  const byScore = (a: number, b: number): number => scores[b]! - scores[a]! || a - b;
  let best: number[] = [];
  let floor = 0;
  for (let row = 0; row < scores.length; row++) {
    if (scores[row]! > floor) best.push(row);
    // Sorting every row would take longer than scoring them, so the list is cut back as it grows.
    if (best.length > 2 * limit) {
      best = best.sort(byScore).slice(0, limit);
      floor = scores[best.at(-1) ?? row]!;
    }
  }
  return best.sort(byScore).slice(0, limit);
}

/** Lists which words of the query the skill contains, and in which fields. Exact matches come first, rarest first. */
export function reasonsFor(skill: Skill, row: number, lookups: Lookup[]): Reason[] {
  const parts = Object.entries(summaryParts(skill)).map(([field, text]) => ({ field, words: wordsOf(text) }));
  const fieldsWith = (term: string): string[] =>
    parts.filter(({ words }) => words.some((word) => word.term === term)).map(({ field }) => field);
  const exact: Reason[] = [];
  const near: Reason[] = [];

  for (const { text, term, entries } of lookups.toSorted((a, b) => b.rarity - a.rarity)) {
    const fields = [...fieldsWith(term), ...countIn(entries.body[0]!, row) > 0 ? ["body"] : []];
    const held = entries.trigrams.filter((trigram) => countIn(trigram, row) > 0);
    if (fields.length > 0) exact.push({ word: text, fields });
    else if (isEnough(held.length, entries.trigrams.length)) {
      const trigrams = trigramsOf(term);
      const shared = (other: string): number => trigrams.filter((one) => ` ${other}`.includes(one)).length;
      const words = parts.flatMap(({ words }) => words);
      const counts = words.map((word) => shared(word.term));
      const closest = words[counts.indexOf(Math.max(...counts))]!;
      near.push({ word: `${text} ≈ ${closest.text}`, fields: fieldsWith(closest.term), near: true });
    }
  }
  return [...exact, ...near];
}
