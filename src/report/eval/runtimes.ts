/** What every format says of a run on several runtimes. */
import type { CaseReport, Report } from "../../eval/report.ts";
import { caseKey, type Run } from "../../eval/result.ts";
import { outcomeOf, percent, runtimeOf, type ShownCase, type Table, tally, titleOf } from "./wording.ts";

/** One runtime's share of a report. `cases` are those to list. */
export interface Part {
  report: Report;
  cases: ShownCase[];
  run: Run;
  /** Records the stale cases, if there are any. */
  recordCommand: string | null;
}

/** For each case that any part lists, its result on each runtime. */
export function caseRows(parts: Part[]): { item: CaseReport; results: (CaseReport | null)[] }[] {
  const lookups = parts.map(({ report }) => new Map(report.cases.map((item) => [caseKey(item), item])));
  const listed = new Set(parts.flatMap(({ cases }) => cases.map(caseKey)));
  return [...new Map(lookups.flatMap((lookup) => [...lookup]))].filter(([key]) => listed.has(key))
    .map(([key, item]) => ({ item, results: lookups.map((lookup) => lookup.get(key) ?? null) }));
}

export function runtimeTables(parts: Part[]): [cases: Table, totals: Table] {
  return [{
    title: "Cases by runtime",
    head: ["Dataset", "Case", ...parts.map(({ report }) => report.runtime)],
    rows: caseRows(parts).map((
      { item, results },
    ) => [item.dataset, titleOf(item), ...results.map(outcomeOf)]),
  }, {
    title: "Runtimes",
    head: ["Runtime", "Model", "Pass rate", "Cases"],
    rows: parts.map(({ report }) => [
      runtimeOf(report),
      report.model ?? "none",
      percent(report.pass_rate),
      tally(report.summary),
    ]),
  }];
}
