import { join } from "node:path";
import { Comparable, compareRuns } from "../../eval/comparison.ts";
import { loadDatasets } from "../../eval/dataset/load.ts";
import { settingsOf } from "../../eval/evaluate.ts";
import { buildReport, type Report } from "../../eval/report.ts";
import type { Run } from "../../eval/result.ts";
import { mergeRuns, readLog, requireLog } from "../../eval/result_log.ts";
import { parseStored } from "../../eval/stored.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { InputError } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { startTraces } from "../observe_setup.ts";
import { oneLine, printError, remark, warn } from "../output.ts";
import { NO_MODEL, percent, plural } from "../reports/eval/wording.ts";
import { loadSettings } from "../settings.ts";
import { findDatasets } from "./datasets.ts";
import type { EvalFlags } from "./flags.ts";
import { chooseLog } from "./log.ts";
import { checkOutputs, deliverComparison, deliverReport, type Destination } from "./output.ts";
import { evaluateWithProgress } from "./progress.ts";
import { checkRecordFolder, chooseSolvers } from "./solvers.ts";

const MAX_REPORT_BYTES = 500 * 2 ** 20;

export async function evalCommand(flags: EvalFlags): Promise<number> {
  checkOutputs(flags);
  if (flags.compare) return compareSaved(flags.compare, flags);
  const runs = flags.merge
    ? [mergeRuns(flags.merge.map((file) => ({ ...requireLog(file), file })))]
    : await runAll(flags);
  if (!runs) return EXIT.interrupted;
  const reports = runs.map(buildReport);
  if (reports.length === 1) deliverReport(reports[0]!, runs[0]!, flags);
  else deliverComparison(compareRuns(reports.map((report) => ({ label: report.model!, report }))), flags);
  return Math.max(...reports.map((report) => exitCodeOf(report, flags.minPassRate)));
}

/** One run for each model; undefined if interrupted. */
async function runAll(flags: EvalFlags): Promise<Run[] | undefined> {
  const { filter, judgeModel, repeat, baseline, shard, concurrency, price } = flags;
  const settings = loadSettings({ ...flags, model: flags.model?.[0] });
  const { env, agentHome } = settings;
  const { sources, skill } = await findDatasets(settings, flags);
  const loaded = loadDatasets(sources, { skill, filter, onNotice: warn });
  const registries = [...new Set(loaded.map(({ registry }) => registry))];
  if (flags.record !== undefined) checkRecordFolder(flags.record, registries.flatMap(({ skills }) => skills));
  const traces = startTraces(settings);
  const { solvers, judge, embedder } = await chooseSolvers(settings, flags, traces.listen);
  const routing = { embedder, cacheFolder: join(agentHome, "cache") };
  const catalogues = new Map(registries.map((registry) => [registry, catalogueOf(registry, routing)]));
  const datasets = loaded.map((suite) => ({ ...suite, catalogue: catalogues.get(suite.registry)! }));
  // The text report says so itself.
  if (!solvers[0]!.observes.has("answer") && (flags.format ?? "text") !== "text" && !flags.output) {
    warn(NO_MODEL);
  }

  using interrupt = watchInterrupt();
  const { signal } = interrupt;
  const shared = { datasets, judge, judgeModel, repeat, baseline, shard, concurrency, price, env, signal };
  const runs: Run[] = [];
  let maxCost = flags.maxCost ?? Infinity;
  try {
    for (const solver of solvers) {
      const options = { ...shared, solver, maxCost };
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

function readComparable(file: string): Comparable {
  const run = readLog(file);
  const report = run ? buildReport(run) : parseStored(Comparable, readText(file, MAX_REPORT_BYTES), file);
  if (report) return report;
  throw new InputError(`${file} is neither a result log nor a JSON report of agent eval.`);
}

/** A case that did worse than in the first run is a finding. */
function compareSaved(files: string[], to: Destination): number {
  if (files.length < 2) throw new InputError("--compare needs two saved runs or more, the older one first.");
  const comparison = compareRuns(files.map((file) => ({ label: file, report: readComparable(file) })));
  deliverComparison(comparison, to);
  if (comparison.runs.some(({ change }) => change)) {
    return comparison.runs.some(({ change }) => change?.worse) ? EXIT.findings : EXIT.ok;
  }
  printError("These runs share no case that passed or failed.");
  return EXIT.usage;
}

function exitCodeOf({ cases, summary, pass_rate, not_run, model }: Report, minPassRate?: number): number {
  const error = cases.find(({ status }) => status === "error");
  if (error) {
    const count = plural(summary.errored, "case");
    printError(oneLine(`${count} could not be graded. ${error.name}: ${error.reason}`));
    return EXIT.failure;
  }
  if (not_run > 0) return EXIT.findings;
  if (pass_rate === null) {
    const remedy = cases.length === 0
      ? "This shard has no cases: use no more shards than there are cases."
      : model === null
      ? "These cases need a model: see `agent doctor`."
      : "Give the cases evaluators.";
    printError(`No check ran. ${remedy}`);
    return EXIT.usage;
  }
  if (minPassRate === undefined) return summary.failed > 0 ? EXIT.findings : EXIT.ok;
  // A mean of fractions can fall a hair short of the rate that it equals.
  const isMet = pass_rate >= minPassRate - 1e-9;
  const [rate, minimum] = [percent(pass_rate, 1), percent(minPassRate, 1)];
  remark(`The pass rate of ${rate} ${isMet ? "meets" : "is below"} the minimum of ${minimum}.`);
  return isMet ? EXIT.ok : EXIT.findings;
}
