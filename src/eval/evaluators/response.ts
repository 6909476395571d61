/** Checks of the text of the answer, and of the JSON that it may be. */
import { isDeepStrictEqual } from "node:util";
import { Type } from "@sinclair/typebox";
import { messageOf } from "../../support/errors.ts";
import { isRecord, parseExactJson, parseJson, unfenced } from "../../support/json.ts";
import { schemaMistake, schemaProblems } from "../../support/json_schema.ts";
import { patternProblem } from "../../support/pattern.ts";
import { withinTime } from "../../support/time.ts";
import { choices, definerOf, flag, onAnswer, quote, SearchText, skipped, verdict } from "./evaluator.ts";
import { allowingLineBreaks, contains, matches, plainForm } from "./text.ts";

const defineAnswerCheck = definerOf("response", "answer");

/** Models often fence their JSON. Undefined if the text is not JSON either way. */
function parseJsonReply(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  const json = /^```\w*\s([^]*)```$/.exec(text.trim())?.[1] ?? text;
  return parseJson(json) === undefined ? undefined : parse(json);
}

/** A YAML block ends in a line break, which would keep a forbidden phrase from matching. */
function withoutFinalLineBreak(text: string): string {
  return text.replace(/(?<=\S)\n$/, "");
}

/** The answer as its Markdown is rendered. The parser is loaded only for an answer that needs it. */
async function asRendered(answer: string): Promise<string> {
  return /[*_`~[<>&\\]/.test(answer) ? (await import("./markdown.ts")).rendered(answer) : answer;
}

/** A pattern with an anchor or a negative lookaround tests formatting, so the raw answer has to match it. */
const TESTS_FORMATTING = /[$^]|\\[AZz]|\(\?<?!/;

async function search(answer: string, text: string, caseSensitive = false, wanted = true) {
  const sought = wanted ? text : withoutFinalLineBreak(text);
  const isIn = (form: string): boolean => contains(form, sought, caseSensitive, "prose");
  const found = isIn(answer) || isIn(await asRendered(answer));
  return verdict(found === wanted, `the answer ${found ? "contains" : "does not contain"} ${quote(text)}`);
}

function equals(answer: string, expected: unknown) {
  const isEqual = typeof expected === "string"
    ? plainForm(answer).trim() === plainForm(expected).trim()
    : isDeepStrictEqual(parseJsonReply(answer, parseExactJson), expected);
  const shown = quote(expected);
  return verdict(isEqual, `the answer is ${shown}`, `expected ${shown}, got ${quote(answer)}`);
}

export const RESPONSE = [
  defineAnswerCheck("ResponseContains", {
    description: "The answer contains the text.",
    parameters: { text: SearchText, case_sensitive: flag(false) },
    evaluate: onAnswer(({ text, case_sensitive }, answer) => search(answer, text, case_sensitive)),
  }),
  defineAnswerCheck("ResponseNotContains", {
    forbids: true,
    description: "The answer does not contain the text.",
    parameters: { text: SearchText, case_sensitive: flag(false) },
    evaluate: onAnswer(({ text, case_sensitive }, answer) => search(answer, text, case_sensitive, false)),
  }),
  defineAnswerCheck("ResponseNotEmpty", {
    description: "The answer has at least this many characters.",
    parameters: { min_length: Type.Optional(Type.Integer({ minimum: 0, default: 10 })) },
    problem: ({ min_length }) => min_length === 0 ? "Every answer would pass. Give 1 or more." : undefined,
    evaluate: onAnswer(({ min_length = 10 }, answer) => {
      const { length } = [...plainForm(answer).trim()];
      return verdict(length >= min_length, `the answer's length is ${length}; the minimum is ${min_length}`);
    }),
  }),
  defineAnswerCheck("ResponseMatches", {
    forbids: ({ negate = false }) => negate,
    description: "The answer matches the regular expression or, with `negate`, does not.",
    parameters: { pattern: SearchText, case_sensitive: flag(false), negate: flag(false) },
    problem: ({ pattern }) => patternProblem(pattern),
    evaluate: onAnswer(async ({ pattern, case_sensitive, negate = false }, answer) => {
      const sought = negate ? withoutFinalLineBreak(pattern) : pattern;
      const found = matches(answer, sought, case_sensitive) ||
        ((negate || !TESTS_FORMATTING.test(pattern)) &&
          matches(await asRendered(answer), allowingLineBreaks(sought), case_sensitive));
      return verdict(found !== negate, `the answer ${found ? "matches" : "does not match"} /${pattern}/`);
    }),
  }),
  defineAnswerCheck("Contains", {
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
  defineAnswerCheck("Equals", {
    description: "The answer is this text or, as JSON, this value.",
    parameters: { value: Type.Unknown() },
    evaluate: onAnswer(({ value }, answer) => equals(answer, value)),
  }),
  defineAnswerCheck("EqualsExpected", {
    description: "The answer equals the case's expected_output.",
    parameters: {},
    evaluate: onAnswer((_, answer, { testCase: { expectedOutput: expected } }) =>
      expected === undefined ? skipped("the case has no expected_output") : equals(answer, expected)
    ),
  }),
  defineAnswerCheck("IsInstance", {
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
  defineAnswerCheck("MatchesJsonSchema", {
    description: "The answer is JSON that fits the schema.",
    parameters: { schema: Type.Record(Type.String(), Type.Unknown()) },
    problem({ schema }) {
      try {
        // Some mistakes in a schema show only once it is used, as an exception.
        const mistake = schemaMistake(schema);
        if (mistake === undefined) schemaProblems(schema, {});
        return mistake;
      } catch (error) {
        return messageOf(error);
      }
    },
    evaluate: onAnswer(({ schema }, answer) => {
      const json = parseJsonReply(answer);
      const problems = json === undefined
        ? ["the answer is not JSON"]
        : withinTime("A pattern of the schema", () => schemaProblems(schema, json));
      return verdict(problems.length === 0, "the answer fits the schema", problems.slice(0, 3).join(" "));
    }),
  }),
];
