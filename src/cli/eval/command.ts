import { compareRuns, pairCases } from "../../eval/comparison.ts";
import type { Dataset } from "../../eval/dataset/dataset.ts";
import { dryRun } from "../../eval/dry_run.ts";
import { settingsOf } from "../../eval/evaluate.ts";
import { mergeLogs } from "../../eval/merge.ts";
import { buildReport } from "../../eval/report.ts";
import type { Run } from "../../eval/result.ts";
import { claimLog, requireLog } from "../../eval/result_log.ts";
import { startTraces } from "../../observe/observers.ts";
import { toolEnvironment } from "../../project/tools.ts";
import { NO_MODEL } from "../../report/eval/run_wording.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { warn } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { permissionsOf } from "../setup.ts";
import { compareSaved } from "./compare.ts";
import { exitCodeOf } from "./exit_code.ts";
import { checkFlags, type EvalFlags } from "./flags.ts";
import { chooseLog } from "./log.ts";
import { checkOutputs, deliverComparison, deliverDryRun, deliverReport } from "./output.ts";
import { protectNamedFiles } from "./overwrites.ts";
import { evaluateWithProgress } from "./progress.ts";
import { commandOf, recordingOf } from "./rerun.ts";
import { subjectsOf } from "./runtimes.ts";
import { narrowed } from "./since.ts";
import { checkRecordFolder, chooseRegraders, chooseSolvers } from "./solvers.ts";
import { datasetsToRegrade, needsJudge, readDatasets, withCatalogues } from "./suites.ts";

export async function evalCommand(flags: EvalFlags): Promise<number> {
  checkFlags(flags);
  checkOutputs(flags);
  protectNamedFiles(flags);
  if (flags.compare) return compareSaved(flags.compare, flags, await affectedCases(flags));
  if (flags.dryRun) return await tryDatasets(flags);
  if (flags.merge) return await conclude(mergeLogs(flags.merge), flags);
  // The reports read the logs, so those stay claimed until the end.
  const claims = new Map<string, () => void>();
  try {
    const runs = await runAll(flags, (log) => claims.set(log, claims.get(log) ?? claimLog(log)));
    return runs ? conclude(runs, flags) : EXIT.interrupted;
  } finally {
    for (const release of claims.values()) release();
  }
}

async function conclude(runs: Run[], flags: EvalFlags): Promise<number> {
  const reports = runs.map(buildReport);
  if (areOfOneModelEach(reports)) await deliverReport(reports, runs, flags);
  else {
    const models = reports.map((report) => ({ label: report.model!, report }));
    await deliverComparison(compareRuns(pairCases(models)), flags);
  }
  return Math.max(...reports.map((report) => exitCodeOf(report, flags)));
}

/** Several runtimes share a report and a log. Several models on one runtime are compared. */
function areOfOneModelEach(runs: { runtime?: string }[]): boolean {
  return new Set(runs.map(({ runtime }) => runtime)).size === runs.length;
}

/** What `--since` keeps of saved runs. */
async function affectedCases(flags: EvalFlags): Promise<Dataset[] | undefined> {
  if (flags.since === undefined) return undefined;
  const settings = loadSettings({ ...flags, model: undefined });
  const { suites } = await narrowed(readDatasets(settings, flags), settings, flags, []);
  return suites.map(({ dataset }) => dataset);
}

/** A case that tests nothing is a finding. */
async function tryDatasets(flags: EvalFlags): Promise<number> {
  const { repeat, baseline, selectionOnly, shard } = flags;
  const settings = loadSettings({ ...flags, model: undefined });
  const subjects = flags.since === undefined ? [] : subjectsOf(flags);
  const { suites, since } = await narrowed(readDatasets(settings, flags), settings, flags, subjects);
  const datasets = withCatalogues(suites, settings);
  using interrupt = watchInterrupt();
  const { signal } = interrupt;
  const options = {
    datasets,
    repeat,
    baseline,
    selectionOnly,
    shard,
    env: toolEnvironment(settings, flags),
    signal,
  };
  const tried = await dryRun(options, permissionsOf(flags).grants)
    .catch((error) => signal.aborted ? undefined : Promise.reject(error));
  if (!tried) return EXIT.interrupted;
  await deliverDryRun(tried, since, flags);
  return tried.cases.some(({ vacuous }) => vacuous) ? EXIT.findings : EXIT.ok;
}

/** One run for each runtime or model; undefined if interrupted. */
async function runAll(flags: EvalFlags, claim: (log: string) => void): Promise<Run[] | undefined> {
  const { judgeModel, repeat, baseline, selectionOnly, shard, concurrency, price, keep, regrade } = flags;
  const subjects = subjectsOf(flags);
  const settings = loadSettings({
    ...flags,
    model: subjects.find(({ runtime }) => runtime === OWN_RUNTIME)?.model,
  });
  const saved = regrade === undefined ? undefined : requireLog(regrade);
  const read = saved ? datasetsToRegrade(saved, settings, flags) : readDatasets(settings, flags);
  const { suites: loaded, since } = await narrowed(read, settings, flags, subjects);
  const skills = [...new Set(loaded.map(({ registry }) => registry))].flatMap(({ skills }) => skills);
  if (flags.record !== undefined) checkRecordFolder(flags.record, skills);
  const traces = await startTraces(settings, { passed: flags.env, skills: () => skills });
  const { solvers, judge, embedder } = await (
    saved
      ? chooseRegraders(settings, saved, regrade!)
      : chooseSolvers(subjects, needsJudge(loaded), settings, flags, traces.listen)
  );
  const datasets = withCatalogues(loaded, settings, embedder);
  // The text report says so itself.
  if (
    loaded.some(({ dataset }) => dataset.cases.length > 0) &&
    solvers.some(({ observes }) => !observes.has("answer")) && (flags.format ?? "text") !== "text" &&
    !flags.output
  ) {
    warn(NO_MODEL);
  }

  using interrupt = watchInterrupt();
  const { signal } = interrupt;
  const shared = {
    datasets,
    judge,
    judgeModel,
    repeat,
    baseline,
    selectionOnly,
    shard,
    concurrency,
    price,
    keep,
    signal,
    since,
    env: toolEnvironment(settings, flags),
    withheld: flags.output,
    isWhole: saved?.every(({ header }) => header.whole) !== false &&
      [flags.filter, flags.skill, shard, since].every((choice) => choice === undefined),
  };
  const runs: Run[] = [];
  let maxCost = flags.maxCost ?? Infinity;
  try {
    const all = solvers.map((solver) => settingsOf({ ...shared, solver }));
    const sharedLog = areOfOneModelEach(all) ? chooseLog(settings, all, flags) : undefined;
    for (const [index, solver] of solvers.entries()) {
      const logs = sharedLog ?? chooseLog(settings, [all[index]!], flags);
      claim(logs.log!);
      const run = await evaluateWithProgress({
        ...shared,
        ...logs,
        solver,
        maxCost,
        command: commandOf(flags, subjects[saved ? 0 : index]!),
        recording: recordingOf(flags, subjects[saved ? 0 : index]!),
        isLogOptional: flags.log === undefined,
        joinsLog: sharedLog && index > 0,
        runtimes: sharedLog && all.length > 1 ? all.map(({ runtime = OWN_RUNTIME }) => runtime) : undefined,
      }, sharedLog && index < solvers.length - 1);
      if (signal.aborted) return undefined;
      runs.push(run);
      maxCost -= run.dollarsSpent;
    }
    return runs;
  } finally {
    await traces.close();
  }
}
