import { quote, shorten } from "../reading/cell.ts";
import type { Column } from "../reading/column.ts";
import { listNames, type Table } from "../reading/table.ts";
import { columnsNamed, notNumbers, numbersOf, type Values, valuesOf } from "../reading/values.ts";
import { type Group, groupsOf, pick } from "./groups.ts";
import { warnOfDuplicates, warnOfGaps } from "./profile.ts";
import {
  findOutliers,
  fitLine,
  quantile,
  roundAll,
  rounded,
  sortedPresent,
  summarise,
  sumOf,
} from "./statistics.ts";
import { type Timeline, timelineOf, trendOf } from "./trends.ts";

export interface StatsRequest {
  columns?: string;
  group_by?: string;
  trend_by?: string;
  fill_missing?: boolean;
}

const MAX_COLUMNS = 20;
const MAX_CORRELATIONS = 10;
const MAX_GROUPS = 40;
/** Groups times columns, which keeps the result short enough to reach the model whole. */
const MAX_GROUP_FIGURES = 80;

export function computeStats(table: Table, request: StatsRequest): object {
  const series = chooseSeries(table, request);
  for (const { name } of series) warnOfGaps(table, table.column(name));
  warnOfDuplicates(table);
  // One space serves every sort, because a copy for each column is freed too late.
  const space = new Float64Array(table.rows);
  const statistics = byName(series, (each) => describe(table, each, space, request.fill_missing));
  const correlations = correlate(table, series);
  const timeline = request.trend_by ? timelineOf(table, table.column(request.trend_by)) : undefined;
  const groups = request.group_by ? rankGroups(table, request.group_by, series) : undefined;
  return {
    rows: table.rows,
    statistics,
    ...(correlations.length > 0 && { correlations }),
    ...(groups && { groups: groups.map((group) => describeGroup(group, series, timeline)) }),
    ...(timeline &&
      { trends: byName(series, ({ values }) => trendOf(timeline.positions, values, timeline.per)) }),
    ...(timeline?.periods && { periods: describePeriods(table, timeline.periods, series) }),
    ...table.remarks(),
  };
}

function byName<T>(series: Values[], figure: (each: Values) => T): Record<string, T> {
  return Object.fromEntries(series.map((each) => [each.name, figure(each)]));
}

function chooseSeries(table: Table, { columns, group_by, trend_by }: StatsRequest): Values[] {
  const axes = [group_by, trend_by].flatMap((name) => name ? [table.column(name)] : []);
  const wantsAll = !columns || (/^(?:all|\*)$/i.test(columns) && !table.lookUp(columns));
  const named = wantsAll ? [] : columnsNamed(table, columns).filter((column) => !axes.includes(column));
  let chosen = (named.length > 0 ? named : table.columns).filter((column) =>
    column.type === "number" && !axes.includes(column)
  );
  for (const column of named.filter((column) => column.type !== "number")) {
    if (chosen.length === 0) throw notNumbers(table, column);
    table.notes.push(`${quote(column.name)} was left out: it is not a column of numbers.`);
  }
  if (chosen.length === 0 && !group_by) {
    throw new Error(
      `There is no column of numbers among ${listNames(table.columns)}. ` +
        "See the cells with read_csv, or set group_by to count rows.",
    );
  }
  if (chosen.length > MAX_COLUMNS) {
    table.warnings.push(
      `Left out: ${listNames(chosen.slice(MAX_COLUMNS))}. Name them in columns, 20 at a time.`,
    );
    chosen = chosen.slice(0, MAX_COLUMNS);
  }
  for (const column of named.length > 0 ? [] : table.columns) {
    if (!axes.includes(column) && resemblesNumbers(column)) {
      table.warnings.push(notNumbers(table, column).message);
    }
  }
  return chosen.map((column) => (named.length > 0 ? numbersOf : valuesOf)(table, column))
    .filter(({ kind }) => kind === "number");
}

/** Text that is partly numbers, or like "1.2M", was probably meant to be measured. */
function resemblesNumbers({ type, number, filled, firstText }: Column): boolean {
  return type === "text" &&
    (number.count * 5 >= filled || /^\W?\d[\d.,]* ?\p{L}+\.?$/u.test(String(firstText?.cell)));
}

