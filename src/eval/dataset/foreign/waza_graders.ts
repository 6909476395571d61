/** Our counterparts of waza's graders. A task's `expected` and a grader's `config` use the same keys for the same checks. */
import { type Static, Type } from "@sinclair/typebox";
import { escapePattern } from "../../../support/text.ts";
import type { Check } from "../dataset.ts";
import { check, type Counterpart, otherKeys, patternArgs, toolCheck } from "./imported.ts";

const Text = Type.String();
const Texts = Type.Array(Text);
const Count = Type.Number();
const Limits = {
  ...{ max_tool_calls: Count, max_tokens: Count, max_iterations: Count, max_duration_ms: Count },
  ...{ max_response_time_ms: Count, required_tools: Texts, forbidden_tools: Texts },
};
export const Settings = Type.Partial(Type.Object({
  ...{ contains: Texts, not_contains: Texts, contains_cs: Texts, not_contains_cs: Texts },
  ...{ output_contains: Texts, output_not_contains: Texts, output_contains_any: Texts },
  ...{
    regex_match: Texts,
    regex_not_match: Texts,
    assertions: Texts,
    must_exist: Texts,
    must_not_exist: Texts,
  },
  ...{ expected_actions: Texts, matching_mode: Text, required_skills: Texts, forbidden_skills: Texts },
  ...{ mode: Text, allow_extra: Type.Boolean(), should_trigger: Type.Boolean(), prompt: Text, rubric: Text },
  ...Limits,
  behavior: Type.Partial(Type.Object(Limits)),
  schema: Type.Unknown(),
  outcomes: Type.Array(Type.Object({ type: Text })),
  content_patterns: Type.Array(
    Type.Object({ path: Text, must_match: Type.Optional(Texts), must_not_match: Type.Optional(Texts) }),
  ),
}));
type Settings = Static<typeof Settings>;

export const Grader = Type.Partial(
  Type.Object({ type: Text, name: Text, config: Settings, rubric: Text, assertions: Texts }),
);
export type Grader = Static<typeof Grader>;

const TYPES = "text regex file code behavior action_sequence skill_invocation prompt llm json_schema";
/** These only say how another key is checked. */
const OPTIONS = "model language continue_session";
/** Copilot's names for tools, with Claude Code's, which we know. */
const TOOLS: Record<string, string> = {
  ...{ bash: "Bash", view: "Read", edit: "Edit", create: "Write", grep: "Grep", glob: "Glob" },
  ...{ web_fetch: "WebFetch", task: "Task", skill: "Skill" },
};
const ORDERS: Record<string, string> = {
  exact_match: "exact",
  in_order_match: "in_order",
  any_order_match: "any_order",
};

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
  const patterns = terms.map(([, , text, , lower]) =>
    lower ? `(?i:${escapePattern(text!)})` : escapePattern(text!)
  );
  return check("ResponseMatches", { pattern: patterns.join("|"), case_sensitive: true, negate });
}

function skillChecks(
  { required_skills: skills = [], mode = "any_order", allow_extra = true }: Settings,
): Counterpart[] {
  const loads = allow_extra && mode !== "exact_match"
    ? skills.map((skill_name) => check("SkillWasLoaded", { skill_name }))
    : [check("SkillsLoaded", { skill_names: skills })];
  return [...loads, ...skills.length > 1 && mode !== "any_order" ? ["the order of skills"] : []];
}

