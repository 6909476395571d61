import { Buffer } from "node:buffer";
import { isUnspaced, type Word, wordsOf } from "./words.ts";

export interface QueryWord extends Word {
  /** In text at large, from 0 ("get") to 1 ("kubernetes"). A catalogue alone cannot tell, least of all a small one. */
  rarity: number;
  /** A word of asking, a name, a number or quoted material: even the right skill need not mention it. */
  isIncidental: boolean;
}

/** In a long prompt, the request stands at one end and pasted material fills the middle. */
const CHARACTERS_AT_EACH_END = 1000;

/** The span of frequency ranks that `rarity` covers, on a log scale. */
const COMMON_RANK = 500;
const RARE_RANK = 30_000;

/** Words of asking, far commoner in requests and descriptions than in other text. */
const ASKING = new Set(
  wordsOf(
    `able anything ask assist assistance get give hello help hey hi kindly know let like look make need possible
    provide skill something specific tell thanks use user want way`,
  ).map(({ term }) => term),
);

/** Quotations, whatever follows a colon or a blank line, words with digits, file names, and capitals within a sentence. */
const PARTICULARS =
  /"[^"]*"|“[^”]*”|`[^`]*`|(?::\s|\n\s*\n).*|(?<!\S)\S*(?:\d|\w\.\w)\S*|(?<=[\p{L},] )\p{Lu}\p{L}+/gsu;

let ranks: Promise<Map<string, number>> | undefined;

/** The distinct words of a request. */
export async function readQuery(query: string): Promise<QueryWord[]> {
  const rankOf = await (ranks ??= loadRanks());
  const text = endsOf(query);
  const general = new Set(wordsOf(text.replace(PARTICULARS, " ")).map(({ term }) => term));
  return [...Map.groupBy(wordsOf(text), ({ term }) => term)].map(([term, [word]]) => ({
    ...word!,
    rarity: rarityOf(word!, rankOf),
    isIncidental: ASKING.has(term) || !general.has(term),
  }));
}

export function endsOf(query: string): string {
  return query.length <= 2 * CHARACTERS_AT_EACH_END
    ? query
    : `${query.slice(0, CHARACTERS_AT_EACH_END)} ${query.slice(-CHARACTERS_AT_EACH_END)}`.toWellFormed();
}

/** A tokeniser's vocabulary is in order of frequency on the web and in code, so it serves as a word list. */
async function loadRanks(): Promise<Map<string, number>> {
  const { default: vocabulary } = await import("npm:js-tiktoken@1.0.21/ranks/cl100k_base");
  const rankOf = new Map<string, number>();
  vocabulary.bpe_ranks.split(" ", RARE_RANK).forEach((token, rank) => {
    // Tokens are in Base64, where "I" stands for the space that starts a word.
    if (token.startsWith("I")) rankOf.set(token, rank);
  });
  return rankOf;
}

function rarityOf(word: Word, rankOf: Map<string, number>): number {
  const { text, term } = word;
  if (ASKING.has(term) || /^\d+$/.test(text)) return 0;
  // A lone character is seldom a whole word, and hiragana is mostly grammar.
  if (isUnspaced(word)) return /^.$|\p{sc=Hiragana}/u.test(text) ? 0 : 0.7;
  const forms = [text, text.replace(/s$/, ""), term, `${term}e`];
  const rank = Math.min(
    ...forms.map((form) => rankOf.get(Buffer.from(` ${form}`).toString("base64")) ?? RARE_RANK),
  );
  return Math.max(0, Math.log(rank / COMMON_RANK) / Math.log(RARE_RANK / COMMON_RANK));
}
