/** The tables that the text, Markdown and HTML reports share, as plain text. */
import { caseKey, type Status } from "../../eval/log/result.ts";
import type { Comparison, Outcome } from "../../eval/summary/comparison.ts";
import type { Report } from "../../eval/summary/report.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { number, percent, plural } from "../numbers.ts";
import { endOf, outcomeOf, routerNote, titleOf } from "./case_wording.ts";
import { changeOf, runtimeOf, tally } from "./run_wording.ts";
import { type Section, staleCases } from "./sections.ts";

export interface Table {
  title: string;
  head: string[];
  rows: string[][];
  /** The status of each cell that shows a result, by which a page colours it. */
  statuses?: (Status | undefined)[][];
}

/** Without `showAll`, it has only the skills that were missed or wrongly chosen. */
export function skillTable({ skills }: Report, showAll = false): Table {
  return {
    title: "Selection by skill",
    head: ["Skill", "Precision", "Recall", "Right", "Missed", "Wrong"],
    rows: skills.filter(({ missed, wrong }) => showAll || missed + wrong > 0).map((score) => [
      score.skill,
      ...[score.precision, score.recall].map((rate) => percent(rate)),
      ...[score.right, score.missed, score.wrong].map(number),
    ]),
  };
}

export function staleTable(report: Report): Table {
  const cases = staleCases(report);
  return {
    title: `${plural(cases.length, "case")} to record again`,
    head: ["Dataset", "Case", "Why", "Offline router, not the model"],
    rows: cases.map((item) => [item.dataset, titleOf(item), item.stale!.why, routerNote(item)]),
  };
}

/** A row for each case, and a column for each of the labelled runs. */
export function outcomeTable(
  title: string,
  labels: string[],
  cases: Omit<Comparison["cases"][number], "differs">[],
): Table {
  return {
    title,
    head: ["Dataset", "Case", ...labels],
    rows: cases.map((item) => [item.dataset, titleOf(item), ...item.results.map(outcomeOf)]),
    statuses: cases.map(({ results }) => [undefined, undefined, ...results.map((result) => result?.status)]),
  };
}

/** For a run on several runtimes: each case that any section lists, and then the totals. */
export function runtimeTables(sections: Section[]): Table[] {
  const reports = sections.map(({ report }) => report);
  const lookups = reports.map(({ cases }) => new Map(cases.map((item) => [caseKey(item), item])));
  const listed = new Set(sections.flatMap(({ cases }) => cases.map(caseKey)));
  const cases = [...new Map(lookups.flatMap((lookup) => [...lookup]))].filter(([key]) => listed.has(key))
    .map(([key, item]) => ({ ...item, results: lookups.map((lookup) => lookup.get(key) ?? null) }));
  const totals = reports.map((report) => {
    return [runtimeOf(report), report.model ?? "none", percent(report.pass_rate), tally(report.summary)];
  });
  return [
    outcomeTable("Cases by runtime", reports.map(({ runtime }) => runtime), cases),
    { title: "Runtimes", head: ["Runtime", "Model", "Pass rate", "Cases"], rows: totals },
  ];
}

export function labelsOf({ runs }: Comparison): string[] {
  return runs.map(({ label }) => label);
}

export function comparedRuns({ runs }: Comparison): Table {
  return {
    title: "Runs",
    head: ["Run", "Model", "Selection", "Pass rate", "Cases", "Change in pass rate"],
    rows: runs.map(({ label, model, select, pass_rate, summary, change }) => [
      label,
      model ?? "none",
      select,
      percent(pass_rate),
      tally(summary),
      change ? `${changeOf(change)}, on the ${plural(change.cases, "case")} graded in both` : "",
    ]),
  };
}

/** Without `showAll`, it has only the cases whose results differ. */
export function comparedCases(comparison: Comparison, showAll = false): Table {
  const { cases, left_out } = comparison;
  const differing = cases.filter(({ differs }) => differs);
  const title = `${differing.length} of ${plural(cases.length, "case")} differ` +
    (left_out > 0 ? `; --since left out ${number(left_out)} more` : "");
  return outcomeTable(title, labelsOf(comparison), showAll ? cases : differing);
}

/** The end of each run's answer, for the cases in which both the results and the answers differ. */
export function changedAnswers(comparison: Comparison): Table {
  const changed = comparison.cases.filter(({ differs, results }) =>
    differs && new Set(results.flatMap((result) => result ? [result.answer] : [])).size > 1
  );
  const cellOf = (result: Outcome | null): string =>
    `${outcomeOf(result)}: ${result?.answer ? endOf(result.answer) : "no answer"}`;
  return {
    title: "Answers that changed",
    head: ["Case", ...labelsOf(comparison)],
    rows: changed.map(({ name, prompt, results }) => [
      prompt ? `${name}: ${oneLine(prompt, 100)}` : name,
      ...results.map(cellOf),
    ]),
  };
}
