import { countOf, entriesAt, entriesOf, type Postings, rowOf, termAt } from "./postings.ts";
import type { QueryWord } from "./query.ts";
import type { SkillIndex } from "./skill_index.ts";
import { trigramsOf } from "./words.ts";

/** BM25 for each field: its weight, and how fully a long text is discounted (`b`). */
const FIELDS = {
  name: { weight: 0.5, lengthDiscount: 0.75 },
  summary: { weight: 1, lengthDiscount: 0.5 },
  body: { weight: 1, lengthDiscount: 0.85 },
};
type Field = keyof typeof FIELDS;

/** BM25's `k1`. */
const SATURATION = 2;
/** The weight of the commonest word, where the rarest has 1. */
const COMMON_WORD_WEIGHT = 0.4;
/** Near spellings join what stems miss: "financial" and "finance", "weather" and "weatherbot", and typos. */
const LEAST_LIKENESS = 0.4;
/** Spellings further off than this help to rank, but prove nothing. */
export const CLOSE_LIKENESS = 0.6;
const MOST_SPELLINGS = 24;

export interface Spelling {
  term: string;
  /** The cosine of the two terms' trigrams. */
  likeness: number;
  entries: Uint32Array;
}

/** A word of the query, with the skills that hold it. */
export interface Lookup extends QueryWord {
  entries: Record<Field, Uint32Array>;
  /** Other terms in summaries that are spelt much like it, the closest first. */
  spellings: Spelling[];
}

export class Ranker {
  readonly index: SkillIndex;
  /** For each field and row, the count at which a word earns half of what it can. */
  #halfCounts: Record<Field, Float32Array>;

  constructor(index: SkillIndex) {
    this.index = index;
    this.#halfCounts = {
      name: halfCounts(index.name, FIELDS.name.lengthDiscount),
      summary: halfCounts(index.summary, FIELDS.summary.lengthDiscount),
      body: halfCounts(index.body, FIELDS.body.lengthDiscount),
    };
  }

  lookUp(word: QueryWord): Lookup {
    const { name, summary, body } = this.index;
    const entries = {
      name: entriesOf(name, word.term),
      summary: entriesOf(summary, word.term),
      body: entriesOf(body, word.term),
    };
    return { ...word, entries, spellings: this.#spellingsOf(word.term) };
  }

  /** One score for each row; 0 where nothing matches. */
  score(lookups: Lookup[]): Float64Array {
    const scores = new Float64Array(this.index.name.lengths.length);
    const idf = (holders: number): number => Math.log(1 + (scores.length - holders + 0.5) / (holders + 0.5));
    // Among a few bodies, nearly every passing word is unique to one of them.
    const trustInBodies = scores.length / (scores.length + 25);
    // A word counts once in a summary, in its closest spelling.
    const counted = new Uint8Array(scores.length);

    const add = (field: Field, entries: Uint32Array, weight: number): void => {
      const halves = this.#halfCounts[field];
      const most = weight * FIELDS[field].weight * (SATURATION + 1);
      const once = field === "summary";
      for (let at = 0; at < entries.length; at++) {
        const row = rowOf(entries[at]!);
        if (once && counted[row]!++ > 0) continue;
        const count = countOf(entries[at]!);
        scores[row]! += most * count / (count + halves[row]!);
      }
    };

    for (const { entries, spellings, rarity } of lookups) {
      const weight = COMMON_WORD_WEIGHT + (1 - COMMON_WORD_WEIGHT) * rarity;
      counted.fill(0);
      add("name", entries.name, weight * idf(entries.name.length));
      add("summary", entries.summary, weight * idf(entries.summary.length));
      add("body", entries.body, weight * idf(entries.body.length) * trustInBodies);
      for (const near of spellings) {
        // A rare misspelling of a common word is no more telling than the word.
        const holders = Math.max(near.entries.length, entries.summary.length);
        add("summary", near.entries, weight * near.likeness ** 2 * idf(holders));
      }
    }
    return scores;
  }

  #spellingsOf(term: string): Spelling[] {
    const { summary, spellings } = this.index;
    const trigrams = trigramsOf(term);
    const shared = new Uint8Array(spellings.lengths.length);
    const candidates: number[] = [];
    for (const trigram of trigrams) {
      const entries = entriesOf(spellings, trigram);
      for (let at = 0; at < entries.length; at++) {
        const row = rowOf(entries[at]!);
        // One shared trigram is chance.
        if (++shared[row]! === 2) candidates.push(row);
      }
    }
    const likenessOf = (row: number): number =>
      shared[row]! /
      Math.sqrt(trigrams.length * (summary.termStarts[row + 1]! - summary.termStarts[row]! - 1));
    return candidates
      .filter((row) => likenessOf(row) >= LEAST_LIKENESS)
      .sort((a, b) => likenessOf(b) - likenessOf(a) || a - b)
      .slice(0, MOST_SPELLINGS)
      .map((row) => ({
        term: termAt(summary, row),
        likeness: likenessOf(row),
        entries: entriesAt(summary, row),
      }))
      .filter((near) => near.term !== term);
  }
}

function halfCounts({ lengths }: Postings, discount: number): Float32Array {
  const average = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  return new Float32Array(lengths).map((length) => SATURATION * (1 - discount + discount * length / average));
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
