/** Intervals and tests of significance for pass rates. */
import { sum } from "../../support/numbers.ts";

const Z_95 = 1.959964;

export type Interval = [low: number, high: number];

export function mean(values: number[]): number {
  return values.length === 0 ? 0 : sum(values) / values.length;
}

export function median(values: number[]): number {
  const middle = (values.length - 1) / 2;
  return mean(values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1));
}

/** Wilson's 95% interval, which also holds at 0%, at 100% and with few trials. */
export function wilson(rate: number, trials: number): Interval {
  const weight = Z_95 ** 2 / trials;
  const centre = (rate + weight / 2) / (1 + weight);
  const spread = Math.sqrt(weight * rate * (1 - rate) + weight ** 2 / 4) / (1 + weight);
  return [rate === 0 ? 0 : centre - spread, rate === 1 ? 1 : centre + spread];
}

/** The chance of at least this many gains, if each change were a coin toss: the exact one-sided sign test. */
export function chanceOfGains(better: number, worse: number): number {
  const changes = better + worse;
  let tail = 0;
  // This works in logarithms, because 2 ** -changes underflows with more than a thousand changes.
  let logChance = -changes * Math.LN2;
  for (let k = 0; k <= worse; k++) {
    tail += Math.exp(logChance);
    logChance += Math.log((changes - k) / (k + 1));
  }
  return Math.min(1, tail);
}

/** The chance of a split at least this uneven, either way: the two-sided test. */
export function signTest(better: number, worse: number): number {
  return Math.min(1, 2 * chanceOfGains(Math.max(better, worse), Math.min(better, worse)));
}

/** How one set of pass rates differs from another, case by case. */
export interface Difference {
  cases: number;
  before: number;
  after: number;
  lift: number;
  better: number;
  worse: number;
  p_value: number;
}

export function differenceOf(pairs: [before: number, after: number][]): Difference | null {
  if (pairs.length === 0) return null;
  const [before, after] = [mean(pairs.map(([rate]) => rate)), mean(pairs.map(([, rate]) => rate))];
  const better = pairs.filter(([a, b]) => b > a).length;
  const worse = pairs.filter(([a, b]) => b < a).length;
  const p_value = signTest(better, worse);
  return { cases: pairs.length, before, after, lift: after - before, better, worse, p_value };
}
