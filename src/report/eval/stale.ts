/** What every format says of the cases that a replay could not grade. */
import type { CaseReport, Report } from "../../eval/report.ts";
import { plural, routerNote, type Table, titleOf } from "./wording.ts";

export function staleCases({ cases }: Pick<Report, "cases">): CaseReport[] {
  return cases.filter(({ stale }) => stale);
}

export function staleTable(report: Report): Table {
  const cases = staleCases(report);
  return {
    title: `${plural(cases.length, "case")} to record again`,
    head: ["Dataset", "Case", "Why", "Offline router, not the model"],
    rows: cases.map((item) => [item.dataset, titleOf(item), item.stale!.why, routerNote(item)]),
  };
}

export const HOW_TO_RECORD = "With a model, this records them, and keeps the rest:";
