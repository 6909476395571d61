import { join, resolve } from "node:path";
import { Comparable, compareRuns } from "../../eval/comparison.ts";
import { Recording } from "../../eval/recording/store.ts";
import { buildReport, type Report } from "../../eval/report.ts";
import type { Run } from "../../eval/result.ts";
import { mergeRuns, readLog } from "../../eval/result_log.ts";
import { parseStored } from "../../eval/stored.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { InputError } from "../../support/errors.ts";
import { isInside, readText, statOrNothing } from "../../support/files.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { startTraces } from "../observe_setup.ts";
import { oneLine, printError, remark, warn } from "../output.ts";
import { NO_MODEL, percent, plural } from "../reports/eval/wording.ts";
import { loadSettings } from "../settings.ts";
import type { EvalFlags } from "../usage/eval.ts";
import { loadDatasets, type LoadedDataset } from "./eval_datasets.ts";
import { setUpHarnesses } from "./eval_harness.ts";
import { requireLog } from "./eval_log.ts";
import { checkOutputs, deliverComparison, deliverReport } from "./eval_output.ts";
import { runOnModel } from "./eval_run.ts";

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
  return Math.max(...reports.map((report) => exitCodeOf(report, flags)));
}

function openRecording({ record, replay }: EvalFlags, datasets: LoadedDataset[]): Recording | undefined {
  if (replay !== undefined) return new Recording(replay, "replay");
  if (record === undefined) return undefined;
  if (statOrNothing(record)?.isFile) throw new InputError(`--record ${record} is a file. Name a folder.`);
  // There it would be among the skill's files, which the model is shown, and so make itself stale.
  const holder = [...new Set(datasets.map(({ registry }) => registry))].flatMap(({ skills }) => skills)
    .find(({ folder }) =>
      isInside(folder, resolve(record)) && !isInside(join(folder, "evals"), resolve(record))
    );
  if (holder) {
    throw new InputError(`--record ${record} is inside the skill ${holder.name}. Use its evals folder.`);
  }
  return new Recording(record, "record");
}

/** One run for each model; undefined if interrupted. */
async function runAll(flags: EvalFlags): Promise<Run[] | undefined> {
  const settings = loadSettings({ ...flags, model: flags.model?.[0] });
  const datasets = await loadDatasets(settings, flags);
  const recording = openRecording(flags, datasets);
  const { harnesses, embedder } = await setUpHarnesses(settings, flags, recording);
  // The text report says so itself.
  if (harnesses[0]!.settings.model === null && (flags.format ?? "text") !== "text" && !flags.output) {
    warn(NO_MODEL);
  }
  const options = { embedder, cacheFolder: join(settings.agentHome, "cache") };
  const suites = [...Map.groupBy(datasets, ({ registry }) => registry)].flatMap(([registry, group]) => {
    const catalogue = catalogueOf(registry, options);
    return group.map(({ dataset }) => ({ dataset, catalogue }));
  });

  using interrupt = watchInterrupt();
  const budget = flags.maxCost === undefined ? undefined : { dollars: flags.maxCost };
  const runs: Run[] = [];
  const job = { suites, settings, flags, recording, budget, signal: interrupt.signal };
  const traces = startTraces(settings);
  try {
    for (const harness of harnesses) {
      runs.push(await runOnModel({ ...harness, observe: traces.listen }, job));
      if (interrupt.signal.aborted) return undefined;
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
function compareSaved(files: string[], flags: EvalFlags): number {
  if (files.length < 2) throw new InputError("--compare needs two saved runs or more, the older one first.");
  const comparison = compareRuns(files.map((file) => ({ label: file, report: readComparable(file) })));
  deliverComparison(comparison, flags);
  if (comparison.runs.some(({ change }) => change)) {
    return comparison.runs.some(({ change }) => change?.worse) ? EXIT.findings : EXIT.ok;
  }
  printError("These runs share no case that passed or failed.");
  return EXIT.usage;
}

function exitCodeOf(
  { cases, summary, pass_rate, not_run, model }: Report,
  { minPassRate }: EvalFlags,
): number {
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
