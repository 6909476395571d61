/** Cuts text in any script into words, and reduces English ones to their stems. */
import { stemmer } from "stemmer";

export interface Word {
  /** In lower case and without accents. */
  text: string;
  /** What the index holds: the stem. */
  term: string;
}

const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be been before being both but by can could d did do does doing
  don each for from had has have having he her here him his how i if in into is it its just ll m may me might more
  most much must my no nor not of on once only or other our please re s shall she should so some such t than that the
  their them then there these they this those through to too us ve very was we were what when where whether which
  while who whom why will with would you your`.split(/\s+/),
);

const RUN = /[cCfF](?:\+\+|#)|[\p{L}\p{M}\p{N}]+/gu;
/** Latin, Greek and Cyrillic accents, and the optional vowels of Hebrew and Arabic. Other marks are part of a word's spelling. */
const ACCENT = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|[\ufe00-\ufe0f]/g;
/** Letters that Unicode normalisation does not decompose. */
const PLAIN_LETTERS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };
/** Scripts that put no spaces between words. Korean is among them because it joins particles to their words. */
const UNSPACED =
  /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+)/u;
const IDEOGRAPH = /\p{sc=Han}/u;
/** The places between the parts of `fetchURL`, `PDFReader` and `earth2studio`. */
const WORD_BOUNDARY =
  /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu}{2})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\d)|(?<=\d)(?=\p{L}{2})/u;
/** Anything longer is a hash or encoded data. */
const LONGEST_WORD = 40;

/** The words of a text in order, without stop words. */
export function wordsOf(text: string): Word[] {
  // The indexer asks about one word at a time, and most need none of the steps below.
  if (/^[a-z]+$/.test(text) && text.length <= LONGEST_WORD) {
    return STOP_WORDS.has(text) ? [] : [stemmed(text)];
  }
  return (text.match(RUN) ?? []).flatMap((run) => {
    if (/^[ -~]*$/.test(run)) return spacedWords(run);
    const pieces = run.normalize("NFKD").replace(ACCENT, "").normalize("NFC").split(UNSPACED);
    return pieces.flatMap((piece, at) => at % 2 === 0 ? spacedWords(piece) : unspacedWords(piece));
  });
}

export function isUnspaced(word: Word): boolean {
  return UNSPACED.test(word.text);
}

function spacedWords(piece: string): Word[] {
  if (piece === "" || piece.length > LONGEST_WORD) return [];
  const parts = piece.split(WORD_BOUNDARY);
  return (parts.length > 1 ? [piece, ...parts] : parts)
    .map((part) => part.toLowerCase().replace(/[ßæœøłđı]/g, (letter) => PLAIN_LETTERS[letter]!))
    .filter((text) => !STOP_WORDS.has(text))
    .map(stemmed);
}

function stemmed(text: string): Word {
  // Porter's rules would take "news" for the plural of "new".
  return { text, term: text === "news" ? text : stemmer(text) };
}

/** Overlapping pairs of characters match words without a dictionary. An ideograph can be a word by itself, too. */
function unspacedWords(piece: string): Word[] {
  const characters = [...piece];
  return characters.flatMap((character, at) => [
    ...(characters.length === 1 || IDEOGRAPH.test(character) ? [character] : []),
    ...(at + 1 < characters.length ? [character + characters[at + 1]] : []),
  ]).map((text) => ({ text, term: text }));
}

/** The distinct runs of three letters in a term. A space goes in front, so that its start counts extra. */
export function trigramsOf(term: string): string[] {
  const marked = ` ${term}`;
  const trigrams = new Set<string>();
  for (let at = 3; at <= marked.length; at++) trigrams.add(marked.slice(at - 3, at));
  return [...trigrams];
}
