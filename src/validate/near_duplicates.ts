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
export function* nearDuplicates(texts: string[], threshold: number): Generator<NearDuplicate> {
  const ids = new Map<string, number>();
  const counts: number[] = [];
  const sets = texts.map((text) =>
    Array.from(new Set(text.toLowerCase().match(WORD)), (word) => {
      let id = ids.get(word);
      if (id === undefined) ids.set(word, id = counts.push(0) - 1);
      counts[id]!++;
      return id;
    })
  );
  const holders: number[][] = counts.map(() => []);
  const lastHolder = new Int32Array(counts.length).fill(-1);
  for (const [index, words] of sets.entries()) {
    words.sort((a, b) => counts[a]! - counts[b]! || a - b);
    for (const word of words) lastHolder[word] = index;
    const rarest = words.slice(0, words.length - Math.ceil(words.length * threshold - 1e-9) + 1);
    let best: NearDuplicate | undefined;
    for (const original of new Set(rarest.flatMap((word) => holders[word]!))) {
      let shared = 0;
      for (const word of sets[original]!) if (lastHolder[word] === index) shared++;
      const similarity = shared / (words.length + sets[original]!.length - shared);
      if (similarity >= threshold && similarity > (best?.similarity ?? 0)) {
        best = { index, original, similarity };
      }
    }
    if (best) yield best;
    for (const word of rarest) if (holders[word]!.push(index) > MOST_PER_WORD) holders[word]!.shift();
  }
}
