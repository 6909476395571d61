/** Reads the cases of other tools' formats: evals.json in its several dialects, and trigger queries. */
import { type Static, Type } from "@sinclair/typebox";
import { distance } from "fastest-levenshtein";
import { mayGrade } from "../../project/dataset_files.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { unchecked } from "../evaluators/all.ts";
import { readCheck, resolveSkill } from "./checks.ts";
import { conform, Prompt } from "./conform.ts";
import type { Check, Path } from "./dataset.ts";
import { readFiles, targetOf } from "./fixtures.ts";
import { claimName, type ReadContext } from "./source.ts";

const Text = Type.String();
const MaybeText = Type.Optional(Text);
const Assertion = Type.Union([
  Text,
  Type.Object({ text: Text, type: MaybeText, phrase: MaybeText, pattern: MaybeText }),
]);
const Assertions = Type.Union([Type.Array(Assertion), Text]);
const ASSERTION_KEYS = ["expectations", "assertions", "expected_behavior", "evaluation_criteria"] as const;

/** One case. Unknown keys are allowed, because other tools add their own. */
const Item = Type.Partial(Type.Object({
  id: Text,
  prompt: Prompt,
  question: Prompt,
  query: Prompt,
  expected_output: Text,
  ground_truth: Text,
  expectations: Assertions,
  assertions: Assertions,
  expected_behavior: Assertions,
  evaluation_criteria: Type.Union([...Assertions.anyOf, Type.Record(Text, Assertion)]),
  must_not: Type.Array(Text),
  files: Type.Array(Text),
  expected_skill: Text,
  acceptable_skills: Type.Array(Text),
  should_trigger: Type.Boolean(),
}));
type Item = Static<typeof Item>;
const KEYS = Object.keys(Item.properties);

/** The assertion types that need no judge, each mapped to the equivalent check in our format. */
const EXACT_ASSERTIONS = new Map<string, (assertion: { phrase?: string; pattern?: string }) => unknown>([
  ["contains_phrase", ({ phrase }) => ({ ResponseContains: { text: phrase } })],
  ["not_contains", ({ phrase }) => ({ ResponseNotContains: { text: phrase } })],
  ["contains_pattern", ({ pattern }) => ({ ResponseMatches: { pattern } })],
  ["not_contains_pattern", ({ pattern }) => ({ ResponseMatches: { pattern, negate: true } })],
]);

const MEETS_EXPECTATION = "The answer does what the expected output describes. The wording may differ.";

const check = (evaluator: string, args: Check["args"]): Check => ({ evaluator, args });

/** The cases as they were written, and the path to their list. Undefined if `value` is in none of these formats. */
export function foreignCasesIn(value: unknown): { items: unknown[]; path: Path } | undefined {
  if (Array.isArray(value)) return { items: value, path: [] };
  if (!isRecord(value)) return undefined;
  if (Array.isArray(value.evals)) return { items: value.evals, path: ["evals"] };
  if (Array.isArray(value.cases) && "skill" in value) return { items: value.cases, path: ["cases"] };
  return "question" in value ? { items: [value], path: [] } : undefined;
}

/** `skill` is the skill that the user named. The default comes from the file's folder, then from the file. */
export function readForeign(context: ReadContext, skill?: string): void {
  const { source, dataset } = context;
  const top = source.value as Record<string, string>;
  const key = ["skill_name", "skill"].find((key) => typeof top[key] === "string");
  dataset.skill = skill ?? dataset.skill ?? (key && resolveSkill(context, top[key]!, [key]));
  // The skill's name is added, because every skill uses the same file names.
  if (dataset.skill) dataset.name = `${dataset.skill}/${dataset.name}`;
  const list = foreignCasesIn(source.value)!;
  const unreadAtTop = list.path.length > 0 ? unreadKeys(source.value, list.path) : [];

  list.items.forEach((written, index) => {
    const path = written === source.value ? [] : [...list.path, index];
    if (isRecord(written)) reportMisspeltKeys(context, written, path);
    const item = conform(source, Item, written, path);
    if (!item) return;
    const prompt = item.prompt ?? item.question ?? item.query;
    if (!prompt) {
      return source.report(path, "This case has no prompt.", 'Add "prompt", "question" or "query".');
    }
    const isQuery = item.query !== undefined;
    const name = item.id ?? `${isQuery ? "query" : "case"}-${index + 1}`;
    claimName(context, name, path, "id");
    if (isQuery && item.should_trigger === undefined) {
      source.report(path, 'This query has no "should_trigger".', "Set it to true or false.");
    }

    const isNegative = item.should_trigger === false || (written as Item).expected_skill === null;
    const expectedOutput = item.expected_output || item.ground_truth || undefined;
    const ofSelection = selectionChecks(context, item, path, isNegative);
    const ofAnswer = answerChecks(context, item, path, expectedOutput);
    const isTrigger = isQuery && ofAnswer.length === 0;
    const unread = [...new Set([...unreadKeys(written, KEYS), ...unreadAtTop])]
      .map((key) => unchecked(key, "state it under expectations, or remove it", isTrigger));
    // In this format, files are attached to the prompt, which need not name them.
    const attached = (item.files ?? []).map(targetOf);
    dataset.cases.push({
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
    });
  });
}

