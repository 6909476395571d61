import { type Period, periodFor, PERIODS, periodsOf, pick } from "../analysis/groups.ts";
import { extent, fitLine, rounded } from "../analysis/statistics.ts";
import { shorten } from "../reading/cell.ts";
import { DAY, formatDate } from "../reading/dates.ts";
import type { Table } from "../reading/table.ts";
import { labelsOf, type Values, valuesOf } from "../reading/values.ts";
import { type Axis, categoryAxis, numberAxis, timeAxis } from "./axes.ts";
import { frame } from "./frame.ts";
import {
  type Aggregate,
  type Chart,
  type ChartRequest,
  combine,
  labelOf,
  type Measure,
  measureOf,
  nothingToDraw,
  type Series,
} from "./series.ts";
import { COLOURS, coordinate, element } from "./svg.ts";

const MAX_LINE_POINTS = 1400;
const MAX_MARKED_POINTS = 60;
const MAX_DOTS = 4000;
const MIN_PERIODS = 3;

interface Points {
  xs: number[];
  ys: number[];
}

interface Horizontal {
  positions: Float64Array;
  axis: Axis;
  describe(position: number): string | number;
  dates?: Values;
}

export function lineChart(table: Table, request: ChartRequest): Chart {
  const { dates, ...ungrouped } = horizontal(table, request.x);
  const measure = measureOf(table, request);
  const { series, aggregate, label, combinedLabel, caption } = measure;
  const period = dates && (request.period ? PERIODS[request.period] : defaultPeriod(dates, measure));
  const { positions, axis, describe } = period ? byPeriod(dates, period) : ungrouped;
  const rows = series.map(({ values }) => rowsWithBoth(positions, values));
  const lines = series.map(({ values }, index) => traceLine(positions, values, rows[index]!, aggregate));
  if (lines.every(({ xs }) => xs.length === 0)) throw nothingToDraw();
  const isCombined = aggregate === "count" || lines.some(({ xs }, index) => xs.length < rows[index]!.length);
  const yTitle = isCombined ? combinedLabel : label;
  if (period && isCombined && (aggregate === "sum" || aggregate === "count")) {
    table.notes.push(`The first and last ${period.name} may be incomplete, which would lower their totals.`);
  }
  const drawn = lines.map(keepPeaks);
  if (drawn.some((line, index) => line !== lines[index])) {
    caption.push("Thinned to fit; highs and lows are kept.");
  }

  const ys = drawn.flatMap((line) => line.ys);
  const yAxis = numberAxis(yTitle, extent(ys), ys.every(Number.isInteger));
  const { parts, x, y } = frame(axis, yAxis, series.map(({ name }) => name));
  drawn.forEach(({ xs, ys }, index) => {
    const points = xs.map((at, point) => `${coordinate(x(at))},${coordinate(y(ys[point]!))}`).join(" ");
    const colour = COLOURS[index];
    const style = {
      fill: "none",
      stroke: colour,
      "stroke-width": xs.length > 300 ? 1 : 2,
      "stroke-linejoin": "round",
    };
    parts.push(element("polyline", { points, ...style }));
    if (xs.length > MAX_MARKED_POINTS) return;
    parts.push(
      ...xs.map((at, point) => element("circle", { cx: x(at), cy: y(ys[point]!), r: 3, fill: colour })),
    );
  });

  const facts = lines.flatMap(({ xs, ys }, index) => {
    if (xs.length === 0) return [];
    const [lowest, highest] = extent(ys).map((value) => ys.indexOf(value));
    const at = (point = 0): object => ({ x: describe(xs[point]!), y: rounded(ys[point]!) });
    const name = shorten(series[index]!.name);
    return [{
      name,
      points: xs.length,
      first: at(0),
      last: at(xs.length - 1),
      lowest: at(lowest),
      highest: at(highest),
    }];
  });
  return {
    title: `${yTitle} by ${period?.name ?? axis.title}`,
    parts,
    caption,
    facts: { ...(dates && { period: period?.name ?? "none" }), lines: facts },
  };
}

/** The period that trends use, or a finer one where that would leave too few points to show a shape. */
function defaultPeriod(dates: Values, { series, aggregate }: Measure): Period | undefined {
  const repeatsDates = ({ values }: Series): boolean => {
    const times = pick(dates.values, rowsWithBoth(dates.values, values)).sort();
    return times.some((time, index) => time === times[index - 1]);
  };
  // One value for each date is usually a price or a reading, and a sum of those means nothing.
  if (aggregate === "sum" && !series.some(repeatsDates)) return undefined;
  const { length } = periodFor(dates.values);
  return Object.values(PERIODS).findLast((period) =>
    period.length <= length && periodsOf(dates, period).labels.length >= MIN_PERIODS
  );
}

