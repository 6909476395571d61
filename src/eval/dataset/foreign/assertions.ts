/** Reads the assertions of an evals.json: sentences for the judge, and typed ones that need no judge. */
import { mayGrade } from "../../../project/dataset_files.ts";
import { isRecord } from "../../../support/json.ts";
import { escapePattern } from "../../../support/text.ts";
import { unchecked } from "../../evaluators/all.ts";
import { readCheck } from "../checks.ts";
import { textsAt } from "../conform.ts";
import type { Check, Path } from "../dataset.ts";
import type { ReadContext, Source } from "../source.ts";
import { Entries, isEmpty, isText, isTexts, type Meaning, means, wordsOf } from "./synonyms.ts";

const TYPE_WORDS: Meaning[] = ["not", "matches", "contains", "file", "tool", "any", "filler"];
/** Keys that change what a typed assertion means, apart from those that `mayGrade` knows. */
const OPERAND = /^(values?|patterns?|regex|command|script|negate|flags|target|path|file)$/;
/** A name such as `must_avoid` or `fail` turns round what stands under it. */
const NEGATIVE_WORD =
  /^(not?|none|absent|excludes?|never|avoid\w*|forbid\w*|anti|negative|fail\w*|bad|poor|\d+)$/;

export function judged(rubric: string, options: Check["args"] = {}): Check {
  return {
    evaluator: "LLMJudge",
    args: { rubric, include_input: true, include_transcript: true, ...options },
  };
}

export function unread(key: string, concernsSelection = false): Check {
  return unchecked(key, "state it under expectations, or remove it", concernsSelection);
}

/** What the words of a type say. It is empty if one is unknown, since that one may change the meaning. */
function meaningsOf(type: string): Set<Meaning> {
  const meanings = wordsOf(type).map((word) => TYPE_WORDS.find((meaning) => means(word, meaning)));
  return new Set(meanings.every((meaning) => meaning !== undefined) ? meanings : []);
}

const isNegative = (name: string): boolean => wordsOf(name).some((word) => NEGATIVE_WORD.test(word));
const searches = (type: Set<Meaning>): boolean => type.has("contains") || type.has("matches");

/** The checks that a type stands for, with no judge. There are none if it is unknown, or lacks what to look for. */
function exactChecks(source: Source, name: string, entries: Entries, path: Path): Check[] {
  const type = meaningsOf(name);
  const negate = type.has("not");
  const take = (meaning: Meaning): string[] | undefined => {
    const [key, value] = entries.takeOne(meaning, isTexts);
    return key === undefined ? undefined : textsAt(source, value, [...path, key]);
  };
  const each = (evaluator: string, key: string, values: string[] = [], more = {}): Check[] =>
    values.map((value) => ({ evaluator, args: { [key]: value, ...more } }));

  if (type.has("tool")) return each(negate ? "ToolNotCalled" : "ToolWasCalled", "tool_name", take("value"));
  if (type.has("file") && !searches(type)) {
    return each(
      negate ? "FileAbsent" : "FileContains",
      "path",
      take("path") ?? take("value") ?? take("pattern"),
    );
  }
  if (!searches(type) && !negate) return [];
  const files = type.has("file") ? take("path") ?? [] : undefined;
  const given = take("pattern");
  const texts = given ?? take("value") ?? [];
  const isPattern = given !== undefined || type.has("matches");
  const needsOne = type.has("any") && !negate && texts.length > 1;
  if (!isPattern && !needsOne && !files) {
    return each(negate ? "ResponseNotContains" : "ResponseContains", "text", texts);
  }
  const all = isPattern ? texts : texts.map(escapePattern);
  const [patterns, more] = [needsOne ? [all.join("|")] : all, negate ? { negate } : {}];
  return files?.flatMap((file) => each("FileMatches", "pattern", patterns, { path: file, ...more })) ??
    each("ResponseMatches", "pattern", patterns, more);
}

/** The type of an assertion. In `{"not_contains": "noon"}` the key gives it, and its value is what to look for. */
function takeType(entries: Entries): string {
  const [, stated] = entries.takeOne("type", isText);
  const key = entries.left.keys().find((key) => searches(meaningsOf(key)) && isTexts(entries.left.get(key)));
  if (stated !== undefined || key === undefined) return String(stated ?? "");
  entries.left.set("value", entries.left.get(key)).delete(key);
  return key;
}

/** `prefix` goes before a sentence. */
function readTyped(
  context: ReadContext,
  written: Record<string, unknown>,
  path: Path,
  prefix: string,
): Check[] {
  const entries = new Entries(written);
  const type = takeType(entries);
  const exact = exactChecks(context.source, type, entries, path);
  const [label] = entries.take("label", isText).map(([, text]) => text as string);
  const stated = entries.take("sentence", isText);
  if (/llm|judge|rubric/.test(type) && stated.length === 0) stated.push(...entries.take("value", isText));
  const sentence = stated.map(([, text]) => text).join("\n") || label;
  entries.take("weight");
  const left = [...entries.left.keys()].filter((key) => mayGrade(key) || OPERAND.test(key));

  const checks = exact.flatMap(({ evaluator, args }) => {
    if (label) args.evaluation_name = label;
    if (written.case_sensitive === true && ("text" in args || "pattern" in args)) args.case_sensitive = true;
    return readCheck(context, { [evaluator]: args }, path) ?? [];
  });
  // Beside a stated type that we carry out, a sentence only describes the check.
  if (sentence && (exact.length === 0 || (type in written && stated.length > 0))) {
    // Without its type, {"type": "not_contains", "text": "noon"} would ask for the opposite.
    const needsType = exact.length === 0 &&
      (isNegative(type) || (searches(meaningsOf(type)) && !/\s/.test(sentence)));
    checks.push(
      judged(prefix + (needsType ? `The answer passes this "${type}" check: ${sentence}` : sentence)),
    );
  } else if (exact.length === 0) {
    const name = type ? `of type "${type}"` : `with the keys ${Object.keys(written).join(", ")}`;
    const message = `An assertion ${name} cannot be carried out.`;
    context.source.reportUnsupported(path, message, 'Say in "text" what a judge should check.');
  }
  return [...checks, ...left.map((key) => unread(key))];
}

/** Reads a sentence, a typed assertion, or a list or a map of those. `name` is its key in such a map. */
export function readAssertions(
  context: ReadContext,
  written: unknown,
  path: Path,
  name?: string,
): Check[] {
  if (isEmpty(written)) return [];
  if (Array.isArray(written)) {
    return written.flatMap((item, index) => readAssertions(context, item, [...path, index], name));
  }
  const prefix = name && isNegative(name) ? `${name}: ` : "";
  if (isText(written)) return [judged(prefix + written)];
  if (!isRecord(written)) return [unread(String(path.findLast(isText)))];
  if ("type" in written || name || !isText(path.at(-1))) return readTyped(context, written, path, prefix);
  return Object.entries(written).flatMap(([name, item]) =>
    readAssertions(context, item, [...path, name], name)
  );
}
