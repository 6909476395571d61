/** Applies a writer's edits to a skill's instructions, and notices if they copy from the cases. */
import type { Case } from "../../eval/dataset/dataset.ts";
import { isRecord } from "../../support/json.ts";
import { TOKEN } from "../../support/pattern.ts";

export const MOST_EDITS = 4;
/** The most characters that one edit may take out, or put in. */
const LONGEST_EDIT = 1_000;
/** A longer text counts as copied if this many of its words are, in a row. */
const COPIED_WORDS = 6;
const SHORT_PHRASE = 4;
const LIST_NUMBER = /^[ \t]*\d{1,2}[.)] /gm;
/** Chinese and Japanese put no space between words, so each of their characters counts as one. */
const WORD_BY_ITSELF = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]/gu;
/** The arguments of checks that say what an answer, a file or a call should hold. */
const WORDED = ["text", "value", "output_contains", "expected_arguments"];
const RUBRICS = ["rubric", "criteria", "evaluation_steps", "questions"];

export interface Edit {
  reason: string;
  /** The text to replace, which the instructions must have exactly once. If it is empty, `replace` is appended. */
  find: string;
  replace: string;
}

/** Gives the edited text, with the line ends that it had, or else why the edits cannot be made. */
export function applyEdits(text: string, edits: Edit[]): { text: string } | { problem: string } {
  if (edits.length === 0 || edits.length > MOST_EDITS) return { problem: `Make 1 to ${MOST_EDITS} edits.` };
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  for (const edit of edits) {
    const [find, replace] = [edit.find.trim(), edit.replace.trim().replace(/\r\n?|\n/g, lineEnd)];
    if (Math.max(find.length, replace.length) > LONGEST_EDIT) return { problem: "An edit is too long." };
    if (find === "") {
      text = [text.trimEnd(), "", replace, ""].join(lineEnd);
      continue;
    }
    // A model that quotes a wrapped line rarely keeps its breaks.
    const places = [...text.matchAll(new RegExp(find.split(/\s+/).map(RegExp.escape).join("\\s+"), "g"))];
    if (places.length !== 1) {
      const how = places.length === 0 ? "do not have" : "have more than one";
      return { problem: `The instructions ${how} ${JSON.stringify(find)}.` };
    }
    const [{ 0: found, index }] = places as [RegExpExecArray];
    text = text.slice(0, index) + replace + text.slice(index + found.length);
  }
  return { text };
}

/** The words of an expected answer or a check that `after` has and `before` does not, if there are any. */
export function copiedWords(before: string, after: string, cases: Case[]): string | undefined {
  const [had, has] = [before, after].map((text) => ` ${wordsOf(text.replace(LIST_NUMBER, "")).join(" ")} `);
  const phrases = cases.flatMap(expectationsOf).map(wordsOf).flatMap((words) => {
    const starts = words.slice(0, Math.max(1, words.length - COPIED_WORDS + 1));
    return starts.map((_, at) => words.slice(at, at + COPIED_WORDS).join(" "));
  });
  return phrases.find((phrase) => {
    // A check also passes on a part of a word, but a short phrase turns up inside words by chance.
    const sought = phrase.length > SHORT_PHRASE ? phrase : ` ${phrase} `;
    return !/^[a-z]?$/.test(phrase) && has!.includes(sought) && !had!.includes(sought);
  });
}

/** Punctuation, case and invisible characters are dropped, so that they cannot hide a copy. */
function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKC").toLowerCase().replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return plain.replace(WORD_BY_ITSELF, " $& ").match(/\p{So}|\p{N}+|[\p{L}\p{M}]+/gu) ?? [];
}

function expectationsOf({ expectedOutput, checks }: Case): string[] {
  return [
    ...textsIn(expectedOutput),
    ...checks.flatMap(({ args }) => [
      ...[...WORDED, ...RUBRICS].flatMap((key) => textsIn(args[key])),
      ...[args.pattern, args.arguments_match].flatMap(textsIn).flatMap(literalsIn),
    ]),
  ];
}

function textsIn(value: unknown): string[] {
  if (Array.isArray(value) || isRecord(value)) return Object.values(value).flatMap(textsIn);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

/** The stretches of a regular expression that match only themselves. */
function literalsIn(pattern: string): string[] {
  const plain = pattern.replace(TOKEN, (token) => /^\\[\Ws]$/.test(token) ? " " : "|");
  return plain.replace(/ [*+?]/g, " ").split(/\(\?P?<\w+>|\(\?\w*[:)]|[|()*+?^$]/);
}
