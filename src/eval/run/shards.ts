/** Splits the cases of a run among its shards. Each shard works out the whole split alone, so all must get the same. */
import { isDeepStrictEqual } from "node:util";
import type { RunHeader } from "../log/result.ts";
import type { TrialName } from "../recording/store.ts";
import { mean } from "../summary/statistics.ts";

export interface ShardOptions {
  shard?: RunHeader["shard"];
  /** How long a trial took before, in milliseconds. It must give the same answers in every shard. */
  durationOf?: (trial: TrialName) => number | undefined;
}

/**
 * Gives the shard of each case, counted from 1. The longest case goes first, each to the shard with the least work.
 * An unknown duration counts as the mean, so with none known a shard gets every Nth case.
 */
export function splitCases(durations: (number | undefined)[], count: number): number[] {
  const known = durations.filter((duration) => duration !== undefined);
  const usual = known.length > 0 ? mean(known) : 1;
  const weights = durations.map((duration) => Math.max(1, Math.round(duration ?? usual)));
  const loads = Array<number>(count).fill(0);
  const shards = Array<number>(weights.length);
  for (const [position, weight] of [...weights.entries()].sort(([, a], [, b]) => b - a)) {
    const lightest = loads.indexOf(Math.min(...loads));
    loads[lightest]! += weight;
    shards[position] = lightest + 1;
  }
  return shards;
}

/** The positions of a shard's cases among `all`, whose hash is `plan`. `resumed` heads the log that it continues. */
export function positionsOf(
  all: TrialName[],
  plan: string,
  options: ShardOptions,
  resumed?: RunHeader,
): number[] {
  const { shard, durationOf } = options;
  if (!shard) return [...all.keys()];
  const earlier = isDeepStrictEqual(resumed?.shard, shard) ? resumed : undefined;
  // The other shards may have finished, so a resumed one keeps its cases even if the durations have changed.
  if (earlier?.plan === plan) return earlier.cases.map(({ position }) => position);
  // A log with no plan is from a release that took every Nth case.
  const usesDurations = !earlier || earlier.plan !== undefined;
  const shards = splitCases(all.map((trial) => usesDurations ? durationOf?.(trial) : undefined), shard.count);
  return [...all.keys()].filter((position) => shards[position] === shard.index);
}
