import { isAbsolute, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Type } from "@sinclair/typebox";
import { messageOf } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import {
  type CheckContext,
  Count,
  defineEvaluator,
  flag,
  quote,
  type Verdict,
  verdict,
} from "./evaluator.ts";

const Needle = Type.String({
  minLength: 1,
  title: "text that is not empty",
  description: "Give the text to look for.",
});

/** Models often fence their JSON. Undefined if the text is not JSON either way. */
export function parseJsonReply(text: string): unknown {
  return parseJson(/^```\w*\s([^]*)```$/.exec(text.trim())?.[1] ?? text);
}

/** A run that was cut short has no answer, and fails even a check for what the answer must not say. */
export function onAnswer<Args>(
  evaluate: (args: Args, answer: string, context: CheckContext) => Verdict | Promise<Verdict>,
): (args: Args, context: CheckContext) => Verdict | Promise<Verdict> {
  return (args, context) => {
    const { answer, limit } = context.trace;
    return answer === null
      ? verdict(false, `there is no answer${limit ? `: ${limit.message}` : ""}`)
      : evaluate(args, answer, context);
  };
}

function search(
  subject: string,
  text: string,
  needle: string,
  caseSensitive: boolean,
  wanted = true,
): Verdict {
  const fold = (value: string): string => (caseSensitive ? value : value.toLowerCase()).normalize();
  const found = fold(text).includes(fold(needle));
  return verdict(found === wanted, `${subject} ${found ? "contains" : "does not contain"} ${quote(needle)}`);
}

function equals(answer: string, expected: unknown): Verdict {
  const isEqual = typeof expected === "string"
    ? answer.trim().normalize() === expected.trim().normalize()
    : isDeepStrictEqual(parseJsonReply(answer), expected);
  return verdict(
    isEqual,
    isEqual ? `the answer is ${quote(expected)}` : `expected ${quote(expected)}, got ${quote(answer)}`,
  );
}

