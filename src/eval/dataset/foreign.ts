/** Reads the cases of other tools' formats: evals.json in its several dialects, and trigger queries. */
import { type Static, type TOptional, type TSchema, Type } from "@sinclair/typebox";
import { distance } from "fastest-levenshtein";
import { mayGrade } from "../../project/dataset_files.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { unchecked } from "../evaluators/all.ts";
import { readCheck, resolveSkill } from "./checks.ts";
import { conform, Prompt } from "./conform.ts";
import type { Case, Check } from "./dataset.ts";
import { readFiles, targetOf } from "./fixtures.ts";
import { claimName, type Path, type ReadContext } from "./source.ts";

const Assertion = Type.Union([
  Type.String(),
  Type.Object({
    text: Type.String(),
    type: Type.Optional(Type.String()),
    phrase: Type.Optional(Type.String()),
    pattern: Type.Optional(Type.String()),
  }),
]);

/** The keys that mean the same. Of the prompts and the expected outputs the first counts, and of the assertions all. */
const SYNONYMS = {
  prompt: ["prompt", "question", "query"],
  expectedOutput: ["expected_output", "ground_truth"],
  assertions: ["expectations", "assertions", "expected_behavior", "evaluation_criteria"],
} as const;

function optionalKeys<Key extends string, T extends TSchema>(keys: readonly Key[], schema: T) {
  return Object.fromEntries(keys.map((key) => [key, Type.Optional(schema)])) as unknown as Record<
    Key,
    TOptional<T>
  >;
}

/** One case. Tools add keys of their own, so others are allowed. */
const Item = Type.Object({
  id: Type.Optional(Type.String()),
  ...optionalKeys(SYNONYMS.prompt, Prompt),
  ...optionalKeys(SYNONYMS.expectedOutput, Type.String()),
  ...optionalKeys(SYNONYMS.assertions, Type.Union([Type.Array(Assertion), Type.String()])),
  // This one alone may also give its assertions names.
  evaluation_criteria: Type.Optional(
    Type.Union([Type.Array(Assertion), Type.String(), Type.Record(Type.String(), Assertion)]),
  ),
  must_not: Type.Optional(Type.Array(Type.String())),
  files: Type.Optional(Type.Array(Type.String())),
  expected_skill: Type.Optional(Type.String()),
  acceptable_skills: Type.Optional(Type.Array(Type.String())),
  should_trigger: Type.Optional(Type.Boolean()),
});
type Item = Static<typeof Item>;
const KEYS = Object.keys(Item.properties);

/** The types of assertion that need no judge, each as the check that one would write in our format. */
const EXACT_ASSERTIONS = new Map<string, (assertion: { phrase?: string; pattern?: string }) => unknown>([
  ["contains_phrase", ({ phrase }) => ({ ResponseContains: { text: phrase } })],
  ["not_contains", ({ phrase }) => ({ ResponseNotContains: { text: phrase } })],
  ["contains_pattern", ({ pattern }) => ({ ResponseMatches: { pattern } })],
  ["not_contains_pattern", ({ pattern }) => ({ ResponseMatches: { pattern, negate: true } })],
]);

const MEETS_EXPECTATION = "The answer does what the expected output describes. The wording may differ.";

/** The cases of a file as they were written, and the path to their list. */
export interface WrittenCases {
  items: unknown[];
  path: Path;
}

/** Undefined if `value` is in none of these formats. */
export function foreignCasesIn(value: unknown): WrittenCases | undefined {
  if (Array.isArray(value)) return { items: value, path: [] };
  if (!isRecord(value)) return undefined;
  if (Array.isArray(value.evals)) return { items: value.evals, path: ["evals"] };
  if (Array.isArray(value.cases) && "skill" in value) return { items: value.cases, path: ["cases"] };
  return "question" in value ? { items: [value], path: [] } : undefined;
}

/** The skill that a file says it is about. */
export function declaredSkill(context: ReadContext): string | undefined {
  const { value } = context.source;
  const key = ["skill_name", "skill"].find((key) => isRecord(value) && typeof value[key] === "string");
  return key && resolveSkill(context, (value as Record<string, string>)[key]!, [key]);
}

/** `subject` is the skill that the file is about. */
export function readForeign(context: ReadContext, list: WrittenCases, subject?: string): Case[] {
  const { source } = context;
  const unreadAtTop = list.path.length > 0 ? unreadKeys(source.value, list.path) : [];
  return list.items.flatMap((written, index): Case[] => {
    const path = written === source.value ? [] : [...list.path, index];
    if (isRecord(written)) reportMisspeltKeys(context, written, path);
    const item = conform(source, Item, written, path);
    if (!item) return [];
    const prompt = SYNONYMS.prompt.map((key) => item[key]).find(Boolean);
    if (prompt === undefined) {
      source.report(path, "This case has no prompt.", 'Add "prompt", "question" or "query".');
      return [];
    }
    const isQuery = item.query !== undefined;
    const name = item.id ?? `${isQuery ? "query" : "case"}-${index + 1}`;
    claimName(context, name, path, "id");
    if (isQuery && item.should_trigger === undefined) {
      source.report(path, 'This query has no "should_trigger".', "Set it to true or false.");
    }

    const isNegative = item.should_trigger === false ||
      (isRecord(written) && written.expected_skill === null);
    const expectedOutput = SYNONYMS.expectedOutput.map((key) => item[key]).find(Boolean);
    const ofSelection = selectionChecks(context, item, path, isNegative, subject);
    const ofAnswer = answerChecks(context, item, path, expectedOutput);
    const isTrigger = isQuery && ofAnswer.length === 0;
    const unread = [...new Set([...unreadKeys(written, KEYS), ...unreadAtTop])]
      .map((key) => unchecked(key, "state it under expectations, or remove it", isTrigger));
    // In this format, files are attached to the prompt, which need not name them.
    const attached = (item.files ?? []).map(targetOf);
    return [{
      name,
      ...attached.length > 0
        ? { turns: [`${prompt}\n\nFiles in the working folder: ${attached.join(", ")}`], asWritten: [prompt] }
        : { turns: [prompt] },
      isTrigger,
      expectedOutput,
      files: readFiles(context, item.files ?? [], [...path, "files"]),
      sources: context.fixtures.splice(0),
      env: {},
      checks: [...ofSelection, ...ofAnswer, ...unread],
    }];
  });
}

