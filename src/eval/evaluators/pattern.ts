import { compile, literal, TOKEN } from "../../support/pattern.ts";
import { withinTime } from "../../support/time.ts";
import { asRead, isPunctuation, type TextKind } from "./text.ts";

/** The pattern for text as it is read. Undefined if it is about the very characters that reading replaces. */
function forReading(pattern: string): string | undefined {
  const classes = pattern.match(TOKEN)?.filter((token) => token[0] === "[").join("") ?? "";
  if (/\\[ux]|\{ASCII\}/.test(pattern) || isPunctuation(pattern) || asRead(classes) !== classes) {
    return undefined;
  }
  return pattern.normalize().replace(
    /\P{ASCII}/gu,
    (character) => [...asRead(character) || character].map(literal).join(""),
  );
}

/** In this pattern, a space between two words also matches a line break or several spaces. */
export function acrossLines(pattern: string): string {
  const tokenOrSpace = new RegExp(
    String.raw`${TOKEN.source}|(?<=[\p{L}\p{N}]) (?=[\p{L}\p{N}])`,
    TOKEN.flags,
  );
  return pattern.replace(tokenOrSpace, (token) => token === " " ? "\\s+" : token);
}

/** Throws if the search does not end in time. */
export function matches(
  text: string,
  pattern: string,
  caseSensitive?: boolean,
  kind: TextKind = "prose",
): boolean {
  const [read, plain] = kind === "code"
    ? [text.replaceAll("\r\n", "\n"), pattern]
    : [asRead(text), forReading(pattern)];
  const test = (source: string, subject: string): boolean =>
    withinTime(`The pattern /${pattern}/`, () => compile(source, caseSensitive).test(subject));
  return test(pattern, text) ||
    (plain !== undefined && (read !== text || plain !== pattern) && test(plain, read));
}
