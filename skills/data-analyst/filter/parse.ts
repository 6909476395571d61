export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=" | "contains";

export interface Condition {
  column: string;
  operator: Operator;
  value: string;
  /** The value as a list, for when the whole of it is in no cell: "North or South". */
  choices: string[];
}

/** Alternatives, each of conditions that must all hold. */
export type Filter = Condition[][];

export const FILTER_HELP =
  'Write it as "column = value", or with !=, <, <=, >, >= or contains. Join several with "and".';

/** By precedence, since a column may be called "price in euros". */
const OPERATORS = [/[!<>=]=|<>|[<>=≠≤≥]/, / (?:is not|not in|is in|is|equals|contains) /i, /:/, / in /i];
const SPELLINGS: Record<string, Operator> = {
  ...Object.fromEntries(["==", ":", "is", "is in", "in", "equals"].map((word) => [word, "="])),
  ...Object.fromEntries(["<>", "≠", "is not", "not in"].map((word) => [word, "!="])),
  "≤": "<=",
  "≥": ">=",
};
const JOINER = / (?:and|or|&) |&&|\|\||[,;]/gi;
const QUOTED = /(?<![\p{L}\p{N}])(["'`]).*?\1(?![\p{L}\p{N}])/gu;

/** Of the same length, with nothing in quotes that could be taken for syntax. */
const masked = (text: string): string => text.replace(QUOTED, (quoted) => "_".repeat(quoted.length));
const unquoted = (text: string): string => text.trim().replace(/^(["'`])((?:(?!\1).)*)\1$/, "$2");

/** `undefined` if the text is no filter. */
export function parseFilter(written: string): Filter | undefined {
  const text = written.replace(/\s+/g, " ").trim().replace(/^where |^\{(.*)\}$/i, "$1");
  const clauses: { joiner: string; text: string }[] = [];
  for (const part of split(text)) {
    const last = clauses.at(-1);
    // A joiner with no comparison on one side is part of a name, as in "Trinidad and Tobago".
    if (last && !(operatorIn(last.text) && operatorIn(part.text))) last.text += part.joiner + part.text;
    else clauses.push(part);
  }
  const filter: Filter = [[]];
  for (const { joiner, text } of clauses) {
    const condition = conditionOf(text);
    if (!condition) return undefined;
    if (/or|\|/i.test(joiner)) filter.push([]);
    filter.at(-1)!.push(condition);
  }
  return filter;
}

function split(text: string): { joiner: string; text: string }[] {
  const joints = [{ 0: "", index: 0 }, ...masked(text).matchAll(JOINER)];
  return joints.map(({ 0: joiner, index }, at) => ({
    joiner,
    text: text.slice(index + joiner.length, joints[at + 1]?.index),
  }));
}

function operatorIn(text: string): RegExpExecArray | undefined {
  return OPERATORS.map((pattern) => pattern.exec(masked(text))).find((match) => match !== null);
}

function conditionOf(text: string): Condition | undefined {
  const match = operatorIn(text);
  if (!match) return undefined;
  const spelling = match[0].trim().toLowerCase();
  const [column, value] = [
    text.slice(0, match.index).trim(),
    text.slice(match.index + match[0].length).trim(),
  ];
  if (column === "" || value === "") return undefined;
  return {
    column: unquoted(column),
    operator: SPELLINGS[spelling] ?? spelling as Operator,
    value: unquoted(value),
    choices: split(value.replace(/^[[(](.*)[\])]$/, "$1")).map(({ text }) => unquoted(text)),
  };
}
