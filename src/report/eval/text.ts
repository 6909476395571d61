/** An eval, a comparison and a dry run, as text for a terminal. */
import * as wording from "./run_wording.ts";
import type { Since, Status } from "../../eval/log/result.ts";
import type { DryCase, DryRun } from "../../eval/run/dry_run.ts";
import { isTolerated } from "../../eval/summary/change.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { isBlamed, whyUnchecked } from "../../eval/summary/gate.ts";
import { hasFailed, type Report } from "../../eval/summary/report.ts";
import { counted, number } from "../../support/numbers.ts";
import { oneLine, type Style, type Terminal } from "../../support/terminal_text.ts";
import { firstOf } from "../numbers.ts";
import { tableLines } from "../table.ts";
import {
  checkName,
  type ListedCase,
  MARKS,
  PARTLY,
  type Section,
  staleCases,
  standingWord,
} from "./sections.ts";
import * as tables from "./tables.ts";

const COLOURS: Record<Status, keyof Style> = { pass: "green", fail: "red", error: "yellow", skipped: "dim" };
const NAMES_LISTED = 5;
const MOST_PASSES_LISTED = 12;
const REASON_WIDTH = 400;
const PROMPT_WIDTH = 70;

type TextOptions = Terminal & { verbose?: boolean };

const mark = (status: Status, style: Style): string => style[COLOURS[status]](MARKS[status]);

/** With `width`, the columns share it equally, and their text wraps. */
function titledTable({ title, head, rows }: tables.Table, style: Style, width?: number): string[] {
  if (rows.length === 0) return [];
  const cells = [head, ...rows].map((row) =>
    row.map((cell) => oneLine(cell, width ? Infinity : REASON_WIDTH))
  );
  cells[0] = cells[0]!.map(style.dim);
  const widths = width ? head.map(() => Math.max(20, Math.floor(width / head.length)) - 2) : undefined;
  return [style.bold(title), ...tableLines(cells, { widths }).map((line) => `  ${line}`.trimEnd()), ""];
}

function byDataset<T extends { dataset: string }>(cases: T[], style: Style, linesOf: (own: T[]) => string[]) {
  return [...Map.groupBy(cases, ({ dataset }) => dataset)]
    .flatMap(([dataset, own]) => [style.bold(oneLine(dataset)), ...linesOf(own), ""]);
}

function* detailLines(item: ListedCase, { style, verbose }: TextOptions): Generator<string> {
  const { status, stage, cause, answer } = item;
  if (isTolerated(item) && !verbose) return;
  const width = verbose || status === "error" ? Infinity : REASON_WIDTH;
  if (stage) yield style[COLOURS[status]](oneLine(cause, width));
  for (const [label, text] of item.details.filter(([label]) => !verbose || label !== "failed")) {
    const isCut = label === "prompt" || label === "failed";
    yield `${style.dim(`${label}:`.padEnd(7))} ${oneLine(text, isCut ? REASON_WIDTH : Infinity)}`;
  }
  if (!verbose) return;
  for (const check of item.checks) {
    yield `${mark(check.status, style)} ${oneLine(checkName(check))}: ${style.dim(oneLine(check.reason))}`;
  }
  if (answer !== null && !stage) yield style.dim(`answer: ${oneLine(answer, REASON_WIDTH)}`);
}

function caseLines(item: ListedCase, options: TextOptions): string[] {
  const { style } = options;
  const skipped = item.status === "skipped" && `${item.partly_checked ? "" : "skipped: "}${item.cause}`;
  const note = oneLine(
    [standingWord(item), item.repeats, skipped, item.skills_loaded.join(", ")].filter(Boolean).join(" · "),
  );
  const name = oneLine(item.stage ? item.name : item.title);
  const details = detailLines(item, options).map((line) => `      ${line}`);
  return [`  ${mark(item.status, style)} ${name}${note && `  ${style.dim(note)}`}`, ...details];
}

/** Cases that have the same summary are listed together. Undefined for a case that needs lines of its own. */
function summaryOf(item: ListedCase): string | undefined {
  if (item.status === "pass") return "passed";
  if (item.status === "skipped") return item.partly_checked ? PARTLY : "skipped";
  return hasFailed(item) || item.stale?.router?.status === "fail" ? undefined : item.cause;
}

/** A long list of passes would push the failures off the screen, and an outage gives many cases one message. */
function groupedLines(items: ListedCase[], report: Report, options: TextOptions): string[] {
  const { style, verbose } = options;
  const groups = Map.groupBy(items, (item) => (verbose ? undefined : summaryOf(item)) ?? item);
  return [...groups].flatMap(([summary, same]) => {
    const first = same[0]!;
    if (same.length === 1 || (first.status === "pass" && report.cases.length <= MOST_PASSES_LISTED)) {
      return same.flatMap((item) => caseLines(item, options));
    }
    const sign = mark(first.status, style);
    if (!first.stage) return [`  ${sign} ${number(same.length)} ${summary}`];
    const others = firstOf(same.slice(1).map(({ name }) => name), NAMES_LISTED);
    return [...caseLines(first, options), `  ${sign} ${oneLine(others)}  ${style.dim("as above")}`];
  });
}

