/** The words that people use for each part of an evals.json or a file of trigger queries. The usual word comes first. */
import { isRecord } from "../../../support/json.ts";

const SYNONYMS = {
  // In a case.
  prompt: "prompt question query task input user_prompt user_input user_message user_request request",
  skill: "skill_name skill skills",
  trigger: "should_trigger skill_should_trigger should_activate expected_activation expected_trigger " +
    "expect_trigger trigger expected",
  wanted_skills:
    "expected_skill expected_skills expect_skill skills_expected_to_activate expected_activation",
  unwanted_skills: "must_not_activate must_not_trigger forbidden_skills",
  other_skills: "acceptable_skills",
  files: "files input_files",
  folder: "workspace",
  expected: "expected_output ground_truth expected expected_result expected_outcome expected_answer " +
    "expected_response expect",
  assertions: "expectations assertions expected_behavior evaluation_criteria expected_behaviors " +
    "expected_outputs expected_outcomes expected_actions expectation assertion criteria success_criteria " +
    "pass_criteria acceptance_criteria grading_criteria rubric checks checklist must should must_do expected_output_characteristics quality_criteria",
  included: "must_include should_include must_have must_mention should_mention",
  contained: "must_contain should_contain output_contains expected_contains expected_output_contains " +
    "expected_keywords contains",
  forbidden: "must_not should_not must_not_do unexpected_behavior forbidden forbidden_behavior " +
    "forbidden_behaviors anti_patterns " +
    "failure_conditions fail_conditions fail_if",
  left_out: "must_not_include should_not_include must_not_have must_not_mention must_not_contain " +
    "should_not_contain output_not_contains forbidden_outputs not_contains",
  created: "files_exist expected_files",
  // These would change what the agent starts from, and we cannot apply them.
  setting:
    "input inputs setup context fixture fixtures history turns messages conversation follow_up follow_ups " +
    "system_prompt preconditions depends_on",
  // These may hold the right answer, or what an earlier run gave.
  unclear: "output response result reference ideal target solution",
  note: "id name eval_name title slug description tags category group type kind area difficulty priority " +
    "note notes comment reason why rationale confidence metadata version schema schema_version author created updated " +
    "examples results passed class severity evidence trap",
  // Every check has to pass here, so how much one counts makes no difference.
  weight: "weight points required critical gate threshold pass_threshold",

  // In an assertion.
  type: "type kind check_type check_method method",
  sentence: "text assertion assert expectation criterion criteria check rubric statement question",
  label: "description name",
  value: "value values phrase phrases substring keywords tool expected",
  pattern: "pattern patterns regex",
  path: "path file",
  minds_case: "case_sensitive",

  // In the name of an assertion's type, such as `output_not_contains`.
  not: "not no none never absent exclude excludes omit omits lacks without avoid avoids forbid forbidden " +
    "disallowed prohibited unexpected negative anti fail fails failure bad poor",
  matches: "regex regexp pattern patterns match matches grep",
  contains: "contains contain includes include content substring keyword keywords phrase",
  file: "file",
  tool: "tool",
  any: "any",
  filler: "output response answer text string must should does all use used call called exists exist",

  // At the top of a file.
  cases: "evals test_cases evaluations tests queries eval_queries trigger_evals scenarios",
  triggering: "should_trigger should_trigger_prompts should_trigger_queries positive positives",
  not_triggering:
    "should_not_trigger should_not_trigger_prompts should_not_trigger_queries negative negatives",
};

export type Meaning = keyof typeof SYNONYMS;

const WORDS = new Map(Object.entries(SYNONYMS).map(([meaning, words]) => [meaning, words.split(" ")]));

/** `mustInclude`, `must-include` and `must_include` are one word, as are `behaviour` and `behavior`. */
function snakeCase(key: string): string {
  return key.replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, "_").toLowerCase().replace("behaviour", "behavior");
}

export function means(key: string, meaning: Meaning): boolean {
  return WORDS.get(meaning)!.includes(snakeCase(key));
}

export function isKnown(key: string): boolean {
  return WORDS.values().some((words) => words.includes(snakeCase(key)));
}

export function wordsOf(name: string): string[] {
  return snakeCase(name).split("_").filter(Boolean);
}

/** Whether a name such as `must_avoid`, or the start of a sentence, turns round what follows it. */
export function isNegative(text: string): boolean {
  return wordsOf(text).some((word) => means(word, "not"));
}

export const isText = (value: unknown): value is string => typeof value === "string";

/** Whether it is a text or a number, or a list of those. */
export function isTexts(value: unknown): boolean {
  return [value].flat().every((item) => isText(item) || typeof item === "number");
}

export function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || value === undefined ||
    (typeof value === "object" && Object.keys(value).length === 0);
}

/** The entries of a map that are not empty, and have not been taken yet. What is left at the end was not read. */
export class Entries {
  readonly left: Map<string, unknown>;

  constructor(map: unknown) {
    this.left = new Map(Object.entries(isRecord(map) ? map : {}).filter(([, value]) => !isEmpty(value)));
  }

  /** Takes the entries with this meaning whose values `fit`, with the most usual word first. */
  take(
    meaning: Meaning,
    fit: (value: unknown) => boolean = () => true,
    most = Infinity,
  ): [string, unknown][] {
    const rank = (key: string): number => WORDS.get(meaning)!.indexOf(snakeCase(key));
    const found = [...this.left].filter(([key, value]) => rank(key) >= 0 && fit(value))
      .sort(([a], [b]) => rank(a) - rank(b)).slice(0, most);
    for (const [key] of found) this.left.delete(key);
    return found;
  }

  /** A list or a text under `required` is a check, and stays. */
  takeWeights(): void {
    this.take("weight", (value) => typeof value === "number" || typeof value === "boolean");
  }

  takeOne(meaning: Meaning, fit?: (value: unknown) => boolean): [key?: string, value?: unknown] {
    return this.take(meaning, fit, 1)[0] ?? [];
  }
}
