/** Finds texts that use nearly the same words, such as the descriptions of two skills. */

/** How many earlier texts are remembered for a word. It bounds the work when a catalogue has few distinct words. */
const MOST_PER_WORD = 24;
/** Chinese and Japanese have no spaces, so two characters stand for a word. */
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
  const found: NearDuplicate[] = [];
  const lastCompared = new Int32Array(sets.length).fill(-1);
  sets.forEach((words, index) => {
    let best: NearDuplicate | undefined;
    words.subarray(0, words.length - Math.ceil(words.length * threshold - 1e-9) + 1).forEach((word) => {
      const earlier = holders.get(word) ?? [];
      for (const original of earlier) {
        if (lastCompared[original] === index) continue;
        lastCompared[original] = index;
        const similarity = overlap(words, sets[original]!);
        if (similarity >= threshold && similarity > (best?.similarity ?? 0)) {
          best = { index, original, similarity };
        }
      }
      if (earlier.push(index) > MOST_PER_WORD) earlier.shift();
      holders.set(word, earlier);
    });
    if (best) found.push(best);
  });
  return found;
}

/** Each text's distinct words as rising numbers, where a lower number is a rarer word. */
function rankedWords(texts: string[]): Int32Array[] {
  const vocabulary = new Map<string, { count: number; lastText: number; rank: number }>();
  const sets = texts.map((text, index) => {
    const words = [];
    for (const spelling of text.toLowerCase().match(WORD) ?? []) {
      let word = vocabulary.get(spelling);
      if (!word) vocabulary.set(spelling, word = { count: 0, lastText: -1, rank: 0 });
      if (word.lastText === index) continue;
      word.lastText = index;
      word.count++;
      words.push(word);
    }
    return words;
  });
  [...vocabulary.values()].sort((a, b) => a.count - b.count).forEach((word, rank) => word.rank = rank);
  return sets.map((words) => new Int32Array(words.map(({ rank }) => rank)).sort());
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
