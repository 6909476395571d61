/** Checks of the text of the answer, and of the JSON that it may be. */
import { isDeepStrictEqual } from "node:util";
import { Type } from "@sinclair/typebox";
import { messageOf } from "../../support/errors.ts";
import { isRecord, parseExactJson, parseJson, unfenced } from "../../support/json.ts";
import { schemaMistake, schemaProblems } from "../../support/json_schema.ts";
import { patternProblem } from "../../support/pattern.ts";
import { withinTime } from "../../support/time.ts";
import {
  type CheckContext,
  choices,
  Count,
  definerOf,
  flag,
  quote,
  SearchText,
  skipped,
  type Verdict,
  verdict,
} from "./evaluator.ts";
import { allowingLineBreaks, contains, matches, plainForm } from "./text.ts";

const defineAnswerCheck = definerOf("response", "answer");

/** Models often fence their JSON. Undefined if the text is not JSON either way. */
function parseJsonReply(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  const json = /^```\w*\s([^]*)```$/.exec(text.trim())?.[1] ?? text;
  return parseJson(json) === undefined ? undefined : parse(json);
}

/** A trial that was cut short has no answer, or only the start of one, and fails every check of it. */
export function onAnswer<Args>(
  evaluate: (args: Args, answer: string, context: CheckContext) => Verdict | Promise<Verdict>,
): (args: Args, context: CheckContext) => Verdict | Promise<Verdict> {
  return (args, context) => {
    const { answer, limit } = context.trace;
    if (answer !== null && !limit) return evaluate(args, answer, context);
    const lack = answer === null ? "there is no answer" : "there is no whole answer";
    return verdict(false, limit ? `${lack}: ${limit.message}` : lack);
  };
}

/** A YAML block ends its text with a line break, which would let a forbidden phrase through. */
function withoutFinalLineBreak(text: string): string {
  return text.replace(/(?<=\S)\n$/, "");
}

