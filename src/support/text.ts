/** Small operations on text: suggesting a spelling, quoting and unquoting, and replacing many strings at once. */
import { distance } from "fastest-levenshtein";

/** The candidate that `word` is most likely a misspelling of, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase().slice(0, 200);
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length * 0.4)) + 1;
  for (const candidate of candidates) {
    const edits = distance(typed, candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** A sentence to append to an error, with its leading space, or "" when nothing is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}

/** Takes the quotes off a setting. Windows' `set` and Docker's `--env-file` keep them, as does copying from a page. */
export function unquote(value: string): string {
  return value.replace(/^[\s"'`“”‘’]+|[\s"'`“”‘’]+$/g, "");
}

/** A pattern that matches just this text. Unlike that of `RegExp.escape`, it can be read in a report. */
export function escapePattern(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

/** Quotes a word for a POSIX shell, if it needs that. */
export function shellWord(word: string): string {
  return /^[\w./:=,@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Makes all these replacements in one pass. */
export function replacer(pairs: [from: string, to: string][]): (text: string) => string {
  if (pairs.length === 0) return (text) => text;
  // The longest come first, since one text may begin another.
  const table = new Map(pairs.toSorted(([a], [b]) => b.length - a.length));
  const pattern = new RegExp([...table.keys()].map(escapePattern).join("|"), "g");
  return (text) => text.replace(pattern, (found) => table.get(found)!);
}