function settingChecks(settings: Settings, skill?: string): Counterpart[] {
  const { behavior, content_patterns = [], outcomes = [], should_trigger, expected_actions, mode } = settings;
  const each = <T>(
    evaluator: string,
    values: T | T[] | undefined,
    argsOf: (value: T) => Record<string, unknown>,
  ) => ([values ?? []].flat() as T[]).map((value) => check(evaluator, argsOf(value)));
  const all = (...lists: (string[] | undefined)[]): string[] => lists.flatMap((list) => list ?? []);
  const tool = (name: string): string => TOOLS[name] ?? name;
  const anyOf = settings.output_contains_any?.map(escapePattern).join("|") || undefined;
  const milliseconds = settings.max_duration_ms || settings.max_response_time_ms || undefined;
  return [
    ...each(
      should_trigger ? "SkillWasLoaded" : "SkillNotLoaded",
      should_trigger,
      () => ({ skill_name: skill }),
    ),
    ...settings.required_skills ? skillChecks(settings) : [],
    ...each("SkillNotLoaded", settings.forbidden_skills, (skill_name) => ({ skill_name })),
    ...each("ResponseContains", all(settings.contains, settings.output_contains), (text) => ({ text })),
    ...each(
      "ResponseNotContains",
      all(settings.not_contains, settings.output_not_contains),
      (text) => ({ text }),
    ),
    ...each("ResponseContains", settings.contains_cs, (text) => ({ text, case_sensitive: true })),
    ...each("ResponseNotContains", settings.not_contains_cs, (text) => ({ text, case_sensitive: true })),
    ...each("ResponseMatches", anyOf, (pattern) => ({ pattern, case_sensitive: false })),
    ...each("ResponseMatches", settings.regex_match, (pattern) => goPattern(pattern)),
    ...each("ResponseMatches", settings.regex_not_match, (pattern) => goPattern(pattern, true)),
    ...all(settings.assertions).map(assertion),
    ...outcomes.map(({ type }) =>
      type === "task_completed" ? check("ResponseNotEmpty", { min_length: 1 }) : type
    ),
    ...settings.schema ? [check("MatchesJsonSchema", { schema: settings.schema })] : [],
    ...each(
      "LLMJudge",
      settings.prompt ?? settings.rubric,
      (rubric) => ({ rubric, include_input: true, include_transcript: true }),
    ),
    ...mode === "pairwise" ? ["mode: pairwise"] : [],
    ...each("FileContains", settings.must_exist, (path) => ({ path })),
    ...each("FileAbsent", settings.must_not_exist, (path) => ({ path })),
    ...content_patterns.flatMap(({ path, must_match, must_not_match }) => [
      ...each("FileMatches", must_match, (pattern) => ({ path, ...goPattern(pattern) })),
      ...each("FileMatches", must_not_match, (pattern) => ({ path, ...goPattern(pattern, true) })),
    ]),
    ...all(settings.required_tools).map((name) => toolCheck(tool(name), true)),
    ...all(settings.forbidden_tools).map((name) => toolCheck(tool(name), false)),
    ...expected_actions
      ? [
        check("TrajectoryMatch", {
          expected_trajectory: expected_actions.map(tool),
          order: ORDERS[settings.matching_mode ?? "exact_match"],
        }),
      ]
      : [],
    // In waza, a limit of 0 is no limit.
    ...each("MaxToolCalls", settings.max_tool_calls || undefined, (max_calls) => ({ max_calls })),
    ...each("MaxTokens", settings.max_tokens || undefined, (max_tokens) => ({ max_tokens })),
    ...each("MaxModelRequests", settings.max_iterations || undefined, (max_requests) => ({ max_requests })),
    ...each("MaxDuration", milliseconds, (limit) => ({ seconds: limit / 1000 })),
    ...behavior ? settingChecks(behavior) : [],
    ...otherKeys(settings, `${Object.keys(Settings.properties).join(" ")} ${OPTIONS}`),
  ];
}

/** `skill` is the suite's. */
export function counterpartsOf({ type, config, rubric, assertions }: Grader, skill?: string): Counterpart[] {
  if (type !== undefined && !TYPES.split(" ").includes(type)) return [`type: ${type}`];
  const found = settingChecks({ rubric, assertions, ...config }, skill);
  return found.length === 0 && type !== undefined ? [`type: ${type}`] : found;
}
