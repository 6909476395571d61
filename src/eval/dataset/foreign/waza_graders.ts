/** Our counterparts of waza's graders. A task's `expected` and a grader's `config` use the same keys for the same checks. */
import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { escapePattern } from "../../../support/text.ts";
import type { Check } from "../dataset.ts";
import { check, type Counterpart, otherKeys, patternArgs, toolCheck } from "./imported.ts";
import { isEmpty } from "./synonyms.ts";

const Text = Type.String();
const Texts = Type.Array(Text);
const TYPES = /^(text|regex|file|code|behavior|action_sequence|skill_invocation|prompt|llm|json_schema)$/;
/** These only say how another key is checked. */
const OPTIONS = ["mode", "matching_mode", "allow_extra", "model", "language", "continue_session"];
/** Copilot's names for tools, with Claude Code's, which we know. */
const TOOLS = new Map(Object.entries(
  { bash: "Bash", view: "Read", edit: "Edit", create: "Write", grep: "Grep", glob: "Glob", skill: "Skill" },
));

/** The other keys of the same map, and the suite's skill. */
type Beside = Record<string, unknown>;

interface Key {
  schema: TSchema;
  counterparts(value: never, beside: Beside): Counterpart | Counterpart[];
}

function key<T extends TSchema>(
  schema: T,
  counterparts: (value: Static<T>, beside: Beside) => Counterpart | Counterpart[],
): Key {
  return { schema, counterparts };
}

const eachText = (counterpart: (text: string) => Counterpart): Key =>
  key(Texts, (texts) => texts.map(counterpart));
const search = (evaluator: string, case_sensitive = false): Key =>
  eachText((text) => check(evaluator, { text, case_sensitive }));
/** In waza, a limit of 0 is no limit. */
const limit = (evaluator: string, name: string, unit = 1): Key =>
  key(Type.Number(), (most) => most === 0 ? [] : check(evaluator, { [name]: most / unit }));
const judge = key(
  Text,
  (rubric, { mode }) =>
    mode === "pairwise"
      ? "mode: pairwise"
      : check("LLMJudge", { rubric, include_input: true, include_transcript: true }),
);
const toolOf = (name: string): string => TOOLS.get(name) ?? name;

/** Go's patterns mind case unless they start with `(?i)`, which authors often repeat after a `|`. */
function goPattern(written: string, negate = false): Check["args"] {
  const [, flags = "", rest = ""] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(written)!;
  return patternArgs(flags.includes("i") ? rest.replaceAll("(?i)", "") : rest, flags, negate);
}

