import { type Group, groupsOf, type Period, pick } from "../analysis/groups.ts";
import { quantile, sortedPresent, sumOf } from "../analysis/statistics.ts";
import { quote } from "../reading/cell.ts";
import type { Column } from "../reading/column.ts";
import type { Table } from "../reading/table.ts";
import { columnsNamed, numbersOf, type Values } from "../reading/values.ts";
import { COLOURS } from "./svg.ts";

export type Aggregate = "sum" | "mean" | "median" | "count";

export interface ChartRequest {
  x: string;
  y?: string;
  group_by?: string;
  aggregate?: Aggregate;
  period?: Period["name"];
}

export interface Chart {
  title: string;
  parts: string[];
  /** What the picture leaves out. */
  caption: string[];
  /** Figures for the model, which cannot see the picture. */
  facts: object;
}

/** One colour of a chart: a value for each row, NaN for the rows that are not in it. */
export interface Series {
  name: string;
  values: Float64Array;
}

export interface Measure {
  /** The columns' names, with their unit. */
  label: string;
  /** The same, after rows have been combined. */
  combinedLabel: string;
  aggregate: Aggregate;
  series: Series[];
  caption: string[];
}

export function labelOf({ name, unit }: Values): string {
  return unit ? `${name} (${unit})` : name;
}

/** What goes up the y axis: the `y` columns or else a count of rows, split by `group_by`. */
export function measureOf(table: Table, request: ChartRequest): Measure {
  // Models that are asked for a count often give "count" as the column.
  const countsRows = !request.y ||
    (/^(?:count|rows|frequency)$/i.test(request.y) && !table.lookUp(request.y));
  const aggregate = countsRows ? "count" : request.aggregate ?? "sum";
  const columns = countsRows ? [] : columnsNamed(table, request.y!);
  const measured: Values[] = columns.length === 0 || (aggregate === "count" && columns[0]!.type !== "number")
    ? [{ name: "rows", kind: "number", values: new Float64Array(table.rows).fill(1) }]
    : columns.map((column) => numbersOf(table, column));
  if (measured.length > COLOURS.length) throw new Error(`y takes at most ${COLOURS.length} columns.`);
  const label = measured.map(labelOf).join(", ");
  const splitter = request.group_by ? table.column(request.group_by) : undefined;
  const isSplit = splitter && splitter !== table.column(request.x);
  if (isSplit && measured.length > 1) throw new Error("Give several y columns or group_by, not both.");
  return {
    label,
    combinedLabel: `${
      aggregate === "sum" ? "total" : aggregate === "count" ? "number of" : aggregate
    } ${label}`,
    aggregate,
    ...(isSplit ? split(table, splitter, measured[0]!.values) : { series: measured, caption: [] }),
  };
}

function split(table: Table, column: Column, values: Float64Array): Pick<Measure, "series" | "caption"> {
  const groups = groupsOf(table, column);
  const weight = (group: Group): number => Math.abs(sumOf(pick(values, group.rows)));
  const shown = groups.length > COLOURS.length ? largest(groups, COLOURS.length, weight) : groups;
  const series = shown.map(({ label, rows }) => {
    const own = new Float64Array(values.length).fill(NaN);
    for (const row of rows) own[row] = values[row]!;
    return { name: label, values: own };
  });
  const isCut = shown.length < groups.length;
  return {
    series,
    caption: isCut ? [`The ${shown.length} largest of ${groups.length} ${quote(column.name)} groups.`] : [],
  };
}

export function largest<T>(items: T[], count: number, size: (item: T) => number): T[] {
  return items.map((item) => ({ item, size: size(item) })).sort((a, b) => b.size - a.size).slice(0, count)
    .map(({ item }) => item);
}

export function combine(values: Float64Array, rows: Uint32Array, aggregate: Aggregate): number {
  if (rows.length === 1 && aggregate !== "count") return values[rows[0]!]!;
  const own = pick(values, rows);
  const count = own.reduce((count, value) => Number.isNaN(value) ? count : count + 1, 0);
  if (aggregate === "count") return count;
  if (count === 0) return NaN;
  if (aggregate === "median") return quantile(sortedPresent(own), 0.5);
  return sumOf(own) / (aggregate === "mean" ? count : 1);
}

export function nothingToDraw(): Error {
  return new Error("No row has a value for both x and y, so there is nothing to draw.");
}
