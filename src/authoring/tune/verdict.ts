import { chanceOfGains, differenceOf, type Interval, wilson } from "../../eval/statistics.ts";
import { sum } from "../../support/numbers.ts";
import type { Outcome } from "./bench.ts";
import type { Query } from "./queries.ts";

/** How often a description that is no better may be called better. */
const ALPHA = 0.05;
/** With fewer held-out queries, even a gain on each of them is within noise. */
export const FEWEST_HELD_OUT = Math.ceil(-Math.log2(ALPHA));

/** The share of one kind of query that a description may lose for its gains on the other. */
const MOST_FALL = 0.25;

export interface Tally {
  right: number;
  of: number;
}

export interface Score extends Tally {
  rate: number;
  /** Wilson's, at 95%. */
  interval: Interval;
  triggers: Tally;
  near_misses: Tally;
}

export interface Comparison {
  before: Score;
  after: Score;
  better: number;
  worse: number;
  /** Of the exact sign test. It is one-sided, since only a gain is ever acted on. */
  p_value: number;
  /** It loses too many triggers, or too many near misses, whatever the total. */
  isLopsided: boolean;
  isGain: boolean;
}

export function tallyOf(outcomes: Outcome[], label?: Query["label"]): Tally {
  const told = outcomes.filter(({ query, right }) =>
    right !== undefined && (label ?? query.label) === query.label
  );
  return { right: sum(told.map(({ right }) => right!)), of: told.length };
}

export function scoreOf(outcomes: Outcome[]): Score {
  const all = tallyOf(outcomes);
  const rate = all.right / (all.of || 1);
  return {
    ...all,
    rate,
    interval: all.of > 0 ? wilson(rate, all.of) : [0, 1],
    triggers: tallyOf(outcomes, "trigger"),
    near_misses: tallyOf(outcomes, "near_miss"),
  };
}

/**
 * Compares query by query. A query that the original left unsettled is left out, and one that only the candidate
 * did counts against it: neither can make a gain.
 */
export function compare(original: Outcome[], candidate: Outcome[]): Comparison {
  const isTold = (_: Outcome, at: number): boolean => original[at]!.right !== undefined;
  const before = original.filter(isTold);
  const after = candidate.filter(isTold).map((outcome) => ({ ...outcome, right: outcome.right ?? 0 }));
  const { better = 0, worse = 0, lift = 0 } =
    differenceOf(before.map(({ right }, at) => [right!, after[at]!.right])) ?? {};
  const p_value = chanceOfGains(better, worse);
  const isLopsided = (["trigger", "near_miss"] as const).some((label) => {
    const [was, is] = [tallyOf(before, label), tallyOf(after, label)];
    return was.right - is.right > MOST_FALL * was.of;
  });
  return {
    before: scoreOf(before),
    after: scoreOf(after),
    better,
    worse,
    p_value,
    isLopsided,
    isGain: lift > 0 && !isLopsided && p_value < ALPHA,
  };
}
