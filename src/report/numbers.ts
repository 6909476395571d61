import type { Interval } from "../eval/summary/statistics.ts";

export function percent(rate: number | null, decimals = 0): string {
  if (rate === null) return "–";
  const step = 10 ** -decimals;
  // Rounding must not turn one failure in a thousand into 100%.
  const shown = rate > 0 && rate < 1 ? Math.min(100 - step, Math.max(step, rate * 100)) : rate * 100;
  return `${Number(shown.toFixed(decimals))}%`;
}

export function range([low, high]: Interval): string {
  return `${percent(low).slice(0, -1)}–${percent(high)}`;
}

/** As in "a, b and 3 more". */
export function firstOf(names: string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
