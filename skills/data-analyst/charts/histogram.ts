import { quantile, sortedPresent } from "../analysis/statistics.ts";
import type { Table } from "../reading/table.ts";
import { numbersOf } from "../reading/values.ts";
import { formatNumber, multiple, niceStep, numberAxis } from "./axes.ts";
import { frame } from "./frame.ts";
import { type Chart, type ChartRequest, labelOf } from "./series.ts";
import { COLOURS, element, tooltip } from "./svg.ts";

const MAX_BINS = 40;

export function histogram(table: Table, request: ChartRequest): Chart {
  if (request.group_by) table.notes.push("A histogram shows all rows together, so group_by was not used.");
  const column = numbersOf(table, table.column(request.x));
  const sorted = sortedPresent(column.values);
  const width = binWidth(sorted);
  // Dividing 0.3 by 0.1 falls just short of 3, so the edge itself decides.
  const binOf = (value: number): number => {
    const nearest = Math.round(value / width);
    return value >= multiple(nearest, width) ? nearest : nearest - 1;
  };
  const first = binOf(sorted[0]!);
  let counted = 0;
  const bins = Array.from({ length: binOf(sorted.at(-1)!) - first + 1 }, (_, index) => {
    const [from, below] = [multiple(first + index, width), multiple(first + index + 1, width)];
    const start = counted;
    while (sorted[counted]! < below) counted++;
    return { from, below, rows: counted - start };
  });

  const { parts, x, y } = frame(
    numberAxis(labelOf(column), [bins[0]!.from, bins.at(-1)!.below], width >= 1),
    numberAxis("number of rows", [0, Math.max(...bins.map(({ rows }) => rows))], true),
  );
  for (const { from, below, rows } of bins.filter(({ rows }) => rows > 0)) {
    // A lone outlier among a million rows still shows.
    const height = Math.max(1.5, y(0) - y(rows));
    const box = { x: x(from) + 0.5, y: y(0) - height, width: x(below) - x(from) - 1, height };
    const tip = tooltip(`${formatNumber(from)} to under ${formatNumber(below)}: ${rows}`);
    parts.push(element("rect", { ...box, fill: COLOURS[0] }, tip));
  }
  return {
    title: `distribution of ${column.name}`,
    parts,
    caption: [],
    facts: { bins: bins.filter(({ rows }) => rows > 0) },
  };
}

/** The narrower of Sturges' and Freedman and Diaconis' widths, made round. */
function binWidth(sorted: Float64Array): number {
  const [min, max] = [sorted[0]!, sorted.at(-1)!];
  const range = max - min > Math.abs(max) * 1e-12 ? max - min : Math.abs(max) / 10 || 1;
  const sturges = range / (Math.log2(sorted.length) + 1);
  const freedman = 2 * (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / Math.cbrt(sorted.length) ||
    sturges;
  const width = niceStep(Math.max(range / MAX_BINS, Math.min(sturges, freedman) * 0.7));
  return sorted.every(Number.isInteger) ? Math.max(1, width) : width;
}
