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
 * two sets that alike must share one of their few rarest words, so only those are indexed.
 */
export function nearDuplicates(texts: string[], threshold: number): NearDuplicate[] {
  const sets = rarestFirst(texts);
  const holders = new Map<string, number[]>();
  const found: NearDuplicate[] = [];
  const lastCompared = new Int32Array(sets.length).fill(-1);
  sets.forEach((words, index) => {
    let best: NearDuplicate | undefined;
    [...words].slice(0, words.size - Math.ceil(words.size * threshold - 1e-9) + 1).forEach((word) => {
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

/** Each text's distinct words, the rarest first. */
function rarestFirst(texts: string[]): Set<string>[] {
  const lists = texts.map((text) => [...new Set(text.toLowerCase().match(WORD))]);
  const byRarity = [...Map.groupBy(lists.flat(), (word) => word)].sort(([, a], [, b]) => a.length - b.length);
  const rank = new Map(byRarity.map(([word], at) => [word, at]));
  return lists.map((words) => new Set(words.sort((a, b) => rank.get(a)! - rank.get(b)!)));
}

function overlap(a: Set<string>, b: Set<string>): number {
  const shared = a.intersection(b).size;
  return shared / (a.size + b.size - shared);
}
