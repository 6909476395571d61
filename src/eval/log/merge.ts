/** Joins the shards of a run, or runs of different datasets, into one run for each runtime. */
import { InputError } from "../../support/errors.ts";
import { trialsByCase } from "../summary/report.ts";
import { caseKey, type HeldResult, overallStatus, type Run, type RunHeader } from "./result.ts";
import { requireAllRuntimes, requireLog } from "./result_log.ts";

type SavedRun = Run & { file: string };

export function mergeLogs(files: string[]): Run[] {
  const runs = files.flatMap((file) =>
    requireAllRuntimes(requireLog(file), file).map((run) => ({ ...run, file }))
  );
  return [...Map.groupBy(runs, ({ header }) => header.runtime).values()].map(mergeRuns);
}

function distinct<T>(items: T[], key: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

/** Shards that were cut from different lists of cases can leave out a case between them. */
function requireAllShards(runs: SavedRun[]): void {
  const shards = runs.filter(({ header }) => header.shard);
  const sets = Map.groupBy(shards, ({ header }) => `${header.plan} ${header.shard!.count}`);
  for (const set of sets.values()) {
    const [{ file, header: { shard, runtime } }] = set as [SavedRun];
    const byIndex = new Map(set.map((run) => [run.header.shard!.index, run]));
    const index = Array.from({ length: shard!.count }, (_, at) => at + 1).find((index) =>
      !byIndex.has(index)
    );
    // An older log has no hash of its cases, but a case in two shards shows the same.
    const cases = [...byIndex.values()].flatMap(({ header }) => header.cases);
    const overlaps = distinct(cases, caseKey).length < cases.length;
    if (index === undefined && !overlaps) continue;
    const stranger = overlaps ? set.at(-1) : shards.find(({ header }) => header.shard!.index === index);
    throw new InputError(
      stranger
        ? `${file} and ${stranger.file} are shards of different datasets or skills. Run all shards on the same files.`
        : `The log of shard ${index}/${shard!.count} is missing${
          runtime ? ` for ${runtime}` : ""
        }. Merge the logs of all shards.`,
    );
  }
}

/** Of a case that several logs hold, the worst results count, whatever the order of the files. */
function worstTrials(runs: Run[]): HeldResult[] {
  const attempts = runs.flatMap((run) =>
    trialsByCase(run).map((trials, at) => ({ key: caseKey(run.header.cases[at]!), trials }))
  );
  const rank = (trials: HeldResult[]): number =>
    ["fail", "error", "skipped", "pass"].indexOf(overallStatus(trials.filter(({ baseline }) => !baseline)));
  return [...Map.groupBy(attempts, ({ key }) => key).values()].flatMap((same) =>
    same.map(({ trials }) => trials).sort((a, b) => rank(a) - rank(b) || a.length - b.length)[0]!
  );
}

function mergeRuns(runs: SavedRun[]): Run {
  const [first] = runs as [SavedRun];
  const stranger = runs.find(({ header }) => header.settings !== first.header.settings);
  if (stranger) {
    throw new InputError(
      `${first.file} and ${stranger.file} ran with different models or settings. Compare them instead.`,
    );
  }
  requireAllShards(runs);
  const headers = runs.map(({ header }) => header);
  const cases = distinct(headers.flatMap((header) => header.cases), caseKey);
  const narrowed = headers.flatMap((header) => header.since ?? []);
  const ran = new Set(cases.map(caseKey));
  const header: RunHeader = {
    ...first.header,
    since: narrowed[0] && {
      ...narrowed[0],
      affected: distinct(narrowed.flatMap(({ affected }) => affected), caseKey),
      left_out: distinct(narrowed.flatMap(({ left_out }) => left_out), caseKey).filter((item) =>
        !ran.has(caseKey(item))
      ),
    },
    shard: null,
    cases: headers.some(({ shard }) => shard) ? cases.sort((a, b) => a.position - b.position) : cases,
    skills: distinct(headers.flatMap((header) => header.skills), (skill) => skill.name),
    files: Object.assign({}, ...headers.map((header) => header.files)),
    everything: Object.assign({}, ...headers.map((header) => header.everything)),
  };
  return { header, trials: worstTrials(runs) };
}
