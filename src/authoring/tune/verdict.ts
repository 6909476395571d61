/** Scores candidates, and tells a real gain from noise. */
import { chanceOfGains, differenceOf, type Interval, wilson } from "../../eval/summary/statistics.ts";
import { InputError } from "../../support/errors.ts";
import { sum } from "../../support/numbers.ts";
import { type Query, split } from "./queries.ts";

/** The significance level: the accepted chance of mistaking noise for a gain. */
const ALPHA = 0.05;
/** With fewer held-out cases, even a gain on all of them would not be significant. */
const FEWEST_HELD_OUT = Math.ceil(-Math.log2(ALPHA));
export const FEWEST_CASES = 2 * FEWEST_HELD_OUT;

/** The largest share of triggers, or of near misses, that a better description may lose. */
const MAX_LOSS = 0.25;

export interface Outcome {
  query: Query;
  /** The share of its runs that went as they should. Absent if no run showed that either way. */
  right?: number;
}

export interface Tally {
  right: number;
  of: number;
}

export interface Score extends Tally {
  rate: number;
  /** The 95% Wilson interval of the rate. */
  interval: Interval;
  triggers: Tally;
  near_misses: Tally;
}

export interface Comparison {
  before: Score;
  after: Score;
  better: number;
  worse: number;
  /** This is from the exact sign test. It is one-sided, since only a gain is ever acted on. */
  p_value: number;
  /** It loses too many triggers, or too many near misses, whatever the total. */
  isLopsided: boolean;
  isGain: boolean;
}

export function requireEnough(queries: Query[], skill: string): Query[] {
  const { choose, heldOut } = split(queries);
  const count = (label: Query["label"], among = queries): number =>
    among.filter((query) => query.label === label).length;
  // With no query for which the skill must stay out, "use this for everything" would win.
  const hasNegatives = count("near_miss", choose) + count("neighbour") > 0;
  if (count("trigger", choose) > 0 && hasNegatives && heldOut.length >= FEWEST_HELD_OUT) return queries;
  throw new InputError(
    `${skill} has too few queries to tell a gain from noise: ${count("trigger")} that should load it and ` +
      `${
        count("near_miss")
      } that should not. Tuning needs at least ${FEWEST_CASES}, and works far better with 60. ` +
      "Of these, 4 must load the skill and, unless another skill has queries, 4 must not. " +
      '"agent skills draft" writes them.',
  );
}

export function tallyOf(outcomes: Outcome[], label?: Query["label"]): Tally {
  const decided = outcomes.filter(({ query, right }) =>
    right !== undefined && (label ?? query.label) === query.label
  );
  return { right: sum(decided.map(({ right }) => right!)), of: decided.length };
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
 * Compares query by query. So that a missing result never looks like a gain, a query is left out if the original has
 * no result for it, and counts as wrong if the candidate has none.
 */
export function compare(original: Outcome[], candidate: Outcome[]): Comparison {
  const isDecided = (_: Outcome, at: number): boolean => original[at]!.right !== undefined;
  const before = original.filter(isDecided);
  const after = candidate.filter(isDecided).map((outcome) => ({ ...outcome, right: outcome.right ?? 0 }));
  const { better = 0, worse = 0, lift = 0 } =
    differenceOf(before.map(({ right }, at) => [right!, after[at]!.right])) ?? {};
  const p_value = chanceOfGains(better, worse);
  const isLopsided = (["trigger", "near_miss"] as const).some((label) => {
    const [was, is] = [tallyOf(before, label), tallyOf(after, label)];
    return was.right - is.right > MAX_LOSS * was.of;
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
