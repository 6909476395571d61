/** Reads the logs or JSON reports of earlier runs, and pairs their cases. */
import { InputError } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { sum } from "../../support/numbers.ts";
import { option } from "../../support/options.ts";
import type { Dataset } from "../dataset/dataset.ts";
import { withCurrentStatus } from "../log/older_formats.ts";
import { caseKey } from "../log/result.ts";
import { readLog, requireAllRuntimes } from "../log/result_log.ts";
import {
  Comparable,
  hasPrompts,
  pairCases,
  type Pairing,
  sideBySide,
  withTrials,
} from "../summary/comparison.ts";
import { buildReport } from "../summary/report.ts";
import { isPositional, promptOf } from "../trial/identity.ts";
import { parseStored } from "../trial/stored.ts";

const MAX_REPORT_BYTES = 500 * 2 ** 20;

type CaseName = Pick<Comparable["cases"][number], "dataset" | "name" | "prompt">;

/** With `affected`, other cases are left out, and the last run must hold every case of these datasets. */
export function pairSaved(
  files: string[],
  affected: Dataset[] | undefined,
  warn: (message: string) => void,
): Pairing {
  if (files.length < 2) {
    throw new InputError(`${option("compare")} needs two saved runs or more, the older one first.`);
  }
  const runs = files.map((file) => ({ label: file, report: readComparable(file, warn) }));
  if (!affected) return pairCases(runs);

  const cases = affected.flatMap(({ name: dataset, cases }) =>
    cases.map((item) => ({ dataset, name: item.name, prompt: promptOf(item) }))
  );
  const present = new Set(runs.at(-1)!.report.cases.map(keyOf));
  const missing = cases.find((item) => !present.has(keyOf(item)) && !present.has(caseKey(item)));
  if (missing) {
    throw new InputError(`${files.at(-1)} lacks the case ${missing.name}, which the changes affect.`);
  }
  const wanted = new Set(cases.flatMap((item) => [keyOf(item), caseKey(item)]));
  return pairCases(runs, (item) => wanted.has(keyOf(item)));
}

/** An unnamed case is identified by its prompt, if the report has it. */
function keyOf({ dataset, name, prompt }: CaseName): string {
  return caseKey({ dataset, name: isPositional(name) && prompt ? prompt : name });
}

function readComparable(file: string, warn: (message: string) => void): Comparable {
  const runs = readLog(file);
  const report = runs
    ? withTrials(sideBySide(requireAllRuntimes(runs, file).map(buildReport)), runs)
    : parseStored(Comparable, readText(file, MAX_REPORT_BYTES), file);
  if (!report) throw new InputError(`${file} is neither a result log nor a JSON report of agent eval.`);
  if (report.cases.length < sum(Object.values(report.summary))) {
    throw new InputError(
      `${file} was written with ${option("failuresOnly")}, so it could hide a regression. Compare its log.`,
    );
  }
  if (!hasPrompts(report) && report.cases.some(({ name }) => isPositional(name))) {
    warn(
      `${file} holds no prompts, so cases with no name are paired by their position. Compare its log instead.`,
    );
  }
  return { ...report, cases: report.cases.map((item) => withCurrentStatus(item)) };
}
