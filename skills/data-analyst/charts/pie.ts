import { groupsOf } from "../analysis/groups.ts";
import { rounded } from "../analysis/statistics.ts";
import { quote, shorten } from "../reading/cell.ts";
import type { Table } from "../reading/table.ts";
import { formatFigure } from "./axes.ts";
import { type Chart, type ChartRequest, combine, measureOf } from "./series.ts";
import { COLOURS, coordinate, element, fit, legend, text, tooltip } from "./svg.ts";

const [CENTRE_X, CENTRE_Y, RADIUS] = [260, 280, 175];

export function pieChart(table: Table, request: ChartRequest): Chart {
  const column = table.column(request.x);
  const { series, aggregate, combinedLabel } = measureOf(table, request);
  if (series.length > 1) {
    throw new Error('A pie shows one y column and no group_by. Use type "bar" for more.');
  }
  if (aggregate !== "sum" && aggregate !== "count") {
    throw new Error(
      `A pie shows shares of a whole, and a ${aggregate} is not one. Use aggregate "sum" or type "bar".`,
    );
  }
  const all = groupsOf(table, column)
    .map(({ label, rows }) => ({ label, value: combine(series[0]!.values, rows, aggregate) }))
    .filter(({ value }) => value !== 0 && !Number.isNaN(value))
    .sort((a, b) => b.value - a.value);
  const smallest = all.at(-1);
  if (!smallest) throw new Error("Every value is zero or missing, so there is nothing to draw.");
  if (smallest.value < 0) {
    throw new Error(
      `A pie cannot show ${quote(smallest.label)}, which is ${rounded(smallest.value)}. Use type "bar".`,
    );
  }
  const total = (slices: typeof all): number => slices.reduce((sum, { value }) => sum + value, 0);
  const rest = all.length > COLOURS.length ? all.splice(COLOURS.length - 1) : [];
  const slices = rest.length > 0 ? [...all, { label: `${rest.length} others`, value: total(rest) }] : all;
  const whole = total(slices);
  const percent = (value: number): number => Math.round(value / whole * 1000) / 10;

  let turned = 0;
  const parts = slices.flatMap(({ label, value }, index) => {
    const [start, end] = [turned, turned += value / whole];
    const middle = (start + end) / 2;
    // Two arcs, because one cannot draw a whole circle.
    const arcs = [middle, end].map((turn) =>
      `A${RADIUS} ${RADIUS} 0 0 1 ${pointAt(turn, RADIUS).map(coordinate)}`
    );
    const d = `M${CENTRE_X},${CENTRE_Y}L${pointAt(start, RADIUS).map(coordinate)}${arcs.join("")}Z`;
    const stroke = slices.length > 1 ? "#fff" : undefined;
    const slice = element("path", { d, fill: COLOURS[index], stroke }, tooltip(shorten(label)));
    const [x, y] = pointAt(middle, RADIUS + 22);
    return end - start < 0.035
      ? [slice]
      : [slice, text(`${percent(value)}%`, { x, y: y + 4, "text-anchor": "middle" })];
  });
  const entries = slices.map(({ label, value }) =>
    `${fit(label, 170)}: ${formatFigure(value)} (${percent(value)}%)`
  );
  return {
    title: `${combinedLabel} by ${column.name}`,
    parts: [...parts, ...legend(entries, 510, CENTRE_Y - entries.length * 12)],
    caption: [],
    facts: {
      slices: slices.map(({ label, value }) => ({
        x: shorten(label),
        y: rounded(value),
        percent: percent(value),
      })),
    },
  };
}

/** Clockwise from the top. */
function pointAt(turn: number, radius: number): [number, number] {
  return [CENTRE_X + radius * Math.sin(turn * 2 * Math.PI), CENTRE_Y - radius * Math.cos(turn * 2 * Math.PI)];
}
