import { type Group, groupsOf, type Period, PERIODS } from "../analysis/groups.ts";
import { extent, rounded } from "../analysis/statistics.ts";
import { shorten } from "../reading/cell.ts";
import type { Column } from "../reading/column.ts";
import type { Table } from "../reading/table.ts";
import { valuesOf } from "../reading/values.ts";
import { categoryAxis, formatFigure, numberAxis } from "./axes.ts";
import { frame } from "./frame.ts";
import { type Chart, type ChartRequest, combine, largest, measureOf, nothingToDraw } from "./series.ts";
import { COLOURS, element, text, textWidth, tooltip } from "./svg.ts";

const MAX_CATEGORIES = 25;
const MAX_IN_SEQUENCE = 60;

export function barChart(table: Table, request: ChartRequest): Chart {
  const column = table.column(request.x);
  const { series, aggregate, label, combinedLabel, caption } = measureOf(table, request);
  const all = inOrder(table, column, request.period && PERIODS[request.period]).map(({ label, rows }) => ({
    label,
    rows,
    heights: series.map(({ values }) => combine(values, rows, aggregate)),
  }));
  let bars = all;
  if (all.length > (column.type === "text" ? MAX_CATEGORIES : MAX_IN_SEQUENCE)) {
    bars = largest(
      all,
      MAX_CATEGORIES,
      ({ heights }) => heights.reduce((sum, each) => sum + Math.abs(each || 0), 0),
    );
    caption.push(`The ${bars.length} largest of ${all.length} categories.`);
  }
  const heights = bars.flatMap((bar) => bar.heights);
  if (heights.every(Number.isNaN)) throw nothingToDraw();

  const yTitle = aggregate === "count" || bars.some(({ rows }) => rows.length > 1) ? combinedLabel : label;
  const { parts, x, y } = frame(
    categoryAxis(column.name, bars.map((bar) => bar.label)),
    numberAxis(yTitle, extent([0, ...heights]), heights.every(Number.isInteger)),
    series.map(({ name }) => name),
  );
  const width = Math.min(90, (x(1) - x(0)) * 0.8 / series.length);
  const hasRoom = heights.every((height) =>
    Number.isNaN(height) || textWidth(formatFigure(height)) < width + 6
  );
  bars.forEach((bar, at) =>
    bar.heights.forEach((height, index) => {
      if (Number.isNaN(height)) return;
      const left = x(at) + (index - series.length / 2) * width;
      const box = { x: left, y: y(Math.max(0, height)), width, height: Math.abs(y(height) - y(0)) };
      const tip = tooltip(`${shorten(bar.label)}, ${shorten(series[index]!.name)}: ${formatFigure(height)}`);
      parts.push(element("rect", { ...box, fill: COLOURS[index] }, tip));
      if (hasRoom) {
        parts.push(
          text(formatFigure(height), {
            x: left + width / 2,
            y: y(height) + (height < 0 ? 14 : -5),
            "text-anchor": "middle",
          }),
        );
      }
    })
  );

  const shown = bars.slice(0, Math.floor(MAX_IN_SEQUENCE / series.length)).map(({ label, heights }) => ({
    x: shorten(label),
    y: series.length === 1
      ? rounded(heights[0]!)
      : Object.fromEntries(series.map(({ name }, index) => [shorten(name), rounded(heights[index]!)])),
  }));
  if (shown.length < bars.length) {
    table.notes.push(`All ${bars.length} are drawn; only the first are listed here.`);
  }
  return { title: `${yTitle} by ${column.name}`, parts, caption, facts: { bars: shown } };
}

/** Numbers and dates ascend. Text keeps the order of the file, which is right for names of months. */
function inOrder(table: Table, column: Column, period?: Period): Group[] {
  const groups = groupsOf(table, column, period);
  if (column.type !== "number") return groups;
  const { values } = valuesOf(table, column);
  const valueOf = ({ rows }: Group): number =>
    Number.isNaN(values[rows[0]!]) ? Number.MAX_VALUE : values[rows[0]!]!;
  return groups.sort((a, b) => valueOf(a) - valueOf(b));
}
