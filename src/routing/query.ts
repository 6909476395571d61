/** Reads a request into weighted words. The router imports this at its first search, since the word list is large. */
import tokens from "js-tiktoken/ranks/cl100k_base";
import { Buffer } from "node:buffer";
import { isUnspaced, type Word, wordsOf } from "./words.ts";

export interface QueryWord extends Word {
  /** How rare it is in general text, from 0 ("get") to 1 ("kubernetes"). A small catalogue cannot show that. */
  rarity: number;
  /** True for filler such as "help", a name, a number or quoted text, which even the right skill need not mention. */
  isIncidental: boolean;
}

/** `rarity` goes from 0 to 1 between these frequency ranks, on a log scale. */
const COMMON_RANK = 500;
const RARE_RANK = 30_000;

/**
 * A tokeniser's vocabulary is in order of frequency on the web and in code, so it serves as a word list. Its tokens
 * are in Base64, where "I" stands for the space that starts a word.
 */
const RANKS: ReadonlyMap<string, number> = new Map(
  tokens.bpe_ranks.split(" ", RARE_RANK).flatMap((token, rank) =>
    token.startsWith("I") ? [[token, rank]] : []
  ),
);

/** These words are far commoner in requests and descriptions than in other text. */
const FILLER_WORDS = termsOf(
  `able anything ask assist assistance get give hello help hey hi kindly know let like look make need possible
  provide skill something specific tell thanks use user want way`,
);

/** Quotations, whatever follows a colon or a blank line, words with digits, file names, and capitals within a sentence. */
const INCIDENTAL_TEXT =
  /"[^"]*"|“[^”]*”|`[^`]*`|(?::\s|\n\s*\n).*|(?<!\S)\S*(?:\d|\w\.\w)\S*|(?<=[\p{L},] )\p{Lu}\p{L}+/gsu;

/** The distinct words of a request. */
export function readQuery(text: string): QueryWord[] {
  const general = termsOf(text.replace(INCIDENTAL_TEXT, " "));
  return [...Map.groupBy(wordsOf(text), ({ term }) => term)].map(([term, [word]]) => ({
    ...word!,
    rarity: rarityOf(word!),
    isIncidental: FILLER_WORDS.has(term) || !general.has(term),
  }));
}

function termsOf(text: string): ReadonlySet<string> {
  return new Set(wordsOf(text).map(({ term }) => term));
}

function rarityOf(word: Word): number {
  const { text, term } = word;
  if (FILLER_WORDS.has(term) || /^\d+$/.test(text)) return 0;
  // A lone character is seldom a whole word, and hiragana is mostly grammar.
  if (isUnspaced(word)) return /^.$|\p{sc=Hiragana}/u.test(text) ? 0 : 0.7;
  const forms = [text, text.replace(/s$/, ""), term, `${term}e`];
  const rank = Math.min(
    ...forms.map((form) => RANKS.get(Buffer.from(` ${form}`).toString("base64")) ?? RARE_RANK),
  );
  return Math.max(0, Math.log(rank / COMMON_RANK) / Math.log(RARE_RANK / COMMON_RANK));
}
