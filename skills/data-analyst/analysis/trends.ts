import { quote } from "../reading/cell.ts";
import type { Column } from "../reading/column.ts";
import type { Table } from "../reading/table.ts";
import { labelsOf, valuesOf } from "../reading/values.ts";
import { type Group, periodFor, periodsOf, splitRows } from "./groups.ts";
import { fitLine, rounded } from "./statistics.ts";

export interface Timeline {
  /** For each row, its time in units of `per`. */
  positions: Float64Array;
  per: string;
  periods?: Group[];
}

export interface Trend {
  direction: "rising" | "falling" | "flat" | "no clear trend" | "too few points";
  slope: number | null;
  per: string;
  r_squared: number | null;
}

/** Student's t at 95%, two-sided, for 1 to 4 degrees of freedom. */
const CRITICAL_T = [12.706, 4.303, 3.182, 2.776];

export function timelineOf(table: Table, column: Column): Timeline {
  if (column.type === "text") {
    const labels = labelsOf(table, column);
    table.notes.push(`${quote(column.name)} is text, so the trend follows the order of the file.`);
    const positions = labels.codes.map((code) => code < column.labels!.codes.size ? code : NaN);
    return { positions, per: column.name, periods: splitRows(labels) };
  }
  const axis = valuesOf(table, column);
  if (axis.kind === "number") return { positions: axis.values, per: column.name };
  const { name, length } = periodFor(axis.values);
  return {
    positions: axis.values.map((time) => time / length),
    per: name,
    periods: splitRows(periodsOf(axis)),
  };
}

export function trendOf(positions: Float64Array, values: Float64Array, per: string): Trend {
  const { pairs, slope, r } = fitLine(positions, values);
  return { direction: directionOf(pairs, slope, r), slope: rounded(slope), per, r_squared: rounded(r * r) };
}

/** A direction is claimed only if the slope differs from zero at the 5% level. */
function directionOf(pairs: number, slope: number, r: number): Trend["direction"] {
  if (pairs < 3 || Number.isNaN(slope)) return "too few points";
  if (Number.isNaN(r)) return "flat";
  const freedom = pairs - 2;
  // Beyond the table, this series is within 0.01 of the true value.
  const critical = CRITICAL_T[freedom - 1] ?? 1.96 + 2.372 / freedom + 3.3 / freedom ** 2;
  if (Math.abs(r) * Math.sqrt(freedom / (1 - r * r)) < critical) return "no clear trend";
  return slope > 0 ? "rising" : "falling";
}