/** Takes Python's leading `(?i)` and `(?s)` too. */
function compile(pattern: string, caseSensitive = false): RegExp {
  const [prefix = "", inline = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  return new RegExp(
    pattern.slice(prefix.length),
    [...new Set(`m${caseSensitive ? "" : "i"}${inline}`)].join(""),
  );
}

function errorOf(attempt: () => unknown): string | undefined {
  try {
    attempt();
  } catch (error) {
    return messageOf(error);
  }
}

export const RESPONSE = [
  defineEvaluator({
    name: "ResponseContains",
    group: "response",
    needs: ["answer"],
    description: "The answer contains the text.",
    parameters: { text: Needle, case_sensitive: flag(false) },
    evaluate: onAnswer(({ text, case_sensitive = false }, answer) =>
      search("the answer", answer, text, case_sensitive)
    ),
  }),
  defineEvaluator({
    name: "ResponseNotContains",
    group: "response",
    needs: ["answer"],
    description: "The answer does not contain the text.",
    parameters: { text: Needle, case_sensitive: flag(false) },
    evaluate: onAnswer(({ text, case_sensitive = false }, answer) =>
      search("the answer", answer, text, case_sensitive, false)
    ),
  }),
  defineEvaluator({
    name: "ResponseNotEmpty",
    group: "response",
    needs: ["answer"],
    description: "The answer has at least this many characters.",
    parameters: { min_length: Type.Optional({ ...Count, default: 10 }) },
    evaluate: onAnswer(({ min_length = 10 }, answer) => {
      const { length } = [...answer.trim()];
      return verdict(length >= min_length, `the answer's length is ${length}; the minimum is ${min_length}`);
    }),
  }),
  defineEvaluator({
    name: "ResponseMatches",
    group: "response",
    needs: ["answer"],
    description: "The answer matches the regular expression or, with `negate`, does not.",
    parameters: { pattern: Needle, case_sensitive: flag(false), negate: flag(false) },
    problem: ({ pattern }) => errorOf(() => compile(pattern)),
    evaluate: onAnswer(({ pattern, case_sensitive, negate = false }, answer) => {
      const found = compile(pattern, case_sensitive).test(answer);
      return verdict(found !== negate, `the answer ${found ? "matches" : "does not match"} /${pattern}/`);
    }),
  }),
  defineEvaluator({
    name: "Contains",
    group: "response",
    needs: ["answer"],
    description: "The answer contains the text or, as JSON, these keys and values.",
    parameters: {
      value: Type.Union([Needle, Type.Record(Type.String(), Type.Unknown())]),
      case_sensitive: flag(true),
      as_strings: flag(false),
    },
    evaluate: onAnswer(({ value, case_sensitive = true }, answer) => {
      if (typeof value === "string") return search("the answer", answer, value, case_sensitive);
      const json = parseJsonReply(answer);
      const found = isRecord(json) &&
        Object.keys(value).every((key) => isDeepStrictEqual(json[key], value[key]));
      return verdict(found, `the answer ${found ? "contains" : "does not contain"} ${quote(value)}`);
    }),
  }),
  defineEvaluator({
    name: "Equals",
    group: "response",
    needs: ["answer"],
    description: "The answer is this text or, as JSON, this value.",
    parameters: { value: Type.Unknown() },
    evaluate: onAnswer(({ value }, answer) => equals(answer, value)),
  }),
  defineEvaluator({
    name: "EqualsExpected",
    group: "response",
    needs: ["answer"],
    description: "The answer equals the case's expected_output.",
    parameters: {},
    evaluate: onAnswer((_, answer, { testCase: { expectedOutput } }) =>
      expectedOutput === undefined
        ? { status: "skipped", reason: "the case has no expected_output" }
        : equals(answer, expectedOutput)
    ),
  }),
  defineEvaluator({
    name: "IsInstance",
    group: "response",
    needs: ["answer"],
    description: "There is an answer (str) or, as JSON, it has this Python type.",
    parameters: {
      type_name: Type.Union(
        (["str", "dict", "list", "int", "float", "bool"] as const).map((name) => Type.Literal(name)),
      ),
    },
    evaluate: onAnswer(({ type_name }, answer) => {
      const json = parseJsonReply(answer);
      const fits = {
        str: true,
        dict: isRecord(json),
        list: Array.isArray(json),
        int: Number.isInteger(json),
        float: typeof json === "number",
        bool: typeof json === "boolean",
      }[type_name];
      return verdict(fits, `the answer is ${fits ? "" : "not "}of type ${type_name}`);
    }),
  }),
  defineEvaluator({
    name: "MatchesJsonSchema",
    group: "response",
    needs: ["answer"],
    description: "The answer is JSON that fits the schema.",
    parameters: { schema: Type.Record(Type.String(), Type.Unknown()) },
    problem: ({ schema }) => errorOf(() => schemaProblems(schema, {})),
    evaluate: onAnswer(({ schema }, answer) => {
      const json = parseJsonReply(answer);
      const problems = json === undefined ? ["the answer is not JSON"] : schemaProblems(schema, json);
      return verdict(problems.length === 0, problems.slice(0, 3).join(" ") || "the answer fits the schema");
    }),
  }),
  defineEvaluator({
    name: "FileContains",
    group: "response",
    needs: ["files"],
    description: "The file is in the scratch folder, and contains the text if one is given.",
    parameters: { path: Type.String(), text: Type.Optional(Needle), case_sensitive: flag(false) },
    problem: ({ path }) =>
      isAbsolute(path) || !isInside("scratch", join("scratch", path))
        ? "Give a path inside the scratch folder."
        : undefined,
    files: ({ path }) => [path],
    evaluate({ path, text, case_sensitive = false }, { trace }) {
      const file = trace.files.find((file) => file.path === path);
      if (!file) return verdict(false, `there is no file ${path}`);
      if (text === undefined) return verdict(true, `${path} exists`);
      return file.text === undefined
        ? verdict(false, file.problem!)
        : search(path, file.text, text, case_sensitive);
    },
  }),
];
