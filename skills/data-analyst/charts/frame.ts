import type { Axis } from "./axes.ts";
import { coordinate, element, fit, HEIGHT, legend, text, textWidth, WIDTH } from "./svg.ts";

/** Axes, grid and legend, and the scales that place data inside them. */
export interface Frame {
  parts: string[];
  x(value: number): number;
  y(value: number): number;
}

const TOP = 70;
const SLANT = 40;

export function frame(xAxis: Axis, yAxis: Axis, seriesNames: string[] = []): Frame {
  const widest = (labels: string[]): number => Math.max(0, ...labels.map(textWidth));
  const entries = seriesNames.length > 1 ? seriesNames.map((name) => fit(name, 160)) : [];
  const xLabels = xAxis.ticks.map(({ label }) => fit(label, 150));
  const right = WIDTH - (entries.length > 0 ? widest(entries) + 56 : 44);
  const yLabelsEnd = 52 + widest(yAxis.ticks.map(({ label }) => label));
  const isSlanted = (widest(xLabels) + 8) * xLabels.length > right - yLabelsEnd;
  const left = Math.max(yLabelsEnd, isSlanted ? textWidth(xLabels[0]!) * Math.cos(SLANT * Math.PI / 180) : 0);
  const bottom = HEIGHT - 62 - (isSlanted ? widest(xLabels) * Math.sin(SLANT * Math.PI / 180) - 8 : 0);
  const x = (value: number): number => left + (value - xAxis.min) / (xAxis.max - xAxis.min) * (right - left);
  const y = (value: number): number =>
    bottom - (value - yAxis.min) / (yAxis.max - yAxis.min) * (bottom - TOP);
  const line = (x1: number, y1: number, x2: number, y2: number, stroke: string): string =>
    element("line", { x1, y1, x2, y2, stroke });
  const placed = (x: number, y: number, angle: number): string =>
    `translate(${coordinate(x)} ${coordinate(y)}) rotate(${angle})`;
  const titleStyle = { "text-anchor": "middle", "font-size": 13, fill: "#444" };

  const parts = [
    ...yAxis.ticks.flatMap(({ at, label }) => [
      line(left, y(at), right, y(at), at === 0 ? "#888" : "#e6e6e6"),
      text(label, { x: left - 8, y: y(at) + 4, "text-anchor": "end" }),
    ]),
    ...xAxis.ticks.flatMap(({ at }, index) => [
      line(x(at), bottom, x(at), bottom + 5, "#888"),
      text(
        xLabels[index]!,
        isSlanted
          ? { transform: placed(x(at) + 3, bottom + 16, -SLANT), "text-anchor": "end" }
          : { x: x(at), y: bottom + 20, "text-anchor": "middle" },
      ),
    ]),
    line(left, bottom, right, bottom, "#888"),
    line(left, TOP, left, bottom, "#888"),
    text(fit(xAxis.title, right - left), { x: (left + right) / 2, y: HEIGHT - 16, ...titleStyle }),
    text(fit(yAxis.title, bottom - TOP), { transform: placed(28, (TOP + bottom) / 2, -90), ...titleStyle }),
    ...legend(entries, right + 20, TOP),
  ];
  return { parts, x, y };
}
