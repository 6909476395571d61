/** Finds how long the cases of a sharded run took before, in files that are the same for every shard. */
import { dirname, join } from "node:path";
import { evalsFolderOf, evalsFoldersIn, isRecording } from "../../project/dataset_files.ts";
import { orNothing } from "../../support/errors.ts";
import { sortedEntries } from "../../support/walk.ts";
import type { Suite } from "../dataset/load.ts";
import type { Recording } from "../recording/store.ts";
import { mean } from "../summary/statistics.ts";
import type { RunConfig } from "./config.ts";
import type { ShardOptions } from "./shards.ts";
import { recordingsIn } from "./solvers.ts";

/**
 * Reads durations from the recording that is replayed, or else from those in the `evals` folders, which come with the
 * checkout. Logs differ between machines, and with `record` each shard changes what a later one would read.
 */
export function recordedDurations(
  config: RunConfig,
  suites: Pick<Suite, "dataset">[],
  workingFolder: string,
): ShardOptions["durationOf"] {
  if (!config.shard || config.record !== undefined) return undefined;
  const recordings = findRecordings(config, suites, workingFolder);
  return (trial) => {
    // A stale trial still tells how long its case takes, and one that cannot be read must not stop a live run.
    const records = recordings.flatMap((recording) => orNothing(() => recording.load(trial)) ?? []);
    const durations = records.map((record) => ("trace" in record ? record.trace : record).duration_ms);
    return durations.length > 0 ? mean(durations) : undefined;
  };
}

/** The recording that is replayed, or else those in the `evals` folders. */
export function findRecordings(
  config: RunConfig,
  suites: Pick<Suite, "dataset">[],
  workingFolder: string,
): Recording[] {
  const ofDatasets = suites.flatMap(({ dataset }) => evalsFolderOf(dirname(dataset.file)) ?? []);
  const roots = config.replay === undefined
    ? [...new Set([...evalsFoldersIn(workingFolder), ...ofDatasets])].flatMap(entriesOf)
    : [config.replay];
  return roots.flatMap((root) => recordingsIn(root, config)).filter(({ folder }) => isRecording(folder));
}

function entriesOf(folder: string): string[] {
  return orNothing(() => sortedEntries(folder).map(({ name }) => join(folder, name))) ?? [];
}
