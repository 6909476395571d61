/** Searches for a text or a pattern, ignoring differences that a reader would not notice. */
import { compile, literal, TOKEN } from "../../support/pattern.ts";
import { withinTime } from "../../support/time.ts";

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Ligatures, full-width letters and the ellipsis. Only these get NFKC, which would also turn 10² into 102. */
const RESHAPED = /[\ufb00-\ufb06\uff01-\uff5e\u2026]/g;
const TOKEN_OR_SPACE = new RegExp(String.raw`${TOKEN.source}|(?<=[\p{L}\p{N}]) (?=[\p{L}\p{N}])`, "gsu");

/** Only prose is matched in its plain form. In code, a curly quote is not a quote. */
export type TextKind = "code" | "prose";

/** The text with plain spaces, quotes, hyphens and line ends, and nothing invisible. */
export function plainForm(text: string): string {
  return text.replace(INVISIBLE, "").normalize()
    .replace(RESHAPED, (character) => character.normalize("NFKC"))
    .replace(/\r\n?/g, "\n")
    .replace(/\p{Zs}/gu, " ")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[\u2010-\u2013\u2212]/g, "-");
}

/** A search for punctuation alone, such as a curly quote, is exact, since normalising would replace it. */
function isPunctuation(text: string): boolean {
  return !/[\p{L}\p{N}\p{So}]/u.test(text);
}

export function contains(text: string, needle: string, caseSensitive: boolean, kind: TextKind): boolean {
  if (isPunctuation(needle)) return text.includes(needle);
  const fold = (value: string): string => {
    const plain = kind === "code" ? value.normalize().replaceAll("\r\n", "\n") : plainForm(value);
    return caseSensitive ? plain : plain.toLowerCase().replaceAll("ς", "σ");
  };
  const [searched, wanted] = [fold(text), fold(needle)];
  return searched.includes(wanted) || (kind === "prose" && searched.replace(/\s+/g, " ").includes(wanted));
}

/** Normalises a pattern like `plainForm`. Returns undefined if it looks for characters that would be replaced. */
function patternForPlainForm(pattern: string): string | undefined {
  const classes = pattern.match(TOKEN)?.filter((token) => token[0] === "[").join("") ?? "";
  if (/\\[ux]|\{ASCII\}/.test(pattern) || isPunctuation(pattern) || plainForm(classes) !== classes) return;
  const inPlainForm = (character: string) => [...plainForm(character) || character].map(literal).join("");
  return pattern.normalize().replace(/\P{ASCII}/gu, inPlainForm);
}

/** Rewrites a pattern so that a space between two words also matches a line break or several spaces. */
export function allowingLineBreaks(pattern: string): string {
  return pattern.replace(TOKEN_OR_SPACE, (token) => token === " " ? "\\s+" : token);
}

/** Tries the text as it is, then in its plain form. Throws if the search does not end in time. */
export function matches(
  text: string,
  pattern: string,
  caseSensitive?: boolean,
  kind: TextKind = "prose",
): boolean {
  const [plainText, plainPattern] = kind === "code"
    ? [text.replaceAll("\r\n", "\n"), pattern]
    : [plainForm(text), patternForPlainForm(pattern)];
  const test = (source: string, subject: string): boolean =>
    withinTime(`The pattern /${pattern}/`, () => compile(source, caseSensitive).test(subject));
  const differs = plainText !== text || plainPattern !== pattern;
  return test(pattern, text) || (plainPattern !== undefined && differs && test(plainPattern, plainText));
}
