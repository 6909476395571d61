/** Checks of which tools were called, in what order and with what arguments. */
import { isDeepStrictEqual } from "node:util";
import { Type } from "@sinclair/typebox";
import { InputError } from "../../support/errors.ts";
import { isRecord } from "../../support/json.ts";
import { patternProblem } from "../../support/pattern.ts";
import { aliasArguments, ownArguments, ownName, READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import { type Call, type Trace, UNFINISHED } from "../trial/trace.ts";
import { ANY_TOOL, choices, Count, definerOf, flag, listOf, quote, verdict } from "./evaluator.ts";
import { matches } from "./text.ts";

export const defineToolCheck = definerOf("tools", "tool_calls");
const defineCallBudget = definerOf("budget", "tool_calls");

const tool_name = Type.String({ description: "Name a tool." });
const arguments_match = Type.Optional(
  Type.String({ minLength: 1, description: "A regular expression for the call's arguments, as JSON." }),
);
const include_failed = flag(false);
const Occurrence = Type.Union([...choices("first", "last", "any"), Count], { default: "first" });

function callsOf({ calls }: Trace, includeFailed = false, tool?: string): Call[] {
  return calls.filter(({ ok, name }) => (ok || includeFailed) && ownName(tool ?? name) === ownName(name));
}

/** With a pattern, only the calls whose arguments match it as JSON, under our names or under those of an alias. */
function callsMatching(
  trace: Trace,
  includeFailed: boolean | undefined,
  tool: string,
  pattern?: string,
): Call[] {
  if (pattern === undefined) return callsOf(trace, includeFailed, tool);
  return callsOf(trace, includeFailed).filter(({ name, arguments: args }) => {
    const own = isRecord(args) ? ownArguments(name, args) : {};
    const forms = [
      ownName(name) === ownName(tool) ? own : undefined,
      aliasArguments(tool, ownName(name), own),
    ];
    return forms.some((form) => form && matches(JSON.stringify(form), pattern, true, "code"));
  });
}

const CALL = {
  problem: ({ arguments_match }: { arguments_match?: string }) =>
    arguments_match && patternProblem(arguments_match),
  tools: ({ tool_name, arguments_match }: { tool_name: string; arguments_match?: string }): string[] => [
    ownName(tool_name),
    ...arguments_match ? ["content", "new_text"].map((key) => `${ownName(tool_name)}.${key}`) : [],
    ...arguments_match && tool_name === "Read" ? [READ_SKILL_FILE] : [],
  ],
};

function described(tool: string, pattern = "."): string {
  return ownName(tool) + (pattern === "." ? "" : ` with /${pattern}/`);
}

function namesCalled(trace: Trace, includeFailed?: boolean): string[] {
  return callsOf(trace, includeFailed).map((call) => ownName(call.name));
}

function whyNoCall(trace: Trace, tool: string, pattern?: string): string {
  const [name, failed] = [described(tool, pattern), callsMatching(trace, true, tool, pattern).at(-1)];
  if (failed) return `${name} was called, but failed: ${quote(failed.result)}`;
  return `${name} was not called (called: ${listOf([...new Set(namesCalled(trace, true))])})`;
}

/** Removes one occurrence from `items` for each of `others`. */
function without(items: string[], others: string[]): string[] {
  const left = [...items];
  for (const other of others) if (left.includes(other)) left.splice(left.indexOf(other), 1);
  return left;
}

function differences(actual: unknown, expected: Record<string, unknown>, isExact: boolean): string[] {
  if (!isRecord(actual)) return [`the arguments were ${quote(actual)}`];
  const keys = new Set([...Object.keys(expected), ...isExact ? Object.keys(actual) : []]);
  return [...keys]
    .filter((key) => !isDeepStrictEqual(actual[key], expected[key]))
    .map((key) => `${key} was ${quote(actual[key])}, expected ${quote(expected[key])}`);
}

/** Each says whether the names of the `actual` calls fit the `expected` ones. */
const ORDERS = {
  exact: isDeepStrictEqual,
  any_order: (actual: string[], expected: string[]) => without(expected, actual).length === 0,
  in_order: (actual: string[], expected: string[]) =>
    actual.reduce((found, name) => found + Number(name === expected[found]), 0) === expected.length,
};

function toolsOf(names: string[], forbidsOthers: boolean): string[] {
  return [...names.map(ownName), ...forbidsOthers ? [ANY_TOOL] : []];
}

export const TOOL_CALLS = [
  defineToolCheck("ToolWasCalled", {
    lasts: true,
    description: "A call of the tool succeeded.",
    parameters: { tool_name, include_failed, arguments_match },
    ...CALL,
    evaluate({ tool_name, include_failed, arguments_match }, { trace }) {
      const called = callsMatching(trace, include_failed, tool_name, arguments_match).length > 0;
      const why = whyNoCall(trace, tool_name, arguments_match);
      return verdict(called, `${described(tool_name, arguments_match)} was called`, why);
    },
  }),
  defineToolCheck("ToolNotCalled", {
    forbids: true,
    description: "The tool was not called, even without success.",
    parameters: { tool_name, arguments_match },
    ...CALL,
    evaluate({ tool_name, arguments_match }, { trace, isTool }) {
      const name = described(tool_name, arguments_match);
      const called = callsMatching(trace, true, tool_name, arguments_match).length > 0;
      if (called) return verdict(false, `${name} was called, but should not be`);
      if (isTool(tool_name)) return verdict(true, `${name} was not called`);
      throw new InputError(`There is no tool "${tool_name}", so this check could never fail. Name another.`);
    },
  }),
  defineToolCheck("TrajectoryMatch", {
    lasts: ({ expected_trajectory, order }) => order !== "exact" && expected_trajectory.length > 0,
    forbids: ({ expected_trajectory }) => expected_trajectory.length === 0,
    description: "The tools were called in this order. Only `exact` forbids other calls.",
    parameters: {
      expected_trajectory: Type.Array(Type.String()),
      order: Type.Optional(Type.Union(choices("in_order", "exact", "any_order"), { default: "in_order" })),
      include_failed,
    },
    tools: ({ expected_trajectory: names, order }) => toolsOf(names, order === "exact" || names.length === 0),
    evaluate({ expected_trajectory, order = "in_order", include_failed }, { trace }) {
      const [expected, actual] = [expected_trajectory.map(ownName), namesCalled(trace, include_failed)];
      const fits = ORDERS[expected.length === 0 ? "exact" : order](actual, expected);
      return verdict(fits, `expected ${listOf(expected)} (${order}); called ${listOf(actual)}`);
    },
  }),
  defineToolCheck("ToolCorrectness", {
    lasts: ({ allow_extra = false }) => allow_extra,
    forbids: ({ expected_tools }) => expected_tools.length === 0,
    description: "These tools were called, each as often as it is listed, in any order.",
    parameters: { expected_tools: Type.Array(Type.String()), allow_extra: flag(false), include_failed },
    problem: ({ expected_tools, allow_extra }) =>
      allow_extra && expected_tools.length === 0 ? "Every run would pass. Name a tool." : undefined,
    tools: ({ expected_tools, allow_extra }) => toolsOf(expected_tools, !allow_extra),
    evaluate({ expected_tools, allow_extra, include_failed }, { trace }) {
      const [expected, actual] = [expected_tools.map(ownName), namesCalled(trace, include_failed)];
      const [missing, extra] = [without(expected, actual), allow_extra ? [] : without(actual, expected)];
      const wrong = `missing calls: ${listOf(missing)}; unexpected calls: ${listOf(extra)}`;
      return verdict(missing.length + extra.length === 0, `called ${listOf(actual)}`, wrong);
    },
  }),
  defineToolCheck("ArgumentCorrectness", {
    // A call that is still under way may yet succeed, which would change which call is the first or the Nth.
    lasts: ({ occurrence }, { calls }) =>
      occurrence === "any" || (occurrence !== "last" && calls.every(({ result }) => result !== UNFINISHED)),
    description: "A call of the tool had these arguments. A numbered occurrence counts from 0.",
    parameters: {
      tool_name,
      expected_arguments: Type.Record(Type.String(), Type.Unknown()),
      match_mode: Type.Optional(Type.Union(choices("subset", "exact"), { default: "subset" })),
      occurrence: Type.Optional(Occurrence),
      include_failed,
    },
    tools({ tool_name, expected_arguments }) {
      const keys = Object.keys(ownArguments(tool_name, expected_arguments));
      return [ownName(tool_name), ...keys.map((key) => `${ownName(tool_name)}.${key}`)];
    },
    evaluate({ tool_name, expected_arguments, match_mode, occurrence = "first", include_failed }, { trace }) {
      const calls = callsOf(trace, include_failed, tool_name);
      if (calls.length === 0) return verdict(false, whyNoCall(trace, tool_name));
      const expected = ownArguments(tool_name, expected_arguments);
      const wrong = calls.map(({ name, arguments: args }) =>
        differences(isRecord(args) ? ownArguments(name, args) : args, expected, match_mode === "exact")
      );
      const index = typeof occurrence === "number"
        ? occurrence
        : { first: 0, last: -1, any: wrong.findIndex((list) => list.length === 0) }[occurrence];
      const found = wrong.at(index) ?? [`there is no call with index ${index}`];
      const reason = found.join("; ") || "the arguments match";
      return verdict(found.length === 0, `${ownName(tool_name)}: ${reason}`);
    },
  }),
  defineCallBudget("MaxToolCalls", {
    description: "The model made at most this many tool calls.",
    parameters: { max_calls: Count, include_failed: flag(true) },
    tools: () => [ANY_TOOL],
    evaluate({ max_calls, include_failed = true }, { trace }) {
      const calls = callsOf(trace, include_failed).filter((call) => !call.implied).length;
      return verdict(calls <= max_calls, `tool calls: ${calls}; the limit is ${max_calls}`);
    },
  }),
];