/** The stale cases are grouped by cause, since one edit makes many of them stale. */
function* staleLines({ report, recordCommand }: Section, style: Style): Generator<string> {
  const cases = staleCases(report);
  if (cases.length === 0 && !recordCommand) return;
  if (cases.length > 0) yield style.bold(tables.staleTable(report).title);
  for (const [why, items] of Map.groupBy(cases, ({ stale }) => stale!.why)) {
    yield `  ${style.yellow(oneLine(why))}`;
    for (const [dataset, same] of Map.groupBy(items, ({ dataset }) => dataset)) {
      yield `    ${oneLine(`${dataset}: ${same.map(({ name }) => name).join(", ")}`)}`;
    }
  }
  if (recordCommand) yield `  ${wording.HOW_TO_RECORD}\n    ${oneLine(recordCommand)}`;
  yield "";
}

function worstStatus({ summary, cases }: Report): Status {
  if (summary.errored > 0) return "error";
  if (cases.some(isBlamed)) return "fail";
  return summary.passed > 0 && !cases.some(whyUnchecked) ? "pass" : "skipped";
}

function sectionLines(section: Section, options: TextOptions): string[] {
  const { report, cases } = section;
  const { style, verbose } = options;
  return [
    oneLine(wording.setupLine(report)),
    "",
    ...byDataset(cases, style, (items) => groupedLines(items, report, options)),
    ...titledTable(tables.skillTable(report, verbose), style),
    ...titledTable(tables.liftTable(report), style),
    ...wording.factsOf(report, verbose ? Infinity : NAMES_LISTED)
      .map(([label, text]) => `${style.dim(label.padEnd(12))} ${oneLine(text)}`),
    "",
    ...titledTable(tables.changeTable(report), style),
    ...staleLines(section, style),
    ...report.since ? [oneLine(wording.sinceSummary(report.since))] : [],
    ...wording.caveatsOf(report).map((caveat) => style.yellow(oneLine(caveat))),
    ...report.cases.length === 0
      ? []
      : [style[report.model === null ? "yellow" : "dim"](oneLine(wording.chooserOf(report)))],
    style.bold(style[COLOURS[worstStatus(report)]](oneLine(wording.headline(report)))),
    "",
  ];
}

/** The tables of several runtimes come last, where they stay on the screen. */
export function reportText(sections: Section[], options: TextOptions): string {
  const overview = sections.length > 1 ? tables.runtimeTables(sections) : [];
  const lines = sections.flatMap((section) => sectionLines(section, options));
  return [...lines, ...overview.flatMap((table) => titledTable(table, options.style))].join("\n");
}

/** A run has too many figures for one line of a terminal. */
function transposed({ title, head, rows }: tables.Table): tables.Table {
  const [first, ...rest] = head.map((label, at) => [label, ...rows.map((row) => row[at]!)]);
  return { title, head: first!, rows: rest };
}

export function comparisonText(comparison: Comparison, { style, width, verbose }: TextOptions): string {
  const cases = tables.comparedCases(comparison, verbose);
  return [
    ...cases.rows.length > 0 ? titledTable(cases, style) : [cases.title, ""],
    ...titledTable(tables.changedAnswers(comparison), style, width),
    ...titledTable(transposed(tables.comparedRuns(comparison)), style, width),
    ...wording.comparisonCaveats(comparison).map((caveat) => `${style.yellow(oneLine(caveat))}\n`),
  ].join("\n");
}

function* dryCaseLines({ name, prompt, vacuous, reason, weak_checks }: DryCase, style: Style) {
  yield `  ${vacuous ? style.red("✗") : " "} ${oneLine(name)}  ${style.dim(oneLine(prompt, PROMPT_WIDTH))}`;
  if (vacuous) yield `      ${style.red(oneLine(`tests nothing: ${reason}`))}`;
  const weak = `the answer is untested, as these pass with no work: ${weak_checks.join(", ")}`;
  if (weak_checks.length > 0) yield `      ${style.yellow(oneLine(weak))}`;
}

export function dryRunText(dryRun: DryRun, listed: DryCase[], { style }: Terminal, since?: Since): string {
  const { cases, trials, model_calls: { agent, judge } } = dryRun;
  const lines = byDataset(listed, style, (items) => items.flatMap((item) => [...dryCaseLines(item, style)]));
  if (since) lines.push(oneLine(wording.sinceSummary(since)));
  const calls = `${counted(agent + judge, "model call")} for ${counted(trials, "run")}`;
  lines.push(`Expect at least ${calls}: ${number(agent)} by the agent, ${number(judge)} by the judge.`);
  const untried = cases.flatMap((item) => item.untried_checks);
  const hasCommands = untried.includes("CommandSucceeds") || untried.includes("setup");
  const remedy = hasCommands ? " With --allow commands, commands are tried." : "";
  const names = [...new Set(untried)].join(", ");
  if (names) lines.push(`Not tried: ${counted(untried.length, "check")} (${names}).${remedy}`);
  const useless = cases.filter((item) => item.vacuous).length;
  const verdict = `${counted(cases.length, "case")}: ${useless} ${useless === 1 ? "tests" : "test"} nothing`;
  return [...lines, style.bold(style[useless > 0 ? "red" : "green"](verdict)), ""].join("\n");
}
