/** The one call behind `agent eval`. */
import { join } from "node:path";
import { modelNameAt } from "../../model/config.ts";
import type { Embedder } from "../../model/model.ts";
import type { Settings } from "../../project/settings.ts";
import { toolEnvironment } from "../../project/tools.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { listed } from "../../support/numbers.ts";
import { option } from "../../support/options.ts";
import type { LoadedSuite, Suite } from "../dataset/load.ts";
import { mergeLogs } from "../log/merge.ts";
import type { Run, Since } from "../log/result.ts";
import { requireLog } from "../log/result_log.ts";
import { NO_GRANTS } from "../solvers/solver.ts";
import {
  compareRuns,
  type Comparison,
  decideComparison,
  pairCases,
  type Pairing,
  withTrials,
} from "../summary/comparison.ts";
import { decide, type Decision } from "../summary/gate.ts";
import { buildReport, type Report } from "../summary/report.ts";
import { againstRef } from "./against.ts";
import { pairSaved } from "./compare_saved.ts";
import { refuseIgnoredOptions, type RunConfig } from "./config.ts";
import { type DryRun, dryRun } from "./dry_run.ts";
import { findRecordings, recordedDurations } from "./durations.ts";
import { settingsOf } from "./evaluate.ts";
import { checkRecordFolder, prepareOutputs } from "./outputs.ts";
import { listVariants, needsJudge, openRegraders, openSolvers, runtimeNameOf } from "./solvers.ts";
import { loadSuites } from "./suites.ts";
import { areSideBySide, evaluateVariants, type ReadyVariant } from "./variants.ts";

export interface EvalResult {
  /** Whether `agent eval` would exit with 0. */
  passed: boolean;
  /** The gate's decision on each report or, with `compare`, on each file. A dry run has none. */
  decisions: Decision[];
  /** There is one for each variant, and none with `compare` or `dryRun`. */
  reports: Report[];
  /** The results behind each report. */
  runs: Run[];
  /** Present with `compare`, or if two variants have the same runtime. */
  comparison?: Comparison;
  /** The cases behind `comparison`, with their trials unless they come from a JSON report. */
  pairing?: Pairing;
  dryRun?: DryRun;
  /** For a dry run, which cases `since` kept. A report holds its own. */
  since?: Since;
}

/**
 * Runs, replays, regrades, merges or compares evals, as the config asks, and throws if its signal aborts.
 * Transcripts are read from the logs when they are needed, and `whileLocked` runs before another run can change them.
 */
export async function runEval(
  config: RunConfig,
  settings: Settings,
  whileLocked?: (result: EvalResult) => unknown,
): Promise<EvalResult> {
  refuseIgnoredOptions(config);
  config = { ...config, since: config.against ?? config.since };
  prepareOutputs(config);
  using locks = new DisposableStack();
  let result: EvalResult;
  if (config.compare) result = await compareSaved(config.compare, config, settings);
  else if (config.dryRun) result = await runDry(config, settings);
  else if (config.merge) result = conclude(mergeLogs(config.merge), config);
  else result = conclude(await runVariants(config, settings, locks), config);
  await whileLocked?.(result);
  return result;
}

async function runVariants(config: RunConfig, settings: Settings, locks: DisposableStack): Promise<Run[]> {
  const { record, replay, regrade, log, resume, filter, skill, shard } = config;
  const runtimes = listVariants(config).map(({ runtime }) => ({ runtime: runtimeNameOf(runtime) }));
  if (!areSideBySide(runtimes) && ((record ?? replay ?? log) !== undefined || typeof resume === "string")) {
    const remedy = `Run each with its own ${option("log")}, then use ${option("compare")}.`;
    throw new InputError(`A recording or a log holds one model for each runtime. ${remedy}`);
  }
  if (!areSideBySide(runtimes) && config.against !== undefined) {
    throw new InputError(`${option("against")} takes one model for each runtime. Run each model by itself.`);
  }
  const saved = regrade === undefined ? undefined : requireLog(regrade);
  const { suites, since, against, changes } = await loadSuites(config, settings, saved);
  const skills = [...new Set(suites.map(({ registry }) => registry))].flatMap(({ skills }) => skills);
  if (record !== undefined) checkRecordFolder(record, skills);
  const isJudged = suites.some(({ dataset, evaluators }) => needsJudge(dataset.cases, evaluators));
  await using solvers = saved
    ? await openRegraders(saved, config, settings)
    : await openSolvers(config, settings, skills, isJudged);
  const whole = [filter, skill, shard, since].every((choice) => choice === undefined) &&
    (saved ?? []).every(({ header }) => header.whole);
  refuseUnusedPrices(config, solvers.variants, suites);
  const routed = solvers.variants.find(({ solver }) => solver.settings?.model === null);
  if (routed && !saved && !config.selectionOnly) adviseRecording(routed, config, suites, settings);
  const catalogued = (suites: LoadedSuite[]): Suite[] => withCatalogues(suites, settings, solvers.embedder);
  const context = against && { config, settings, suites, changes: changes!, withCatalogues: catalogued };
  return await evaluateVariants({
    ...config,
    ...solvers,
    variants: solvers.variants.map((variant) => context ? againstRef(variant, context) : variant),
    datasets: catalogued(suites),
    workingFolder: settings.workingFolder,
    durationOf: recordedDurations(config, suites, settings.workingFolder),
    withheld: config.outputs,
    header: { since, against, whole },
    defaultLog: { folder: join(settings.agentHome, "evals"), key: [settings.workingFolder, config.dataset] },
  }, locks);
}

