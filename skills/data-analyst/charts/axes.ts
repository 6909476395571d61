import { DAY } from "../reading/dates.ts";

export interface Axis {
  title: string;
  min: number;
  max: number;
  ticks: { at: number; label: string }[];
}

const HOUR = DAY / 24;
const SHORT_STEPS = [
  ...[1, 5, 15, 60, 300, 900, 1800].map((seconds) => seconds * 1000),
  ...[1, 3, 6, 12, 24, 48, 96, 168, 336].map((hours) => hours * HOUR),
];
const MOST_TIME_TICKS = 8;

/** The smallest of 1, 2 and 5 times a power of ten that is at least `rough`. */
export function niceStep(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough * (1 - 1e-9)) ?? 10);
}

/** `count` steps, without the noise of 3 * 0.1. */
export function multiple(count: number, step: number): number {
  return Number((count * step).toPrecision(15)) + 0;
}

export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-5 || size >= 1e15)) return Number(value.toPrecision(12)).toExponential();
  return value.toLocaleString("en-US", { maximumSignificantDigits: 15 });
}

/** For a label beside a bar or a slice: two decimals, unless that would leave nothing. */
export function formatFigure(value: number): string {
  return formatNumber(Number(Math.abs(value) >= 1 ? value.toFixed(2) : value.toPrecision(3)));
}

/** Widens the range to round ticks. `whole` keeps them to whole numbers, for counts and years. */
export function numberAxis(title: string, [low, high]: [number, number], whole = false): Axis {
  const margin = high - low > Math.abs(high) * 1e-12 ? 0 : Math.abs(high) / 10 || 1;
  const step = Math.max(whole ? 1 : 0, niceStep((high - low + 2 * margin) / 9));
  const [first, last] = [Math.floor((low - margin) / step), Math.ceil((high + margin) / step)];
  const values = Array.from({ length: last - first + 1 }, (_, index) => multiple(first + index, step));
  const areYears = step <= 50 && low >= 1700 && high <= 2200;
  const label = (value: number): string => {
    if (areYears) return String(value);
    if (step < 1e5 || high >= 1e15 || low <= -1e15) return formatNumber(value);
    return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 12 });
  };
  return {
    title,
    min: values[0]!,
    max: values.at(-1)!,
    ticks: values.map((at) => ({ at, label: label(at) })),
  };
}

export function timeAxis(title: string, [first, last]: [number, number], shortestStep: number): Axis {
  const margin = (last - first) * 0.02 || DAY;
  const [min, max] = [first - margin, last + margin];
  const rough = Math.max((max - min) / MOST_TIME_TICKS, shortestStep);
  const step = SHORT_STEPS.find((step) => step >= rough);
  const ticks = step ? evenTicks(min, max, step) : monthTicks(min, max, rough / (30.5 * DAY));
  return { title, min, max, ticks: ticks.filter(({ at }) => at >= min && at <= max) };
}

function evenTicks(min: number, max: number, step: number): Axis["ticks"] {
  const [start, end] = step >= DAY ? [0, 10] : step >= 60_000 ? [5, 16] : [11, 19];
  return Array.from({ length: Math.ceil((max - min) / step) + 1 }, (_, index) => {
    const at = (Math.ceil(min / step) + index) * step;
    return { at, label: new Date(at).toISOString().slice(start, end).replace("T", " ") };
  });
}

function monthTicks(min: number, max: number, roughMonths: number): Axis["ticks"] {
  const step = [1, 2, 3, 6, 12].find((months) => months >= roughMonths) ?? 12 * niceStep(roughMonths / 12);
  const ticks = [];
  for (let month = Math.floor(new Date(min).getUTCFullYear() * 12 / step) * step;; month += step) {
    const at = Date.UTC(Math.floor(month / 12), month % 12);
    if (at > max) return ticks;
    ticks.push({ at, label: new Date(at).toISOString().slice(0, step < 12 ? 7 : 4) });
  }
}

/** Category `n` sits at `n`. Past 30 categories, only some are labelled. */
export function categoryAxis(title: string, labels: string[]): Axis {
  const every = Math.ceil(labels.length / 30);
  const ticks = labels.map((label, at) => ({ at, label })).filter(({ at }) => at % every === 0);
  return { title, min: -0.5, max: labels.length - 0.5, ticks };
}