/** Finds keys that we ignore but whose names suggest that they affect grading, including in assertions. */
function unreadKeys(written: unknown, known: Path): string[] {
  return Object.entries(isRecord(written) ? written : {}).flatMap(([key, value]) => {
    if (ASSERTION_KEYS.some((own) => own === key) && known.includes(key)) {
      return Object.values(value ?? {}).flatMap((assertion) => unreadKeys(assertion, []));
    }
    const isEmpty = ["null", '""', "[]", "{}"].includes(JSON.stringify(value));
    return !known.includes(key) && mayGrade(key) && !isEmpty ? [key] : [];
  });
}

/** Reports an unknown key only if it looks like a misspelling of a known key that the case lacks. */
function reportMisspeltKeys({ source }: ReadContext, item: Record<string, unknown>, path: Path): void {
  for (const key of Object.keys(item).filter((key) => !KEYS.includes(key))) {
    const isClose = (known: string): boolean => distance(key, known) <= Math.min(2, known.length / 3);
    const meant = KEYS.find((known) => !(known in item) && isClose(known));
    if (meant) source.reportKey([...path, key], `Unknown key "${key}".`, `Did you mean "${meant}"?`);
  }
}

/** Allows for collections that add a prefix to a skill's name without updating its evals. */
function expectedSkill(context: ReadContext, name: string, path: Path): string {
  const { registry, dataset: { skill, warnings } } = context;
  if (registry.find(name) || !skill?.endsWith(`-${name}`)) return resolveSkill(context, name, path);
  const warning = `there is no skill "${name}", so it is taken to mean ${skill}.`;
  if (!warnings.includes(warning)) warnings.push(warning);
  return skill;
}

function selectionChecks(context: ReadContext, item: Item, path: Path, isNegative: boolean): Check[] {
  const { source, registry, dataset: { skill: subject } } = context;
  const { expected_skill: written } = item;
  const expected = written && expectedSkill(context, written, [...path, "expected_skill"]);
  const skill = isNegative ? subject ?? expected : expected || subject;
  if (!skill) {
    const hint = `Put the file in the skill's evals folder, or pass ${option("skill", "NAME")}.`;
    // Every case of the file has this mistake, so it is reported only for the first.
    if (source.problems.at(-1)?.hint !== hint) source.report(path, "Which skill is this about?", hint);
    return [];
  }
  if (isNegative) {
    const instead = expected && expected !== skill ? [check("SkillWasLoaded", { skill_name: expected })] : [];
    return [check("SkillNotLoaded", { skill_name: skill }), ...instead];
  }
  // Authors list alternatives from other collections, which need not be installed.
  const alternatives = (item.acceptable_skills ?? []).flatMap((name) => registry.find(name)?.name ?? []);
  return [check("SkillWasLoaded", { skill_name: skill, alternatives })];
}

function judged(rubric: string, options: Check["args"] = {}): Check {
  return check("LLMJudge", { rubric, include_input: true, include_transcript: true, ...options });
}

function readAssertion(context: ReadContext, written: Static<typeof Assertion>, path: Path) {
  if (typeof written === "string") return written.trim() === "" ? undefined : judged(written);
  const exact = EXACT_ASSERTIONS.get(written.type ?? "");
  return exact ? readCheck(context, exact(written), path) : judged(written.text);
}

function answerChecks(context: ReadContext, item: Item, path: Path, expectedOutput?: string): Check[] {
  const { ground_truth: truth, must_not: forbidden = [] } = item;
  const stated = ASSERTION_KEYS.flatMap((key) => {
    const given = item[key] ?? [];
    const assertions = typeof given === "string" ? [given] : Object.values(given);
    return assertions.flatMap((assertion, at) => readAssertion(context, assertion, [...path, key, at]) ?? []);
  });
  return [
    ...expectedOutput ? [judged(MEETS_EXPECTATION, { include_expected_output: true })] : [],
    ...truth && truth !== expectedOutput ? [judged(`The answer agrees with this: ${truth}`)] : [],
    ...stated,
    ...forbidden.map((text) => judged(`The agent does not do this: ${text}`)),
  ];
}
