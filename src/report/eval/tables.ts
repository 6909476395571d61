/** The tables that the text, Markdown and HTML reports share. Their cells are plain text. */
import { caseKey, type Status } from "../../eval/log/result.ts";
import type { Comparison, Figures, Outcome } from "../../eval/summary/comparison.ts";
import type { CaseReport, Report } from "../../eval/summary/report.ts";
import { counted, dollars, number } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { percent, range } from "../numbers.ts";
import { changeOf, refName, runtimeOf, tally } from "./run_wording.ts";
import {
  causeOf,
  endOf,
  MARKS,
  PARTLY,
  routerNote,
  type Section,
  staleCases,
  STANDINGS,
  standingWord,
  titleOf,
} from "./sections.ts";

export interface Table<Cell = string> {
  title: string;
  head: string[];
  rows: Cell[][];
  /** The status of each cell that shows a result, by which a page colours it. */
  statuses?: (Status | undefined)[][];
}

/** Without `showAll`, it has only the skills that were missed or wrongly chosen. */
export function skillTable({ skills }: Report, showAll = false): Table {
  const shown = skills.filter(({ missed, wrong }) => showAll || missed + wrong > 0);
  const rows = shown.map(({ skill, precision, recall, right, missed, wrong }) => {
    return [skill, percent(precision), percent(recall), number(right), number(missed), number(wrong)];
  });
  const head = ["Skill", "Precision", "Recall", "Right", "Missed", "Wrong"];
  return { title: "Selection by skill", head, rows };
}

export function staleTable(report: Report): Table {
  const head = ["Dataset", "Case", "Why", "Offline router, not the model"];
  const rowOf = (item: CaseReport) => [item.dataset, titleOf(item), item.stale!.why, routerNote(item)];
  const rows = staleCases(report).map(rowOf);
  return { title: `${counted(rows.length, "case")} to record again`, head, rows };
}

/** In a run against a ref: the cases that fail, are undecided or were fixed. Stale and skipped ones are listed elsewhere. */
export function changeTable({ against, cases }: Report): Table {
  const shown = STANDINGS.flatMap((word) =>
    cases.filter((item) => standingWord(item) === word && !item.stale && item.status !== "skipped")
  );
  const rows = shown.map((item) => [standingWord(item)!, item.dataset, titleOf(item), causeOf(item)]);
  const statuses = shown.map(({ status }) => [status]);
  return {
    title: `Against ${against && refName(against)}`,
    head: ["Change", "Dataset", "Case", "Why"],
    rows,
    statuses,
  };
}

export function liftTable({ baseline_by_skill = [] }: Report): Table {
  const rows = baseline_by_skill.map((lift) => {
    return [lift.skill, number(lift.cases), percent(lift.after), percent(lift.before), changeOf(lift)];
  });
  return { title: "Lift by skill", head: ["Skill", "Cases", "With skills", "Without", "Lift"], rows };
}

const FIGURES = ["Pass rate", "95% interval", "Cost", "Tokens", "Median time"];

/** The cost and the tokens are the agent's, without the judge's. */
function figuresOf({ pass_rate, interval, usage, median_duration_ms }: Figures & Pick<Report, "pass_rate">) {
  const tokens = usage && usage.input_tokens + usage.output_tokens;
  return [
    percent(pass_rate),
    interval ? range(interval) : "–",
    usage?.cost === undefined ? "–" : dollars(usage.cost),
    tokens ? number(tokens) : "–",
    typeof median_duration_ms === "number" ? `${(median_duration_ms / 1000).toFixed(1)} s` : "–",
  ];
}

export function outcomeOf(outcome: Outcome | null): string {
  if (!outcome) return "absent";
  const { status, pass_rate, partly_checked } = outcome;
  if (partly_checked) return `${MARKS.skipped} ${PARTLY}`;
  const isMixed = pass_rate !== null && pass_rate > 0 && pass_rate < 1;
  return `${MARKS[status]} ${status}${isMixed ? ` (${percent(pass_rate)})` : ""}`;
}

type ComparedCase = Omit<Comparison["cases"][number], "differs">;

export function outcomeTable(title: string, runs: { label: string }[], cases: ComparedCase[]): Table {
  return {
    title,
    head: ["Dataset", "Case", ...runs.map(({ label }) => label)],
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
  const rows = reports.map((report) => {
    return [runtimeOf(report), report.model ?? "none", ...figuresOf(report), tally(report.summary)];
  });
  return [
    outcomeTable("Cases by runtime", reports.map(({ runtime }) => ({ label: runtime })), cases),
    { title: "Runtimes", head: ["Runtime", "Model", ...FIGURES, "Cases"], rows },
  ];
}

export function comparedRuns({ runs }: Comparison): Table {
  const head = ["Run", "Model", "Selection", ...FIGURES, "Cases", "Change in pass rate"];
  const rows = runs.map((run) => {
    const { label, model, select, summary, change } = run;
    const lift = change ? `${changeOf(change)}, on the ${counted(change.cases, "case")} graded in both` : "";
    return [label, model ?? "none", select, ...figuresOf(run), tally(summary), lift];
  });
  return { title: "Runs", head, rows };
}

/** Without `showAll`, it has only the cases whose results differ. */
export function comparedCases({ runs, cases, left_out }: Comparison, showAll = false): Table {
  const differing = cases.filter(({ differs }) => differs);
  const more = left_out > 0 ? `; --since left out ${number(left_out)} more` : "";
  const title = `${differing.length} of ${counted(cases.length, "case")} differ${more}`;
  return outcomeTable(title, runs, showAll ? cases : differing);
}

/** The end of each run's answer, for the cases in which both the results and the answers differ. */
export function changedAnswers({ runs, cases }: Comparison): Table {
  const answersIn = ({ results }: ComparedCase) => new Set(results.flatMap((one) => one ? [one.answer] : []));
  const cellOf = (result: Outcome | null): string =>
    `${outcomeOf(result)}: ${result?.answer ? endOf(result.answer) : "no answer"}`;
  const nameOf = ({ name, prompt }: ComparedCase) => prompt ? `${name}: ${oneLine(prompt, 100)}` : name;
  const rows = cases.filter((item) => item.differs && answersIn(item).size > 1)
    .map((item) => [nameOf(item), ...item.results.map(cellOf)]);
  return { title: "Answers that changed", head: ["Case", ...runs.map(({ label }) => label)], rows };
}
