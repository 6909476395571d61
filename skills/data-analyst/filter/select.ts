import { extent } from "../analysis/statistics.ts";
import { quote } from "../reading/cell.ts";
import { type Column, MAX_LABELS } from "../reading/column.ts";
import { DAY, formatDate, readDate } from "../reading/dates.ts";
import { readNumber } from "../reading/numbers.ts";
import type { Table } from "../reading/table.ts";
import { valuesOf } from "../reading/values.ts";
import type { Condition, Filter, Operator } from "./parse.ts";

export interface Selection {
  /** 1 for each row that passes. */
  rows: Uint8Array;
  /** The filter as it was understood. */
  text: string;
}

/** What a value in a filter stands for. A date stands for all of its day, month or year. */
interface Span {
  first: number;
  last: number;
  text: string;
}

const SHOWN_VALUES = 20;

const fold = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
const isEmpty = ({ rows }: Selection): boolean => !rows.includes(1);

/** The table must have the filter's columns among its `labelled`. Throws unless some row passes. */
export function selectRows(table: Table, filter: Filter): Selection {
  const groups = filter.map((conditions) => join(conditions.map((each) => meeting(table, each)), "and"));
  const selection = join(groups, "or");
  if (!isEmpty(selection)) return selection;
  const columns = new Set(filter.flat().map(({ column }) => table.column(column)));
  throw new Error(
    `No row has ${selection.text}. ${[...columns].map((column) => contentsOf(table, column)).join(" ")}`,
  );
}

function join(parts: Selection[], word: "and" | "or"): Selection {
  return parts.reduce((a, b) => ({
    rows: a.rows.map((passes, row) => word === "and" ? passes & b.rows[row]! : passes | b.rows[row]!),
    text: `${a.text} ${word} ${b.text}`,
  }));
}

function meeting(table: Table, { column: name, operator, value, choices }: Condition): Selection {
  const column = table.column(name);
  const positive = operator === "!=" ? "=" : operator;
  let matches = [comparing(table, column, positive, value)];
  // 1,200 is one number even if no cell holds it.
  if (positive === "=" && isEmpty(matches[0]!) && !readNumber(value) && !readDate(value)) {
    matches = choices.map((choice) => comparing(table, column, positive, choice));
  }
  const { rows } = join(matches, "or");
  const values = matches.map(({ text }) => text);
  const absent = matches.filter(isEmpty).map(({ text }) => text).join(" or ");
  if (operator === "!=" && absent) {
    throw new Error(`No row has ${column.name} = ${absent} to leave out. ${contentsOf(table, column)}`);
  }
  if (absent) table.warnings.push(`No row has ${column.name} ${operator} ${absent}.`);
  const blanks = table.rows - column.filled;
  if (blanks > 0 && value !== "") {
    table.warnings.push(
      `The filter's column ${quote(column.name)} is missing in ${blanks} of the file's rows.`,
    );
  }
  const comparison = values.length > 1
    ? `${operator === "!=" ? "not in" : "in"} (${values.join(", ")})`
    : `${operator} ${values[0]}`;
  return {
    rows: operator === "!=" ? rows.map((passes) => 1 - passes) : rows,
    text: `${column.name} ${comparison}`,
  };
}

/** Its text is the value's alone. */
function comparing(table: Table, column: Column, operator: Operator, value: string): Selection {
  const isOrder = operator !== "=" && operator !== "contains";
  const isMeasured = column.type === "number" || column.type === "date";
  // A long identifier has more digits than a number keeps.
  if (isMeasured && (isOrder || (operator === "=" && !/^\d{16,}$/.test(value)))) {
    const { kind, values, unit = "" } = valuesOf(table, column);
    const span = kind === "date" ? dateSpan(value) : numberSpan(value, unit);
    if (span) return { rows: passing(values, testOf(operator, span)), text: span.text };
  }
  if (isOrder) {
    throw new Error(
      `${quote(column.name)} cannot be compared with ${quote(value)}: ${operator} needs two numbers, ` +
        `or two dates such as 2024-01-31. ${contentsOf(table, column)}`,
    );
  }
  const { codes, ofRow } = column.labels!;
  if (codes.size > MAX_LABELS) {
    throw new Error(
      `${quote(column.name)} has over ${MAX_LABELS} different values. Filter by another column.`,
    );
  }
  const wanted = fold(value);
  const fits = [...codes.keys()].map((label) =>
    operator === "=" ? fold(label) === wanted : fold(label).includes(wanted)
  );
  return {
    rows: passing(ofRow.toArray(table.rows), (code) => fits[code] ?? wanted === ""),
    text: quote(value),
  };
}

function passing(values: Float64Array, test: (value: number) => boolean): Uint8Array {
  return new Uint8Array(values.length).map((_, row) => Number(test(values[row]!)));
}

function testOf(operator: Operator, { first, last }: Span): (value: number) => boolean {
  if (operator === "<") return (value) => value < first;
  if (operator === "<=") return (value) => value <= last;
  if (operator === ">") return (value) => value > last;
  if (operator === ">=") return (value) => value >= first;
  return (value) => value >= first && value <= last;
}

function numberSpan(text: string, unit: string): Span | undefined {
  const reading = readNumber(text);
  // Units are never converted, so 5 kg says nothing about a column of grams.
  if (!reading || (unit !== "" && reading.unit !== "" && reading.unit !== unit)) return undefined;
  if (reading.unit === "%" && unit === "") return undefined;
  const number = Number.isNaN(reading.first) ? reading.second : reading.first;
  return { first: number, last: number, text: String(number) };
}

function dateSpan(text: string): Span | undefined {
  const isYear = /^\d{4}$/.test(text);
  const reading = readDate(isYear ? `${text}-01` : text);
  const readings = new Set([reading?.first ?? NaN, reading?.second ?? NaN].filter(Number.isFinite));
  if (readings.size > 1) {
    throw new Error(`The filter's date ${quote(text)} is ambiguous. Write it as YYYY-MM-DD.`);
  }
  const [first] = readings;
  if (first === undefined) return undefined;
  if (isYear || /^(?:\d{4}[-/]\d\d|[a-z]+\.?[- ]\d{4})$/i.test(text)) {
    const start = new Date(first);
    const end = Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + (isYear ? 12 : 1));
    return { first, last: end - 1, text: formatDate(first).slice(0, isYear ? 4 : 7) };
  }
  return { first, last: text.includes(":") ? first : first + DAY - 1, text: formatDate(first) };
}

function contentsOf(table: Table, column: Column): string {
  if (column.type === "number" || column.type === "date") {
    const { kind, values, unit } = valuesOf(table, column);
    const [min, max] = extent(values).map((value) => kind === "date" ? formatDate(value) : value);
    return `${quote(column.name)} runs from ${min} to ${max}${unit ? ` ${unit}` : ""}.`;
  }
  const labels = [...column.labels!.codes.keys()];
  const more = labels.length > SHOWN_VALUES ? " and more" : "";
  return `${quote(column.name)} holds ${
    labels.slice(0, SHOWN_VALUES).map(quote).join(", ") || "nothing"
  }${more}.`;
}