/** The common assertions of the `code` grader, whose Python we do not run: a length, and a search for any of some words. */
function assertion(code: string): Counterpart {
  const [, length] = /^len\(output\) > (\d+)$/.exec(code) ?? [];
  if (length) return check("ResponseNotEmpty", { min_length: Number(length) + 1 });
  const terms = code.split(" or ").map((term) =>
    /^(["'])([^"'\\]+)\1 (not )?in output(\.lower\(\))?$/.exec(term)
  );
  const negate = terms.some((term) => term?.[3]);
  if (!terms.every((term) => term !== null) || (negate && terms.length > 1)) return code;
  const patterns = terms.map(([, , text, , lower]) => `(?${lower ? "i" : ""}:${escapePattern(text!)})`);
  return check("ResponseMatches", { pattern: patterns.join("|"), case_sensitive: true, negate });
}

function requiredSkills(skills: string[], { mode = "any_order", allow_extra = true }: Beside): Counterpart[] {
  const loads = allow_extra && mode !== "exact_match"
    ? skills.map((skill_name) => check("SkillWasLoaded", { skill_name }))
    : [check("SkillsLoaded", { skill_names: skills })];
  return skills.length > 1 && mode !== "any_order" ? [...loads, "the order of skills"] : loads;
}

const FilePatterns = Type.Object({
  path: Text,
  must_match: Type.Optional(Texts),
  must_not_match: Type.Optional(Texts),
});

function filePatterns({ path, must_match = [], must_not_match = [] }: Static<typeof FilePatterns>): Check[] {
  const patterns = [
    ...must_match.map((one) => goPattern(one)),
    ...must_not_match.map((one) => goPattern(one, true)),
  ];
  return patterns.map((args) => check("FileMatches", { path, ...args }));
}

const KEYS: Record<string, Key> = {
  should_trigger: key(
    Type.Boolean(),
    (wanted, { skill }) => check(wanted ? "SkillWasLoaded" : "SkillNotLoaded", { skill_name: skill }),
  ),
  required_skills: key(Texts, requiredSkills),
  forbidden_skills: eachText((skill_name) => check("SkillNotLoaded", { skill_name })),
  contains: search("ResponseContains"),
  output_contains: search("ResponseContains"),
  contains_cs: search("ResponseContains", true),
  not_contains: search("ResponseNotContains"),
  output_not_contains: search("ResponseNotContains"),
  not_contains_cs: search("ResponseNotContains", true),
  output_contains_any: key(
    Texts,
    (texts) => check("ResponseMatches", patternArgs(texts.map(escapePattern).join("|"), "im")),
  ),
  regex_match: eachText((pattern) => check("ResponseMatches", goPattern(pattern))),
  regex_not_match: eachText((pattern) => check("ResponseMatches", goPattern(pattern, true))),
  assertions: eachText(assertion),
  outcomes: key(
    Type.Array(Type.Object({ type: Text })),
    (outcomes) =>
      outcomes.map(({ type }) =>
        type === "task_completed" ? check("ResponseNotEmpty", { min_length: 1 }) : type
      ),
  ),
  schema: key(Type.Unknown(), (schema) => check("MatchesJsonSchema", { schema })),
  prompt: judge,
  rubric: judge,
  must_exist: eachText((path) => check("FileContains", { path })),
  must_not_exist: eachText((path) => check("FileAbsent", { path })),
  content_patterns: key(Type.Array(FilePatterns), (files) => files.flatMap(filePatterns)),
  required_tools: eachText((name) => toolCheck(toolOf(name), true)),
  forbidden_tools: eachText((name) => toolCheck(toolOf(name), false)),
  expected_actions: key(Texts, (names, { matching_mode = "exact" }) => {
    const order = String(matching_mode).replace(/_match$/, "");
    return check("TrajectoryMatch", { expected_trajectory: names.map(toolOf), order });
  }),
  max_tool_calls: limit("MaxToolCalls", "max_calls"),
  max_tokens: limit("MaxTokens", "max_tokens"),
  max_iterations: limit("MaxModelRequests", "max_requests"),
  max_duration_ms: limit("MaxDuration", "seconds", 1000),
  max_response_time_ms: limit("MaxDuration", "seconds", 1000),
};

const schemas = Object.fromEntries(
  Object.entries(KEYS).map(([name, { schema }]) => [name, Type.Optional(schema)]),
);
/** A task's `expected` has its limits under `behavior`. */
export const Settings = Type.Object({ ...schemas, behavior: Type.Optional(Type.Object(schemas)) });
/** A grader may have its keys at its top, too. */
export const Grader = Type.Object({
  ...schemas,
  type: Type.Optional(Text),
  name: Type.Optional(Text),
  config: Type.Optional(Settings),
});
export type Grader = Static<typeof Grader>;

function counterpartsIn(map: object = {}, skill?: string): Counterpart[] {
  return Object.entries(map).flatMap(([name, value]) =>
    Object.hasOwn(KEYS, name) && !isEmpty(value)
      ? KEYS[name]!.counterparts(value as never, { ...map, skill })
      : []
  );
}

/** `skill` is the suite's. */
export function counterpartsOf(grader: Grader, skill?: string): Counterpart[] {
  const { type, config } = grader;
  if (type !== undefined && !TYPES.test(type)) return [`type: ${type}`];
  const found = [
    ...[grader, config, config?.behavior].flatMap((map) => counterpartsIn(map, skill)),
    ...otherKeys(grader, Grader, ["weight", "model", "description"]),
    ...[config, config?.behavior].flatMap((map) => otherKeys(map, Settings, OPTIONS)),
  ];
  return found.length === 0 && type !== undefined ? [`type: ${type}`] : found;
}