/** With `fill`, also fills the gaps of `values`, so that every later figure uses them. */
function describe(
  table: Table,
  { name, values, unit }: Values,
  space: Float64Array<ArrayBuffer>,
  fill = false,
): object {
  let sorted = sortedPresent(values, space);
  const missing = values.length - sorted.length;
  if (fill && missing > 0) {
    const median = quantile(sorted, 0.5);
    values.forEach((value, row) => values[row] = Number.isNaN(value) ? median : value);
    sorted = sortedPresent(values, space);
    table.notes.push(`Gaps in ${quote(name)} (${missing}) were filled with its median, ${rounded(median)}.`);
  }
  const summary = summarise(sorted);
  const { count, low, high, extremes } = findOutliers(sorted, summary);
  return {
    ...(unit && { unit }),
    ...roundAll(summary),
    missing,
    outliers: count,
    ...(count > 0 && { outlier_values: extremes, outlier_bounds: [rounded(low), rounded(high)] }),
  };
}

function correlate(table: Table, series: Values[]): object[] {
  const all = series
    .flatMap((a, index) =>
      series.slice(index + 1).map((b) => ({ columns: [a.name, b.name], ...fitLine(a.values, b.values) }))
    )
    .filter(({ pairs, r }) => pairs >= 3 && !Number.isNaN(r))
    .sort((a, b) => Math.abs(b.r) - Math.abs(a.r));
  if (all.length > MAX_CORRELATIONS) {
    table.notes.push(`These are the ${MAX_CORRELATIONS} strongest of ${all.length} correlations.`);
  }
  return all.slice(0, MAX_CORRELATIONS).map(({ columns, r, pairs }) => ({ columns, r: rounded(r), pairs }));
}

function groupLimit(series: Values[]): number {
  return Math.min(MAX_GROUPS, Math.floor(MAX_GROUP_FIGURES / series.length));
}

function rankGroups(table: Table, name: string, series: Values[]): Group[] {
  const column = table.column(name);
  const groups = groupsOf(table, column);
  if (column.type === "date") return latest(table, groups, series);
  const [lead] = series;
  const ranked = groups
    .map((group) => ({ group, size: lead ? sumOf(pick(lead.values, group.rows)) : group.rows.length }))
    .sort((a, b) => b.size - a.size);
  const limit = groupLimit(series);
  if (groups.length > limit) {
    table.warnings.push(
      `Only ${limit} of ${groups.length} groups are shown, those with the ` +
        (lead ? `largest sum of ${quote(lead.name)}.` : "most rows.") + advice(limit),
    );
  }
  return ranked.slice(0, limit).map(({ group }) => group);
}

function latest(table: Table, periods: Group[], series: Values[]): Group[] {
  const limit = groupLimit(series);
  if (periods.length > limit) {
    table.warnings.push(`Only the last ${limit} of ${periods.length} periods are shown.${advice(limit)}`);
  }
  return periods.slice(-limit);
}

function advice(limit: number): string {
  return limit < MAX_GROUPS ? " Name fewer columns to see more." : "";
}

function describeGroup({ label, rows }: Group, series: Values[], timeline?: Timeline): object {
  const columns = byName(series, ({ values }) => {
    const own = pick(values, rows);
    const { sum, mean, median, min, max } = summarise(sortedPresent(own));
    const trend = timeline && trendOf(pick(timeline.positions, rows), own, timeline.per);
    return {
      ...roundAll({ sum, mean, median, min, max }),
      ...(trend && { trend: trend.direction, slope: trend.slope }),
    };
  });
  return { group: shorten(label), rows: rows.length, ...(series.length > 0 && { columns }) };
}

function describePeriods(table: Table, periods: Group[], series: Values[]): object[] {
  return latest(table, periods, series).map(({ label, rows }) => ({
    period: shorten(label),
    rows: rows.length,
    columns: byName(series, ({ values }) => {
      const { sum, mean } = summarise(sortedPresent(pick(values, rows)));
      return roundAll({ sum, mean });
    }),
  }));
}
