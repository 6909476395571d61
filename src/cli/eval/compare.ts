import { Comparable, compareRuns, decideComparison, hasPrompts, pairCases } from "../../eval/comparison.ts";
import type { Dataset } from "../../eval/dataset/dataset.ts";
import { isPositional, promptOf } from "../../eval/identity.ts";
import { withCurrentStatus } from "../../eval/older_logs.ts";
import { buildReport } from "../../eval/report.ts";
import { caseKey } from "../../eval/result.ts";
import { readLog, requireAllRuntimes } from "../../eval/result_log.ts";
import { sideBySide } from "../../eval/side_by_side.ts";
import { parseStored } from "../../eval/stored.ts";
import { InputError } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { sum } from "../../support/numbers.ts";
import { warn } from "../output.ts";
import { announce } from "./exit_code.ts";
import type { EvalFlags } from "./flags.ts";
import { deliverComparison } from "./output.ts";

const MAX_REPORT_BYTES = 500 * 2 ** 20;

function readComparable(file: string): Comparable {
  const runs = readLog(file);
  const report = runs
    ? sideBySide(requireAllRuntimes(runs, file).map(buildReport))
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
  return { ...report, cases: report.cases.map((item) => withCurrentStatus(item)) };
}

/** An unnamed case goes by its prompt, where the report has it. */
function keyOf(
  { dataset, name, prompt }: Pick<Comparable["cases"][number], "dataset" | "name" | "prompt">,
): string {
  return caseKey({ dataset, name: isPositional(name) && prompt ? prompt : name });
}

/** With `--since`, the last run must hold each case that the changes affect. */
function wantedBy(datasets: Dataset[], file: string, { cases }: Comparable): Set<string> {
  const wanted = datasets.flatMap(({ name: dataset, cases }) =>
    cases.map((item) => ({ dataset, name: item.name, prompt: promptOf(item) }))
  );
  const held = new Set(cases.map(keyOf));
  const missing = wanted.find((item) => !held.has(keyOf(item)) && !held.has(caseKey(item)));
  if (missing) throw new InputError(`${file} lacks the case ${missing.name}, which the changes affect.`);
  return new Set(wanted.flatMap((item) => [keyOf(item), caseKey(item)]));
}

/** A case that did worse than in the first run is a finding. With `only`, other cases are left out. */
export async function compareSaved(files: string[], flags: EvalFlags, only?: Dataset[]): Promise<number> {
  if (files.length < 2) throw new InputError("--compare needs two saved runs or more, the older one first.");
  const runs = files.map((file) => ({ label: file, report: readComparable(file) }));
  const last = runs.at(-1)!;
  const wanted = only && wantedBy(only, last.label, last.report);
  const pairing = pairCases(runs, wanted && ((item) => wanted.has(keyOf(item))));
  await deliverComparison(compareRuns(pairing), flags);
  const { failOnSkip, allowStale } = flags;
  // A change may affect nothing, or only cases that are new.
  const mayBeEmpty = Boolean(only ?? last.report.since);
  return Math.max(
    ...decideComparison(pairing, { failOnSkip, allowStale, mayBeEmpty })
      .map((decision, index) => announce(decision, ` in ${files[index]}`)),
  );
}
