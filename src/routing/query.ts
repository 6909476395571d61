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
const ASKING =
  `able anything ask assist assistance get give hello help hey hi kindly know let like look make need possible
  provide skill something specific tell thanks use user want way`;

/** Quotations, whatever follows a colon or a blank line, words with digits, file names, and capitals within a sentence. */
const PARTICULARS =
  /"[^"]*"|“[^”]*”|`[^`]*`|(?::\s|\n\s*\n).*|(?<!\S)\S*(?:\d|\w\.\w)\S*|(?<=[\p{L},] )\p{Lu}\p{L}+/gsu;

interface Vocabulary {
  rankOf: Map<string, number>;
  asking: Set<string>;
}

/** Made at the first search, which many starts never come to. */
let loading: Promise<Vocabulary> | undefined;

/** The distinct words of a request. */
export async function readQuery(query: string): Promise<QueryWord[]> {
  const vocabulary = await (loading ??= loadVocabulary());
  const text = endsOf(query);
  const general = new Set(wordsOf(text.replace(PARTICULARS, " ")).map(({ term }) => term));
  return [...Map.groupBy(wordsOf(text), ({ term }) => term)].map(([term, [word]]) => ({
    ...word!,
    rarity: rarityOf(word!, vocabulary),
    isIncidental: vocabulary.asking.has(term) || !general.has(term),
  }));
}

/** The few words before a colon or a blank line, where far more follows. */
export function instructionOf(query: string): string | undefined {
  const end = endsOf(query).search(/:\s|\n\s*\n/);
  return end > 0 && end < Math.min(CHARACTERS_AT_EACH_END, query.length / 4)
    ? query.slice(0, end)
    : undefined;
}

export function endsOf(query: string): string {
  return query.length <= 2 * CHARACTERS_AT_EACH_END
    ? query
    : `${query.slice(0, CHARACTERS_AT_EACH_END)} ${query.slice(-CHARACTERS_AT_EACH_END)}`.toWellFormed();
}

/** A tokeniser's vocabulary is in order of frequency on the web and in code, so it serves as a word list. */
async function loadVocabulary(): Promise<Vocabulary> {
  const { default: tokens } = await import("js-tiktoken/ranks/cl100k_base");
  const rankOf = new Map<string, number>();
  tokens.bpe_ranks.split(" ", RARE_RANK).forEach((token, rank) => {
    // Tokens are in Base64, where "I" stands for the space that starts a word.
    if (token.startsWith("I")) rankOf.set(token, rank);
  });
  return { rankOf, asking: new Set(wordsOf(ASKING).map(({ term }) => term)) };
}

function rarityOf(word: Word, { rankOf, asking }: Vocabulary): number {
  const { text, term } = word;
  if (asking.has(term) || /^\d+$/.test(text)) return 0;
  // A lone character is seldom a whole word, and hiragana is mostly grammar.
  if (isUnspaced(word)) return /^.$|\p{sc=Hiragana}/u.test(text) ? 0 : 0.7;
  const forms = [text, text.replace(/s$/, ""), term, `${term}e`];
  const rank = Math.min(
    ...forms.map((form) => rankOf.get(Buffer.from(` ${form}`).toString("base64")) ?? RARE_RANK),
  );
  return Math.max(0, Math.log(rank / COMMON_RANK) / Math.log(RARE_RANK / COMMON_RANK));
}
