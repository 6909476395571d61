import { compareRuns } from "../../eval/comparison.ts";
import { dryRun } from "../../eval/dry_run.ts";
import { settingsOf } from "../../eval/evaluate.ts";
import { buildReport } from "../../eval/report.ts";
import type { Run } from "../../eval/result.ts";
import { requireLog } from "../../eval/result_log.ts";
import { mergeRuns } from "../../eval/saved_runs.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { startTraces } from "../observe_setup.ts";
import { warn } from "../output.ts";
import { NO_MODEL } from "../reports/eval/wording.ts";
import { loadSettings } from "../settings.ts";
import { permissionsOf, toolEnvironment } from "../tool_setup.ts";
import { compareSaved } from "./compare.ts";
import { exitCodeOf } from "./exit_code.ts";
import type { EvalFlags } from "./flags.ts";
import { chooseLog } from "./log.ts";
import { checkOutputs, deliverComparison, deliverDryRun, deliverReport } from "./output.ts";
import { evaluateWithProgress } from "./progress.ts";
import { commandOf } from "./rerun.ts";
import { checkRecordFolder, chooseRegrader, chooseSolvers } from "./solvers.ts";
import { datasetsToRegrade, readDatasets, withCatalogues } from "./suites.ts";

export async function evalCommand(flags: EvalFlags): Promise<number> {
  checkOutputs(flags);
  if (flags.compare) return compareSaved(flags.compare, flags);
  if (flags.dryRun) return await tryDatasets(flags);
  const runs = flags.merge
    ? [mergeRuns(flags.merge.map((file) => ({ ...requireLog(file), file })))]
    : await runAll(flags);
  if (!runs) return EXIT.interrupted;
  const reports = runs.map(buildReport);
  if (reports.length === 1) deliverReport(reports[0]!, runs[0]!, flags);
  else deliverComparison(compareRuns(reports.map((report) => ({ label: report.model!, report }))), flags);
  return Math.max(...reports.map((report) => exitCodeOf(report, flags)));
}

/** A case that tests nothing is a finding. */
async function tryDatasets(flags: EvalFlags): Promise<number> {
  const { repeat, baseline, selectionOnly, shard } = flags;
  const settings = loadSettings({ ...flags, model: undefined });
  const datasets = withCatalogues(await readDatasets(settings, flags), settings);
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
  deliverDryRun(tried, flags);
  return tried.cases.some(({ vacuous }) => vacuous) ? EXIT.findings : EXIT.ok;
}

/** One run for each model; undefined if interrupted. */
async function runAll(flags: EvalFlags): Promise<Run[] | undefined> {
  const { judgeModel, repeat, baseline, selectionOnly, shard, concurrency, price, keep, regrade } = flags;
  const settings = loadSettings({ ...flags, model: flags.model?.[0] });
  const saved = regrade === undefined ? undefined : requireLog(regrade);
  const loaded = await (saved ? datasetsToRegrade(saved, settings, flags) : readDatasets(settings, flags));
  if (flags.record !== undefined) {
    checkRecordFolder(
      flags.record,
      loaded.flatMap(({ registry }) => registry.skills),
    );
  }
  const traces = startTraces(settings);
  const { solvers, judge, embedder } = await (
    saved ? chooseRegrader(settings, saved, regrade!) : chooseSolvers(settings, flags, traces.listen)
  );
  const datasets = withCatalogues(loaded, settings, embedder);
  // The text report says so itself.
  if (!solvers[0]!.observes.has("answer") && (flags.format ?? "text") !== "text" && !flags.output) {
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
    env: toolEnvironment(settings, flags),
    withheld: flags.output,
  };
  const runs: Run[] = [];
  let maxCost = flags.maxCost ?? Infinity;
  try {
    for (const solver of solvers) {
      const command = commandOf(flags, flags.model && (solver.settings?.model ?? undefined));
      const options = { ...shared, solver, maxCost, command };
      const log = chooseLog(settings, settingsOf(options), flags);
      const run = await evaluateWithProgress({ ...options, ...log, isLogOptional: flags.log === undefined });
      if (signal.aborted) return undefined;
      runs.push(run);
      maxCost -= run.dollarsSpent;
    }
    return runs;
  } finally {
    await traces.close();
  }
}