/** With no model, the checks of answers need a recording: the project's own, or one that a maintainer makes. */
function adviseRecording(
  variant: ReadyVariant,
  config: RunConfig,
  suites: LoadedSuite[],
  settings: Settings,
): void {
  const [found] = findRecordings(config, suites, settings.workingFolder);
  const replay = found && option("replay", displayPath(found.root));
  if (replay) settings.listener.remark(`A recording can take the model's place: pass ${replay}.`);
  else variant.header = config.commandsFor?.({}, null);
}

/** A mistyped name would leave its model with no price, or with that of the others. */
function refuseUnusedPrices(
  { price = [] }: RunConfig,
  variants: ReadyVariant[],
  suites: LoadedSuite[],
): void {
  const checks = suites.flatMap(({ dataset }) => dataset.cases).flatMap(({ checks }) => checks);
  const models = new Set(variants.flatMap((variant) => {
    const { provider, model, judgeModel } = settingsOf(variant);
    const judges = checks.map(({ args }) =>
      typeof args.model === "string" ? modelNameAt(provider, args.model) : null
    );
    return [model, judgeModel, ...judges].flatMap((name) => name ?? []);
  }));
  const unused = [price].flat().find(({ model }) => model !== undefined && !models.has(model));
  if (!unused) return;
  throw new InputError(
    `${option("price")} names ${unused.model}, but this run has ${listed(models) || "no model"}.`,
  );
}

function withCatalogues(suites: LoadedSuite[], { cacheFolder }: Settings, embedder?: Embedder): Suite[] {
  const registries = [...new Set(suites.map(({ registry }) => registry))];
  const catalogues = new Map(registries.map((each) => [each, catalogueOf(each, { embedder, cacheFolder })]));
  return suites.map((suite) => ({ ...suite, catalogue: catalogues.get(suite.registry)! }));
}

function allPassed(decisions: Decision[]): boolean {
  return decisions.every(({ outcome }) => outcome === "passed");
}

/** Each run must pass the gate on its own, even when the runs are compared. */
function conclude(runs: Run[], config: RunConfig): EvalResult {
  const reports = runs.map(buildReport);
  const decisions = reports.map(({ cases, since }) =>
    decide(cases, { ...config, mayBeEmpty: since !== null })
  );
  const result = { passed: allPassed(decisions), decisions, reports, runs };
  if (areSideBySide(reports)) return result;
  const isOneRuntime = reports.every(({ runtime }) => runtime === reports[0]!.runtime);
  const labelled = reports.map((report, at) => ({
    label: isOneRuntime ? report.model! : `${report.runtime}:${report.model}`,
    report: withTrials(report, [runs[at]!]),
  }));
  const pairing = pairCases(labelled);
  return { ...result, pairing, comparison: compareRuns(pairing) };
}

async function compareSaved(files: string[], config: RunConfig, settings: Settings): Promise<EvalResult> {
  const affected = config.since === undefined ? undefined : (await loadSuites(config, settings)).suites;
  const pairing = pairSaved(files, affected?.map(({ dataset }) => dataset), settings.listener.warn);
  const { failOnSkip, allowStale } = config;
  // A change may affect nothing, or only cases that are new.
  const mayBeEmpty = Boolean(affected ?? pairing.runs.at(-1)!.report.since);
  const decisions = decideComparison(pairing, { failOnSkip, allowStale, mayBeEmpty });
  const comparison = compareRuns(pairing);
  return { passed: allPassed(decisions), decisions, reports: [], runs: [], pairing, comparison };
}

async function runDry(config: RunConfig, settings: Settings): Promise<EvalResult> {
  const { suites, since } = await loadSuites(config, settings);
  const grants = { ...NO_GRANTS, ...config.grants };
  const datasets = withCatalogues(suites, settings);
  const durationOf = recordedDurations(config, suites, settings.workingFolder);
  const env = toolEnvironment(settings, grants);
  const tried = await dryRun({ ...config, datasets, durationOf, env }, grants);
  const passed = !tried.cases.some(({ vacuous }) => vacuous);
  return { passed, decisions: [], reports: [], runs: [], dryRun: tried, since };
}
