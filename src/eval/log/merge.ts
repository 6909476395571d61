/** Joins the shards of a run, or runs of different datasets, into one run for each runtime. */
import { InputError } from "../../support/errors.ts";
import { listed } from "../../support/numbers.ts";
import { option } from "../../support/options.ts";
import { isTolerated } from "../summary/change.ts";
import { standingsOf, trialsByCase } from "../summary/report.ts";
import { caseKey, overallStatus, type Run, type RunHeader } from "./result.ts";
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

/** Shards must come from the same list of cases, split in the same way, or else a case could be in none of them. */
function requireAllShards(runs: SavedRun[]): void {
  const shards = runs.filter(({ header }) => header.shard);
  const sets = Map.groupBy(shards, ({ header }) => `${header.plan} ${header.shard!.count}`);
  for (const set of sets.values()) {
    const [{ file, header: { shard, runtime, plan } }] = set as [SavedRun];
    const byIndex = new Map(set.map(({ header }) => [header.shard!.index, header.cases]));
    const missing = Array.from({ length: shard!.count }, (_, at) => at + 1).find((at) => !byIndex.has(at));
    // An older log has no hash of its cases, but a case that is in two shards also shows that the lists differed.
    const cases = [...byIndex.values()].flat();
    const overlaps = distinct(cases, caseKey).length < cases.length;
    const other = overlaps && !plan
      ? set.at(-1)
      : shards.find(({ header }) => header.shard!.index === missing);
    if (other) {
      const remedy = "Run all shards on the same files.";
      throw new InputError(`${file} and ${other.file} are shards of different datasets or skills. ${remedy}`);
    }
    if (missing !== undefined) {
      const which = `${missing}/${shard!.count} is missing${runtime ? ` for ${runtime}` : ""}`;
      throw new InputError(`The log of shard ${which}. Merge the logs of all shards.`);
    }
    if (overlaps || set.some(({ header }) => cases.length < (header.case_count ?? 0))) {
      throw new InputError(
        `${
          listed(set.map(({ file }) => file))
        } split the cases in different ways, so some may be in no shard. ` +
          `Run all shards again on the same recordings, without ${option("resume")}.`,
      );
    }
  }
}

/** Of a case that several logs hold, the worst results count, whatever the order of the files. */
function worstTrials(runs: Run[]): Pick<Run, "trials" | "rounds"> {
  const attempts = runs.flatMap((run) => {
    const [standings, rounds] = [standingsOf(run), Map.groupBy(run.rounds ?? [], caseKey)];
    return trialsByCase(run).map((trials, at) => {
      const [key, standing] = [caseKey(run.header.cases[at]!), standings[at] ?? {}];
      const status = overallStatus(trials.filter(({ baseline }) => !baseline));
      const kind = status === "fail" && isTolerated(standing) ? "tolerated" : status;
      const rank = ["fail", "error", "skipped", "tolerated", "pass"].indexOf(kind);
      return { key, trials, rounds: rounds.get(key) ?? [], rank };
    });
  });
  const worst = [...Map.groupBy(attempts, ({ key }) => key).values()]
    .map((same) => same.sort((a, b) => a.rank - b.rank || a.trials.length - b.trials.length)[0]!);
  return { trials: worst.flatMap(({ trials }) => trials), rounds: worst.flatMap(({ rounds }) => rounds) };
}

function mergeRuns(runs: SavedRun[]): Run {
  const [first] = runs as [SavedRun];
  const other = runs.find(({ header }) => header.settings !== first.header.settings)?.file;
  if (other) {
    throw new InputError(
      `${first.file} and ${other} ran with different models or settings. Compare them instead.`,
    );
  }
  const { against } = first.header;
  const apart = runs.find(({ header }) => header.against?.commit !== against?.commit)?.file;
  if (apart) {
    throw new InputError(`${first.file} and ${apart} did not run with the same ${option("against")}.`);
  }
  requireAllShards(runs);
  const headers = runs.map(({ header }) => header);
  const cases = distinct(headers.flatMap((header) => header.cases), caseKey);
  const narrowed = headers.flatMap((header) => header.since ?? []);
  const refs = headers.flatMap((header) => header.against ?? []);
  const ran = new Set(cases.map(caseKey));
  const affected = distinct(narrowed.flatMap(({ affected }) => affected), caseKey);
  const leftOut = narrowed.flatMap(({ left_out }) => left_out).filter((item) => !ran.has(caseKey(item)));
  const header: RunHeader = {
    ...first.header,
    since: narrowed[0] && { ...narrowed[0], affected, left_out: distinct(leftOut, caseKey) },
    against: against && {
      ...against,
      uncovered: against.uncovered.filter((skill) =>
        refs.every(({ uncovered }) => uncovered.includes(skill))
      ),
      removed_datasets: distinct(refs.flatMap((one) => one.removed_datasets), String),
      removed_cases: distinct(refs.flatMap((one) => one.removed_cases), caseKey),
      edited_cases: distinct(refs.flatMap((one) => one.edited_cases), caseKey),
    },
    shard: null,
    cases: headers.some(({ shard }) => shard) ? cases.sort((a, b) => a.position - b.position) : cases,
    skills: distinct(headers.flatMap((header) => header.skills), (skill) => skill.name),
    files: Object.assign({}, ...headers.map((header) => header.files)),
    everything: Object.assign({}, ...headers.map((header) => header.everything)),
  };
  return { header, ...worstTrials(runs) };
}
