import { Comparable, compareRuns, hasPrompts } from "../../eval/comparison.ts";
import type { Dataset } from "../../eval/dataset/dataset.ts";
import { isPositional, promptOf } from "../../eval/identity.ts";
import { buildReport } from "../../eval/report.ts";
import { readLog } from "../../eval/result_log.ts";
import { sideBySide } from "../../eval/side_by_side.ts";
import { parseStored } from "../../eval/stored.ts";
import { InputError } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { sum } from "../../support/numbers.ts";
import { EXIT } from "../exit_codes.ts";
import { printError, warn } from "../output.ts";
import { deliverComparison, type Destination } from "./output.ts";

const MAX_REPORT_BYTES = 500 * 2 ** 20;

function readComparable(file: string): Comparable {
  const runs = readLog(file);
  const report = runs
    ? sideBySide(runs.map(buildReport))
    : parseStored(Comparable, readText(file, MAX_REPORT_BYTES), file);
  if (!report) throw new InputError(`${file} is neither a result log nor a JSON report of agent eval.`);
  if (report.cases.length < sum(Object.values(report.summary))) {
    throw new InputError(
      `${file} was written with --failures, so it could hide a regression. Compare its log.`,
    );
  }
  if (!hasPrompts(report) && report.cases.some(({ name }) => isPositional(name))) {
    warn(
      `${file} holds no prompts, so cases with no name are paired by their position. Compare its log instead.`,
    );
  }
  return report;
}

function isAmong(datasets: Dataset[], { dataset, name, prompt }: Comparable["cases"][number]): boolean {
  return datasets.some((own) =>
    own.name === dataset &&
    own.cases.some((item) => isPositional(name) && prompt ? promptOf(item) === prompt : item.name === name)
  );
}

/** A case that did worse than in the first run is a finding. With `only`, other cases are left out. */
export function compareSaved(files: string[], to: Destination, only?: Dataset[]): number {
  if (files.length < 2) throw new InputError("--compare needs two saved runs or more, the older one first.");
  const runs = files.map((file) => ({ label: file, report: readComparable(file) }));
  const comparison = compareRuns(runs, only && ((item) => isAmong(only, item)));
  deliverComparison(comparison, to);
  // Nothing was affected, or only new cases were, which cannot have done worse.
  const isNarrowed = only ?? runs.at(-1)!.report.since;
  const areAllNew = comparison.cases.every(({ results }) => !results[0]);
  const isMissing = only?.some(({ cases }) => cases.length > 0) && comparison.cases.length === 0;
  if (isNarrowed && areAllNew && !isMissing) return EXIT.ok;
  if (comparison.runs.some(({ change }) => change)) {
    return comparison.runs.some(({ change }) => change?.worse) ? EXIT.findings : EXIT.ok;
  }
  printError("These runs share no case that passed or failed.");
  return EXIT.usage;
}
