/** Text that reads the same matches the same. */

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Ligatures and full-width letters. NFKC of everything would also make 102 of 10². */
const RESHAPED = /[\ufb00-\ufb06\uff01-\uff5e\u2026]/g;

/** In `code`, a curly quote is not a quote. */
export type TextKind = "code" | "prose";

/** With plain spaces, quotes, hyphens and line ends, and nothing invisible. */
export function asRead(text: string): string {
  return text.replace(INVISIBLE, "").normalize()
    .replace(RESHAPED, (character) => character.normalize("NFKC"))
    .replace(/\r\n?/g, "\n")
    .replace(/\p{Zs}/gu, " ")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[\u2010-\u2013\u2212]/g, "-");
}

/** A check for a curly quote or a zero-width space alone means that very character. */
export function isPunctuation(text: string): boolean {
  return !/[\p{L}\p{N}\p{So}]/u.test(text);
}

export function holds(text: string, needle: string, caseSensitive: boolean, kind: TextKind): boolean {
  if (isPunctuation(needle)) return text.includes(needle);
  const fold = (value: string): string => {
    const plain = kind === "code" ? value.normalize().replaceAll("\r\n", "\n") : asRead(value);
    return caseSensitive ? plain : plain.toLowerCase().replaceAll("ς", "σ");
  };
  const [read, wanted] = [fold(text), fold(needle)];
  if (read.includes(wanted) || kind === "code") return read.includes(wanted);
  return read.replace(/\s+/g, " ").includes(wanted);
}
