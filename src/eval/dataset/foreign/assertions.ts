/** Reads the assertions of an evals.json: sentences for the judge, and typed ones that need no judge. */
import { isRecord } from "../../../support/json.ts";
import { escapePattern } from "../../../support/text.ts";
import { unchecked } from "../../evaluators/all.ts";
import { readCheck } from "../checks.ts";
import { textsAt } from "../conform.ts";
import type { Check, Path } from "../dataset.ts";
import type { ReadContext, Source } from "../source.ts";
import { check } from "./imported.ts";
import { Entries, isEmpty, isNegative, isText, isTexts, type Meaning, means, wordsOf } from "./synonyms.ts";

const TYPE_WORDS: Meaning[] = ["not", "matches", "contains", "file", "tool", "any", "filler"];
export function judged(rubric: string, options: Check["args"] = {}): Check {
  return check("LLMJudge", { rubric, include_input: true, include_transcript: true, ...options });
}

export function unread(key: string, concernsSelection = false): Check {
  return unchecked(key, "state it under expectations, or remove it", concernsSelection);
}

/** What the words of a type say. It is empty if one is unknown, since that one may change the meaning. */
function meaningsOf(type: string): Set<Meaning> {
  const meanings = wordsOf(type).map((word) => TYPE_WORDS.find((meaning) => means(word, meaning)));
  return new Set(meanings.every((meaning) => meaning !== undefined) ? meanings : []);
}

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
    values.map((value) => check(evaluator, { [key]: value, ...more }));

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

/** In `{"not_contains": "noon"}` the key gives the type, and its value is what to look for. This spells that out. */
function withType(written: Record<string, unknown>): Record<string, unknown> {
  const keys = Object.keys(written);
  const type = keys.find((key) =>
    searches(meaningsOf(key)) && isTexts(written[key]) && !isEmpty(written[key])
  );
  if (type === undefined || keys.some((key) => means(key, "type") || key === "value")) return written;
  const { [type]: value, ...rest } = written;
  return { ...rest, type, value };
}

/** `prefix` goes before a sentence. */
function readTyped(
  context: ReadContext,
  written: Record<string, unknown>,
  path: Path,
  prefix: string,
): Check[] {
  const entries = new Entries(withType(written));
  const type = String(entries.takeOne("type", isText)[1] ?? "");
  const exact = exactChecks(context.source, type, entries, path);
  const [, mindsCase] = entries.takeOne("minds_case");
  const labels = entries.take("label", isText).map(([, text]) => text as string);
  const stated = entries.take("sentence", isText);
  if (/llm|judge|rubric/.test(type) && stated.length === 0) stated.push(...entries.take("value", isText));
  // A label such as "has-hour" is no sentence to judge by.
  const sentence = stated.map(([, text]) => text).join("\n") || labels.find((label) => /[^\w-]/.test(label));
  entries.takeWeights();
  const left = [...entries.left.keys()].filter((key) => !means(key, "note")).map((key) => unread(key));

  const checks = exact.flatMap(({ evaluator, args }) => {
    if (labels[0]) args.evaluation_name = labels[0];
    if (mindsCase === true && ("text" in args || "pattern" in args)) args.case_sensitive = true;
    return readCheck(context, { [evaluator]: args }, path) ?? [];
  });
  // Beside a stated type that we carry out, a sentence only describes the check.
  if (sentence && (exact.length === 0 || (type in written && stated.length > 0))) {
    // Without its type, {"type": "not_contains", "text": "noon"} would ask for the opposite.
    const needsType = exact.length === 0 && type !== "" && (isNegative(type) || !/[^\w-]/.test(sentence));
    checks.push(
      judged(prefix + (needsType ? `The answer passes this "${type}" check: ${sentence}` : sentence)),
    );
  } else if (exact.length === 0) {
    const name = type ? `of type "${type}"` : `with the keys ${Object.keys(written).join(", ")}`;
    const message = `An assertion ${name} cannot be carried out.`;
    context.source.reportUnsupported(path, message, 'Say in "text" what a judge should check.');
  }
  // Under a name such as `must_not`, it is unclear whether a typed check is meant to pass or to fail.
  return exact.length > 0 && isNegative(prefix) ? [unread(prefix.slice(0, -2))] : [...checks, ...left];
}

/** Reads a sentence, a typed assertion, or a list or a map of those. `name` is its key in such a map. */
export function readAssertions(context: ReadContext, written: unknown, path: Path, name?: string): Check[] {
  if (isEmpty(written)) return [];
  if (Array.isArray(written)) {
    return written.flatMap((item, index) => readAssertions(context, item, [...path, index], name));
  }
  const isListed = !isText(path.at(-1));
  // The name of a list, as in {"omits": ["midnight"]}, says what to do with its items.
  const prefix = name && (isListed || isNegative(name)) ? `${name}: ` : "";
  if (isText(written)) return [judged(prefix + written)];
  if (!isRecord(written)) return [unread(String(path.findLast(isText)))];
  if (name || isListed || /^\w+$/.test(String(written.type ?? ""))) {
    return readTyped(context, written, path, prefix);
  }
  return Object.entries(written).flatMap(([name, item]) =>
    readAssertions(context, item, [...path, name], name)
  );
}
