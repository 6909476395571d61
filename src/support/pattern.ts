/**
 * Compiles the regular expressions that users and models write. They are written for Python as often as for JavaScript,
 * so Python's syntax is translated, and what the two read differently is refused.
 */
import { messageOf } from "./errors.ts";

const WORD = String.raw`[\p{L}\p{M}\p{N}_]`;
/** Chinese, Japanese and Thai put no space between words, and Korean none before a particle. */
const SPACED = String.raw`[${WORD}--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Hang}]]`;
const EDGE = `(?:(?<!${SPACED})(?=${WORD})|(?<=${WORD})(?!${SPACED}))`;

const CLASSES: Record<string, string> = { "\\w": WORD, "\\W": `[^${WORD}]` };
const OUTSIDE_A_CLASS: Record<string, string> = {
  ...CLASSES,
  "\\b": EDGE,
  "\\B": `(?!${EDGE})`,
  "\\A": "(?<![\\s\\S])",
  "\\Z": "(?![\\s\\S])",
  "\\z": "(?![\\s\\S])",
  "(?P<": "(?<",
  "[^]": "[\\s\\S]",
};

const ESCAPE = String.raw`\\[pPu]\{[^}]*\}|\\.`;
const CLASS = String.raw`\[(?:\\.|[^\]\\])*\]`;
export const TOKEN = new RegExp(String.raw`${CLASS}|${ESCAPE}|\(\?P<|\{(?:\d+,?\d*|,\d+)\}|[{}\]]`, "gsu");
const CLASS_TOKEN = new RegExp(`${ESCAPE}|.`, "gsu");
const CASE_PROPERTY = /\\p\{(?:\w+=)?(?:L[ult]|Upper\w*|Lower\w*)\}/i;

const AMBIGUOUS: [RegExp, string][] = [
  [/(?<!\\)\[\]|(?<!\\)\[\^\][^[]*\]/, "Write a ] inside a class as \\]."],
  [/\[:\^?[a-z]+:\]/, "JavaScript has no POSIX classes. Write \\d, \\s or \\p{L}."],
  [/&&\[/, "JavaScript does not intersect classes in this way. Use a lookahead."],
  [/^\/.+\/(i|g|gi|ig)$/s, "Leave out the slashes and flags around the pattern."],
  [/[\b]/, "In double quotes, \\b is a backspace. Use single quotes in YAML, or \\\\b in JSON."],
];

/** The token's last character, escaped so that it has no special meaning. */
export function literal(token: string): string {
  return `\\u{${[...token].at(-1)!.codePointAt(0)!.toString(16)}}`;
}

function isLetterEscape(token: string): boolean {
  return /^\\[a-z\d]/i.test(token);
}

function translateClass(written: string): string {
  const negation = written[1] === "^" ? "^" : "";
  const tokens = written.slice(1 + negation.length, -1).match(CLASS_TOKEN) ?? [];
  const endsNoRange = (token?: string): boolean => token === undefined || /^\\[wdsp]/i.test(token);
  const parts = tokens.map((token, at) => {
    if (token === "-" && !endsNoRange(tokens[at - 1]) && !endsNoRange(tokens[at + 1])) return token;
    return CLASSES[token] ?? (isLetterEscape(token) || /^\w$/.test(token) ? token : literal(token));
  });
  return `[${negation}${parts.join("")}]`;
}

/** True for `[A-Z]` or `[^A-Z\d]`. A class of small letters is often meant for any letter, so it does not count. */
function isClassOfCapitals(token: string): boolean {
  const members = token.replace(new RegExp(String.raw`\\u\w{4}|\\x\w\w|${ESCAPE}`, "gsu"), "");
  return token[0] === "[" && /\p{Lu}/u.test(members) && !/\p{Ll}/u.test(members);
}

function translate(token: string, keepsCapitals: boolean): string {
  if (OUTSIDE_A_CLASS[token]) return OUTSIDE_A_CLASS[token];
  if (/^\{./.test(token)) return token.replace("{,", "{0,");
  let part = token;
  if (token[0] === "[") part = translateClass(token);
  else if (!isLetterEscape(token)) part = literal(token);
  // Patterns ignore case by default, so a class of capitals has to turn that off.
  return CASE_PROPERTY.test(token) || (keepsCapitals && isClassOfCapitals(token)) ? `(?-i:${part})` : part;
}

/**
 * Unless the caller or the pattern says otherwise, case counts only in a class of capitals. With the `v` flag, an
 * escape that JavaScript does not know is an error.
 */
export function compile(pattern: string, caseSensitive?: boolean): RegExp {
  const [prefix = "", inline = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const flags = [...new Set(`vm${caseSensitive ? "" : "i"}${inline}`)].join("");
  const keepsCapitals = caseSensitive === undefined && !inline.includes("i");
  const source = pattern.slice(prefix.length).replace(TOKEN, (token) => translate(token, keepsCapitals));
  return new RegExp(source, flags);
}

export function patternProblem(pattern: string): string | undefined {
  try {
    const advice = AMBIGUOUS.find(([sign]) => sign.test(pattern))?.[1];
    if (!advice) compile(pattern);
    return advice;
  } catch (error) {
    // Only the reason is kept, because the engine's message quotes the translated pattern.
    return `Invalid regular expression /${pattern}/: ${messageOf(error).split(": ").at(-1)}.`;
  }
}
