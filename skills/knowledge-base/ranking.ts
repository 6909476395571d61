import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import type { Passage } from "./passages.ts";

/** The passages that match any of the queries, best first. */
export type Search = (queries: string[]) => Passage[];

const COMMON_WORDS = new Set(
  `a about an and any are as at be by can could did do does for from get had has have how i if in is it its many me much
  my of on or our s say says should so t tell than that the their there these this to us was we were what when where
  which who why will with would you your`.split(/\s+/),
);
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+/gu;
/** Weaker matches than this share of the best one only distract. */
const WEAKEST_SHARE = 0.15;
/** Reciprocal rank fusion's usual constant. */
const FUSION_OFFSET = 60;

/** Lower case and without accents. Scripts that have no spaces give overlapping pairs of characters. */
function wordsOf(text: string): string[] {
  const lower = text.toLowerCase();
  if (!/[\u0080-\uffff]/.test(lower)) return lower.match(/[a-z\d]+/g) ?? [];
  return lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize().replace(UNSPACED, (run) => {
    const characters = [...run];
    return ` ${characters.map((character, at) => character + (characters[at + 1] ?? "")).join(" ")} `;
  }).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

export function createSearch(passages: Passage[]): Search {
  const stems = new Map<string, string>();
  const stem = (word: string): string => {
    let known = stems.get(word);
    if (known === undefined) stems.set(word, known = stemmer(word));
    return known;
  };
  const termsOf = (query: string): string[] => {
    const words = wordsOf(query);
    const telling = words.filter((word) => !COMMON_WORDS.has(word));
    return [...new Set((telling.length > 0 ? telling : words).map(stem))];
  };

  return (queries) => {
    const termLists = queries.map(termsOf);
    const wanted = new Set(termLists.flat());
    // An index serves one call, so only the queries' terms are worth entering. The other words still count as length.
    const index = new MiniSearch<{ id: number; text: string; title: string }>({
      fields: ["text", "title"],
      tokenize: wordsOf,
      processTerm: (word) => wanted.has(stem(word)) && stem(word),
      searchOptions: { tokenize: (terms) => terms.split(" "), processTerm: (term) => term },
    });
    passages.forEach(({ path, heading, text }, id) =>
      index.add({ id, text, title: `${path.replace(/^.*\/|\.\w+$/g, "")} ${heading}` })
    );

    const fused = new Map<number, number>();
    for (const terms of termLists) {
      const hits = index.search(terms.join(" "));
      hits.filter(({ score }) => score >= hits[0]!.score * WEAKEST_SHARE).forEach(({ id }, rank) =>
        fused.set(id, (fused.get(id) ?? 0) + 1 / (FUSION_OFFSET + rank))
      );
    }
    return [...fused].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([id]) => passages[id]!);
  };
}