/** The keys, also within assertions, that we do not read though their names suggest that they decide a verdict. */
function unreadKeys(written: unknown, known: Path): string[] {
  return Object.entries(isRecord(written) ? written : {}).flatMap(([key, value]) => {
    if (SYNONYMS.assertions.some((own) => own === key) && known.includes(key)) {
      return Array.isArray(value) ? value.flatMap((assertion) => unreadKeys(assertion, [])) : [];
    }
    const isEmpty = ["null", '""', "[]", "{}"].includes(JSON.stringify(value));
    return !known.includes(key) && mayGrade(key) && !isEmpty ? [key] : [];
  });
}

/** Unknown keys are other tools' business, unless one is a misspelling of a key of ours that the case lacks. */
function reportMisspeltKeys({ source }: ReadContext, item: Record<string, unknown>, path: Path): void {
  for (const key of Object.keys(item).filter((key) => !KEYS.includes(key))) {
    const meant = KEYS.find((known) =>
      !(known in item) && distance(key, known) <= Math.min(2, known.length / 3)
    );
    if (meant) source.reportKey([...path, key], `Unknown key "${key}".`, `Did you mean "${meant}"?`);
  }
}

/** Collections put a prefix on the names of the skills that they take in, and leave their evals as they were. */
function expectedSkill(context: ReadContext, name: string, path: Path, subject?: string): string {
  if (context.registry.find(name) || !subject?.endsWith(`-${name}`)) {
    return resolveSkill(context, name, [...path, "expected_skill"]);
  }
  context.warnings.add(`there is no skill "${name}", so it is taken to mean ${subject}.`);
  return subject;
}

function selectionChecks(
  context: ReadContext,
  item: Item,
  path: Path,
  isNegative: boolean,
  subject?: string,
): Check[] {
  const { source, registry } = context;
  const expected = item.expected_skill && expectedSkill(context, item.expected_skill, path, subject);
  const skill = isNegative ? subject ?? expected : expected || subject;
  if (!skill) {
    const hint = `Put the file in the skill's evals folder, or pass ${option("skill", "NAME")}.`;
    // Every case of the file has this mistake, so it is reported only for the first.
    if (source.problems.at(-1)?.hint !== hint) source.report(path, "Which skill is this about?", hint);
    return [];
  }
  if (isNegative) {
    const instead = expected && expected !== skill
      ? [{ evaluator: "SkillWasLoaded", args: { skill_name: expected } }]
      : [];
    return [{ evaluator: "SkillNotLoaded", args: { skill_name: skill } }, ...instead];
  }
  // Authors list alternatives from other collections, which need not be installed.
  const alternatives = (item.acceptable_skills ?? []).flatMap((name) => registry.find(name)?.name ?? []);
  return [{ evaluator: "SkillWasLoaded", args: { skill_name: skill, alternatives } }];
}

function judged(rubric: string, options: Check["args"] = {}): Check {
  const args = { rubric, include_input: true, include_transcript: true, ...options };
  return { evaluator: "LLMJudge", args };
}

function assertionChecks(context: ReadContext, assertion: Static<typeof Assertion>, path: Path): Check[] {
  if (typeof assertion === "string") return assertion.trim() === "" ? [] : [judged(assertion)];
  const exact = EXACT_ASSERTIONS.get(assertion.type ?? "");
  return exact ? readCheck(context, exact(assertion), path) : [judged(assertion.text)];
}

function answerChecks(context: ReadContext, item: Item, path: Path, expectedOutput?: string): Check[] {
  const { ground_truth: truth, must_not: forbidden = [] } = item;
  const stated = SYNONYMS.assertions.flatMap((key) => {
    const given = item[key] ?? [];
    const assertions = typeof given === "string" ? [given] : Object.values(given);
    return assertions.flatMap((assertion, at) => assertionChecks(context, assertion, [...path, key, at]));
  });
  return [
    ...expectedOutput ? [judged(MEETS_EXPECTATION, { include_expected_output: true })] : [],
    ...truth && truth !== expectedOutput ? [judged(`The answer agrees with this: ${truth}`)] : [],
    ...stated,
    ...forbidden.map((text) => judged(`The agent does not do this: ${text}`)),
  ];
}
