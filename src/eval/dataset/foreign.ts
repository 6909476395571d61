import { type Static, Type } from "@sinclair/typebox";
import { distance } from "fastest-levenshtein";
import { mayGrade } from "../../project/dataset_shape.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { unchecked } from "../evaluators/unchecked.ts";
import { readCheck, type ReadContext, resolveSkill } from "./checks.ts";
import { conform } from "./conform.ts";
import type { Case, Check } from "./dataset.ts";
import { readFiles, targetOf } from "./fixtures.ts";
import { Prompt } from "./schema.ts";
import type { Path } from "./source.ts";

const Assertion = Type.Union([
  Type.String(),
  Type.Object({
    text: Type.String(),
    type: Type.Optional(Type.String()),
    phrase: Type.Optional(Type.String()),
    pattern: Type.Optional(Type.String()),
  }),
]);
const Assertions = Type.Optional(Type.Union([Type.Array(Assertion), Type.String()]));

/** A case of evals.json, in any of its dialects, or a trigger query. Tools add keys of their own. */
const Item = Type.Object({
  id: Type.Optional(Type.String()),
  prompt: Type.Optional(Prompt),
  question: Type.Optional(Prompt),
  query: Type.Optional(Prompt),
  expected_output: Type.Optional(Type.String()),
  ground_truth: Type.Optional(Type.String()),
  expectations: Assertions,
  assertions: Assertions,
  expected_behavior: Assertions,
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
const ASSERTION_KEYS = ["expectations", "assertions", "expected_behavior", "evaluation_criteria"] as const;

const MEETS_EXPECTATION = "The answer does what the expected output describes. The wording may differ.";

/** Where the cases are, if `value` is in one of these formats. */
export function foreignItems(value: unknown): { items: unknown[]; path: Path } | undefined {
  if (Array.isArray(value)) return { items: value, path: [] };
  if (!isRecord(value)) return undefined;
  if (Array.isArray(value.evals)) return { items: value.evals, path: ["evals"] };
  if (Array.isArray(value.cases) && "skill" in value) return { items: value.cases, path: ["cases"] };
  return "question" in value ? { items: [value], path: [] } : undefined;
}

/** `subject` is the skill that the file is about. */
export function readForeign(context: ReadContext, items: unknown[], base: Path, subject?: string): Case[] {
  const { source } = context;
  const names = new Set<string>();
  const unreadAtTop = base.length > 0 ? unreadKeys(source.value, base) : [];
  return items.flatMap((written, index): Case[] => {
    const path = written === source.value ? base : [...base, index];
    if (isRecord(written)) reportMisspeltKeys(context, written, path);
    const item = conform(source, Item, written, path);
    if (!item) return [];
    const prompt = item.prompt ?? item.question ?? item.query;
    if (prompt === undefined) {
      source.report(path, "This case has no prompt.", 'Add "prompt", "question" or "query".');
      return [];
    }
    const name = item.id ?? `${item.query === undefined ? "case" : "query"}-${index + 1}`;
    if (names.has(name)) {
      source.report([...path, "id"], `Duplicate case id "${name}".`, "Give each case its own id.");
    }
    names.add(name);
    if (item.query !== undefined && item.should_trigger === undefined) {
      source.report(path, 'This query has no "should_trigger".', "Set it to true or false.");
    }

    const isNegative = item.should_trigger === false ||
      (written as Record<string, unknown>).expected_skill === null;
    const expectedOutput = item.expected_output || item.ground_truth || undefined;
    const selection = selectionChecks(context, item, path, isNegative, subject);
    const others = [
      ...expectedOutput ? [judged(MEETS_EXPECTATION, { include_expected_output: true })] : [],
      ...item.ground_truth && item.ground_truth !== expectedOutput
        ? [judged(`The answer agrees with this: ${item.ground_truth}`)]
        : [],
      ...assertionChecks(context, item, path),
    ];
    const isTrigger = item.query !== undefined && others.length === 0;
    const unread = new Set([...unreadKeys(written, KEYS), ...unreadAtTop]);
    const skipped = [...unread].map((key) =>
      unchecked(key, "state it under expectations, or remove it", isTrigger)
    );
    // In this format, files are attached to the prompt, which need not name them.
    const attached = (item.files ?? []).map(targetOf);
    return [{
      name,
      ...attached.length > 0
        ? { turns: [`${prompt}\n\nFiles in the working folder: ${attached.join(", ")}`], asWritten: [prompt] }
        : { turns: [prompt] },
      isTrigger,
      expectedOutput,
      files: readFiles(source, item.files ?? [], [...path, "files"]),
      sources: source.named.splice(0),
      env: {},
      checks: [...selection, ...others, ...skipped],
    }];
  });
}

/** The keys that may grade and that we do not read, with those of the assertions within. */
function unreadKeys(written: unknown, known: Path): string[] {
  return Object.entries(isRecord(written) ? written : {}).flatMap(([key, value]) => {
    if (ASSERTION_KEYS.some((own) => own === key) && known.includes(key)) {
      return Array.isArray(value) ? value.flatMap((assertion) => unreadKeys(assertion, [])) : [];
    }
    const isEmpty = ["null", '""', "[]", "{}"].includes(JSON.stringify(value));
    return !known.includes(key) && mayGrade(key) && !isEmpty ? [key] : [];
  });
}

/** Unknown keys are other tools' business, unless one is a slip for a key of ours that the case lacks. */
function reportMisspeltKeys({ source }: ReadContext, item: Record<string, unknown>, path: Path): void {
  for (const key of Object.keys(item).filter((key) => !KEYS.includes(key))) {
    const meant = KEYS.find((known) =>
      !(known in item) && distance(key, known) <= Math.min(2, known.length / 3)
    );
    if (meant) source.report([...path, key], `Unknown key "${key}".`, `Did you mean "${meant}"?`, "key");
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
  const expected = item.expected_skill && expectedSkill(context, item.expected_skill, path, subject);
  const skill = isNegative ? subject ?? expected : expected || subject;
  if (!skill) {
    const hint = `Put the file in the skill's evals folder, or pass ${option("skill", "NAME")}.`;
    if (context.source.problems.at(-1)?.hint !== hint) {
      context.source.report(path, "Which skill is this about?", hint);
    }
    return [];
  }
  if (isNegative) {
    const instead = expected && expected !== skill
      ? [{ evaluator: "SkillWasLoaded", args: { skill_name: expected } }]
      : [];
    return [{ evaluator: "SkillNotLoaded", args: { skill_name: skill } }, ...instead];
  }
  // Authors list alternatives from other collections, which need not be installed.
  const alternatives = (item.acceptable_skills ?? []).flatMap((name) =>
    context.registry.find(name)?.name ?? []
  );
  return [{ evaluator: "SkillWasLoaded", args: { skill_name: skill, alternatives } }];
}

function judged(rubric: string, options: Check["args"] = {}): Check {
  return {
    evaluator: "LLMJudge",
    args: { rubric, include_input: true, include_transcript: true, ...options },
  };
}

function assertionsIn(given: Item["evaluation_criteria"] = []): Static<typeof Assertion>[] {
  return typeof given === "string" ? [given] : Object.values(given);
}

function assertionChecks(context: ReadContext, item: Item, path: Path): Check[] {
  const stated = ASSERTION_KEYS.flatMap((key) =>
    assertionsIn(item[key]).flatMap((assertion, index) => {
      if (typeof assertion === "string") return assertion.trim() === "" ? [] : [judged(assertion)];
      const { text, type, phrase, pattern } = assertion;
      const exact = new Map<string | undefined, unknown>([
        ["contains_phrase", { ResponseContains: { text: phrase } }],
        ["not_contains", { ResponseNotContains: { text: phrase } }],
        ["contains_pattern", { ResponseMatches: { pattern } }],
        ["not_contains_pattern", { ResponseMatches: { pattern, negate: true } }],
      ]).get(type);
      return exact ? readCheck(context, exact, [...path, key, index]) : [judged(text)];
    })
  );
  return [...stated, ...(item.must_not ?? []).map((text) => judged(`The agent does not do this: ${text}`))];
}