/** Each row sits at the start of its period, so a period with no rows still takes up room. */
function byPeriod(dates: Values, period: Period): Horizontal {
  const { labels, codes } = periodsOf(dates, period);
  const starts = labels.map((label) => Date.parse(label));
  return {
    positions: codes.map((code) => starts[code] ?? NaN),
    axis: timeAxis(dates.name, extent(starts), period.length),
    describe: (at) => formatDate(at).slice(0, period.characters),
  };
}

export function scatterChart(table: Table, request: ChartRequest): Chart {
  if (!request.y) throw new Error("A scatter chart needs y, a second column of numbers.");
  const { positions, axis } = horizontal(table, request.x);
  const { series, label, caption } = measureOf(table, { ...request, aggregate: undefined });
  const rows = series.map(({ values }) => rowsWithBoth(positions, values));
  const total = rows.reduce((sum, { length }) => sum + length, 0);
  if (total === 0) throw nothingToDraw();

  const yAxis = numberAxis(
    label,
    extent(series.flatMap(({ values }) => extent(values)).filter(Number.isFinite)),
  );
  const { parts, x, y } = frame(axis, yAxis, series.map(({ name }) => name));
  // The golden ratio spreads the choice evenly without falling in step with a cycle in the rows.
  const isSampled = (point: number): boolean => (point * 0.6180339887498949) % 1 < MAX_DOTS / total;
  let dots = 0;
  series.forEach(({ values }, index) => {
    const occupied = new Set<number>();
    const circles: string[] = [];
    rows[index]!.forEach((row, point) => {
      const [cx, cy] = [x(positions[row]!), y(values[row]!)];
      // A point in a patch that is still empty is always drawn, so sampling loses no outlier.
      const patch = Math.floor(cx / 16) * 1000 + Math.floor(cy / 16);
      if (!isSampled(point) && occupied.has(patch)) return;
      occupied.add(patch);
      circles.push(element("circle", { cx, cy, r: total > 300 ? 2 : 4 }));
    });
    dots += circles.length;
    parts.push(
      element("g", { fill: COLOURS[index], "fill-opacity": total > 300 ? 0.4 : 0.8 }, circles.join("")),
    );
  });
  if (dots < total) caption.push(`${dots} of ${total} points, with every isolated one.`);

  const facts = series.map(({ name, values }) => {
    const { pairs, r } = fitLine(positions, values);
    return { name: shorten(name), points: pairs, r: pairs >= 3 ? rounded(r) : null };
  });
  return { title: `${label} against ${axis.title}`, parts, caption, facts: { series: facts } };
}

function horizontal(table: Table, name: string): Horizontal {
  const column = table.column(name);
  if (column.type === "text") {
    const { labels, codes } = labelsOf(table, column);
    return {
      positions: codes,
      axis: categoryAxis(column.name, labels),
      describe: (at) => shorten(labels[at]!),
    };
  }
  const read = valuesOf(table, column);
  const positions = read.values;
  const inStepsOf = (step: number): boolean => positions.every((value) => !(value % step));
  return read.kind === "date"
    ? {
      positions,
      axis: timeAxis(column.name, extent(positions), inStepsOf(DAY) ? DAY : 0),
      describe: formatDate,
      dates: read,
    }
    : { positions, axis: numberAxis(labelOf(read), extent(positions), inStepsOf(1)), describe: (at) => at };
}

function rowsWithBoth(xs: Float64Array, ys: Float64Array): Uint32Array {
  const rows = new Uint32Array(xs.length);
  let count = 0;
  for (let row = 0; row < xs.length; row++) if (!Number.isNaN(xs[row]! + ys[row]!)) rows[count++] = row;
  return rows.slice(0, count);
}

/** One point for each different x, from left to right. */
function traceLine(
  positions: Float64Array,
  values: Float64Array,
  rows: Uint32Array,
  aggregate: Aggregate,
): Points {
  rows.sort((a, b) => positions[a]! - positions[b]!);
  const line: Points = { xs: [], ys: [] };
  for (let start = 0, end = 0; start < rows.length; start = end) {
    const at = positions[rows[start]!]!;
    while (end < rows.length && positions[rows[end]!] === at) end++;
    line.xs.push(at);
    line.ys.push(combine(values, rows.subarray(start, end), aggregate));
  }
  return line;
}

/** The lowest and the highest point of each stretch, which looks the same as all of them. */
function keepPeaks(line: Points): Points {
  if (line.xs.length <= MAX_LINE_POINTS) return line;
  const size = Math.ceil(2 * line.xs.length / MAX_LINE_POINTS);
  const kept = new Set([0, line.xs.length - 1]);
  for (let start = 0; start < line.ys.length; start += size) {
    const stretch = line.ys.slice(start, start + size);
    for (const peak of extent(stretch)) kept.add(start + stretch.indexOf(peak));
  }
  const points = [...kept].sort((a, b) => a - b);
  return { xs: points.map((point) => line.xs[point]!), ys: points.map((point) => line.ys[point]!) };
}
