import type { Column } from "../reading/column.ts";
import { DAY, formatDate } from "../reading/dates.ts";
import type { Table } from "../reading/table.ts";
import { type Labels, labelsOf, type Values, valuesOf } from "../reading/values.ts";
import { extent } from "./statistics.ts";

export interface Group {
  label: string;
  rows: Uint32Array;
}

/** Rows whose code is NaN belong to no group. */
export function splitRows({ labels, codes }: Labels): Group[] {
  const sizes = new Uint32Array(labels.length);
  for (const code of codes) if (code >= 0) sizes[code]!++;
  const all = new Uint32Array(codes.length);
  const next = new Uint32Array(labels.length);
  let start = 0;
  const groups = labels.map((label, code) => {
    next[code] = start;
    return { label, rows: all.subarray(start, start += sizes[code]!) };
  });
  codes.forEach((code, row) => {
    if (code >= 0) all[next[code]!++] = row;
  });
  return groups;
}

export function pick(values: Float64Array, rows: Uint32Array): Float64Array {
  const picked = new Float64Array(rows.length);
  for (let index = 0; index < rows.length; index++) picked[index] = values[rows[index]!]!;
  return picked;
}

/** Dates are grouped into periods, anything else by its text. */
export function groupsOf(table: Table, column: Column, period?: Period): Group[] {
  return splitRows(
    column.type === "date" ? periodsOf(valuesOf(table, column), period) : labelsOf(table, column),
  );
}

export interface Period {
  name: "day" | "month" | "year";
  /** Its average length in milliseconds. */
  length: number;
  /** How much of an ISO date names it. */
  characters: number;
}

/** From the finest to the coarsest. */
export const PERIODS: Record<Period["name"], Period> = {
  day: { name: "day", length: DAY, characters: 10 },
  month: { name: "month", length: 365.25 * DAY / 12, characters: 7 },
  year: { name: "year", length: 365.25 * DAY, characters: 4 },
};

/** The finest period that splits the dates into a readable number of parts. */
export function periodFor(dates: Float64Array): Period {
  const [first, last] = extent(dates);
  const days = (last - first) / DAY;
  return days < 31 ? PERIODS.day : days < 3 * 365 ? PERIODS.month : PERIODS.year;
}

/** In order of time. */
export function periodsOf({ name, values }: Values, { characters }: Period = periodFor(values)): Labels {
  const days = values.map((time) => Math.floor(time / DAY));
  const labels: string[] = [];
  const codeOfDay = new Map<number, number>();
  for (const day of [...new Set(days)].filter(Number.isFinite).sort((a, b) => a - b)) {
    const label = formatDate(day * DAY).slice(0, characters);
    if (labels.at(-1) !== label) labels.push(label);
    codeOfDay.set(day, labels.length - 1);
  }
  return { name, labels, codes: days.map((day) => codeOfDay.get(day) ?? NaN) };
}