/** The answer as its Markdown is rendered. The parser is loaded only for an answer that needs it. */
async function asRendered(answer: string): Promise<string> {
  return /[*_`~[<>&\\]/.test(answer) ? (await import("./markdown.ts")).rendered(answer) : answer;
}

/** A pattern with an anchor or an exclusion asks for a form, which the answer must have as it was written. */
const ASKS_FOR_FORM = /[$^]|\\[AZz]|\(\?<?!/;

async function search(
  answer: string,
  needle: string,
  caseSensitive: boolean,
  wanted = true,
): Promise<Verdict> {
  const isIn = (text: string): boolean =>
    contains(text, wanted ? needle : withoutFinalLineBreak(needle), caseSensitive, "prose");
  const found = isIn(answer) || isIn(await asRendered(answer));
  return verdict(found === wanted, `the answer ${found ? "contains" : "does not contain"} ${quote(needle)}`);
}

function equals(answer: string, expected: unknown): Verdict {
  const isEqual = typeof expected === "string"
    ? plainForm(answer).trim() === plainForm(expected).trim()
    : isDeepStrictEqual(parseJsonReply(answer, parseExactJson), expected);
  return verdict(
    isEqual,
    isEqual ? `the answer is ${quote(expected)}` : `expected ${quote(expected)}, got ${quote(answer)}`,
  );
}

/** Some mistakes in a schema show only once it is used. */
function mistakeInUse(schema: Record<string, unknown>): string | undefined {
  try {
    schemaProblems(schema, {});
  } catch (error) {
    return messageOf(error);
  }
}

export const RESPONSE = [
  defineAnswerCheck({
    name: "ResponseContains",
    description: "The answer contains the text.",
    parameters: { text: SearchText, case_sensitive: flag(false) },
    evaluate: onAnswer(({ text, case_sensitive = false }, answer) => search(answer, text, case_sensitive)),
  }),
  defineAnswerCheck({
    name: "ResponseNotContains",
    forbids: true,
    description: "The answer does not contain the text.",
    parameters: { text: SearchText, case_sensitive: flag(false) },
    evaluate: onAnswer(({ text, case_sensitive = false }, answer) =>
      search(answer, text, case_sensitive, false)
    ),
  }),
  defineAnswerCheck({
    name: "ResponseNotEmpty",
    description: "The answer has at least this many characters.",
    parameters: { min_length: Type.Optional({ ...Count, default: 10 }) },
    problem: ({ min_length }) => min_length === 0 ? "Every answer would pass. Give 1 or more." : undefined,
    evaluate: onAnswer(({ min_length = 10 }, answer) => {
      const { length } = [...plainForm(answer).trim()];
      return verdict(length >= min_length, `the answer's length is ${length}; the minimum is ${min_length}`);
    }),
  }),
  defineAnswerCheck({
    name: "ResponseMatches",
    forbids: ({ negate = false }) => negate,
    description: "The answer matches the regular expression or, with `negate`, does not.",
    parameters: { pattern: SearchText, case_sensitive: flag(false), negate: flag(false) },
    problem: ({ pattern }) => patternProblem(pattern),
    evaluate: onAnswer(async ({ pattern, case_sensitive, negate = false }, answer) => {
      const sought = negate ? withoutFinalLineBreak(pattern) : pattern;
      const found = matches(answer, sought, case_sensitive) ||
        ((negate || !ASKS_FOR_FORM.test(pattern)) &&
          matches(await asRendered(answer), allowingLineBreaks(sought), case_sensitive));
      return verdict(found !== negate, `the answer ${found ? "matches" : "does not match"} /${pattern}/`);
    }),
  }),
  defineAnswerCheck({
    name: "Contains",
    description: "The answer contains the text or, as JSON, these keys and values.",
    parameters: {
      value: Type.Union([SearchText, Type.Record(Type.String(), Type.Unknown())]),
      case_sensitive: flag(true),
      as_strings: flag(false),
    },
    evaluate: onAnswer(({ value, case_sensitive = true }, answer) => {
      if (typeof value === "string") return search(answer, value, case_sensitive);
      const json = parseJsonReply(answer, parseExactJson);
      const found = isRecord(json) &&
        Object.keys(value).every((key) => isDeepStrictEqual(json[key], value[key]));
      return verdict(found, `the answer ${found ? "contains" : "does not contain"} ${quote(value)}`);
    }),
  }),
  defineAnswerCheck({
    name: "Equals",
    description: "The answer is this text or, as JSON, this value.",
    parameters: { value: Type.Unknown() },
    evaluate: onAnswer(({ value }, answer) => equals(answer, value)),
  }),
  defineAnswerCheck({
    name: "EqualsExpected",
    description: "The answer equals the case's expected_output.",
    parameters: {},
    evaluate: onAnswer((_, answer, { testCase: { expectedOutput } }) =>
      expectedOutput === undefined
        ? skipped("the case has no expected_output")
        : equals(answer, expectedOutput)
    ),
  }),
  defineAnswerCheck({
    name: "IsInstance",
    description: "There is an answer (str) or, as JSON, it has this Python type.",
    parameters: {
      type_name: Type.Union(choices("str", "dict", "list", "int", "float", "bool"), {
        description: "An answer is text or JSON, never a class. For a model's fields, use MatchesJsonSchema.",
      }),
    },
    evaluate: onAnswer(({ type_name }, answer) => {
      const json = parseJsonReply(answer);
      // Python reads 1 as an int and 1.0 as a float, and its bool is an int.
      const isWhole = /^-?\d+$/.test(unfenced(answer));
      const fits = {
        str: true,
        dict: isRecord(json),
        list: Array.isArray(json),
        int: typeof json === "boolean" || (typeof json === "number" && isWhole),
        float: typeof json === "number" && !isWhole,
        bool: typeof json === "boolean",
      }[type_name];
      return verdict(fits, `the answer is ${fits ? "" : "not "}of type ${type_name}`);
    }),
  }),
  defineAnswerCheck({
    name: "MatchesJsonSchema",
    description: "The answer is JSON that fits the schema.",
    parameters: { schema: Type.Record(Type.String(), Type.Unknown()) },
    problem: ({ schema }) => schemaMistake(schema) ?? mistakeInUse(schema),
    evaluate: onAnswer(({ schema }, answer) => {
      const json = parseJsonReply(answer);
      const problems = json === undefined
        ? ["the answer is not JSON"]
        : withinTime("A pattern of the schema", () => schemaProblems(schema, json));
      return verdict(problems.length === 0, problems.slice(0, 3).join(" ") || "the answer fits the schema");
    }),
  }),
];
