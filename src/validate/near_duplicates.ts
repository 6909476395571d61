/** Finds texts that use nearly the same words, such as the descriptions of two skills. */

/** How many earlier texts are remembered for a word. It bounds the work when a catalogue has few distinct words. */
const MAX_PER_WORD = 24;
/** Chinese and Japanese have no spaces, so every two characters count as a word. */
const WORD = /[\u3040-\u9fff]{1,2}|[a-z0-9\u00c0-\u1fff\uac00-\ud7af]+/g;

export interface NearDuplicate {
  index: number;
  /** The earlier text that it is most like. */
  original: number;
  /** The share of their words that both have (the Jaccard index). */
  similarity: number;
}

/**
 * Finds texts whose sets of words nearly equal an earlier one's, without comparing all pairs:
 * two sets that similar must share one of their few rarest words, so only those are indexed.
 */
export function nearDuplicates(texts: string[], threshold: number): NearDuplicate[] {
  const sets = rankedWords(texts);
  const holders = new Map<number, number[]>();
  return sets.flatMap((words, index) => {
    const candidates = new Set<number>();
    for (const word of words.subarray(0, words.length - Math.ceil(words.length * threshold - 1e-9) + 1)) {
      const earlier = holders.get(word) ?? [];
      for (const original of earlier) candidates.add(original);
      if (earlier.push(index) > MAX_PER_WORD) earlier.shift();
      holders.set(word, earlier);
    }
    let best = { index, original: -1, similarity: 0 };
    for (const original of candidates) {
      const similarity = overlap(words, sets[original]!);
      if (similarity > best.similarity) best = { index, original, similarity };
    }
    return best.similarity >= threshold ? best : [];
  });
}

/** Each text's distinct words as sorted ranks, where a lower rank is a rarer word. */
function rankedWords(texts: string[]): Int32Array[] {
  const sets = texts.map((text) => [...new Set(text.toLowerCase().match(WORD))]);
  const counts = new Map<string, number>();
  for (const word of sets.flat()) counts.set(word, (counts.get(word) ?? 0) + 1);
  const ranks = new Map([...counts].sort(([, a], [, b]) => a - b).map(([word], rank) => [word, rank]));
  return sets.map((words) => new Int32Array(words.map((word) => ranks.get(word)!)).sort());
}

function overlap(a: Int32Array, b: Int32Array): number {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const order = a[i]! - b[j]!;
    if (order === 0) shared++;
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return shared / (a.length + b.length - shared);
}
