/** An eval, a comparison and a dry run, as text for a terminal. */
import * as wording from "./run_wording.ts";
import type { Since, Status } from "../../eval/log/result.ts";
import type { DryCase, DryRun } from "../../eval/run/dry_run.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { whyUnchecked } from "../../eval/summary/gate.ts";
import { hasFailed, type Report } from "../../eval/summary/report.ts";
import { oneLine, type Style, type Terminal } from "../../support/terminal_text.ts";
import { firstOf, number, plural } from "../numbers.ts";
import { tableLines } from "../table.ts";
import {
  causeOf,
  checkName,
  contextOf,
  detailsOf,
  MARKS,
  PARTLY,
  repeatsOf,
  titleOf,
} from "./case_wording.ts";
import { type ListedCase, type Section, staleCases } from "./sections.ts";
import * as tables from "./tables.ts";

const COLOURS: Record<Status, keyof Style> = { pass: "green", fail: "red", error: "yellow", skipped: "dim" };
const NAMES_LISTED = 5;
const MOST_PASSES_LISTED = 12;
const REASON_WIDTH = 400;
const PROMPT_WIDTH = 70;

type TextOptions = Terminal & { verbose?: boolean };

function mark(status: Status, style: Style): string {
  return style[COLOURS[status]](MARKS[status]);
}

/** With `width`, the columns share it equally, and their text wraps. */
function titledTable({ title, head, rows }: tables.Table, style: Style, width?: number): string[] {
  if (rows.length === 0) return [];
  const cells = [head, ...rows].map((row) => row.map((cell) => oneLine(cell)));
  cells[0] = cells[0]!.map(style.dim);
  const widths = width ? head.map(() => Math.max(20, Math.floor(width / head.length)) - 2) : undefined;
  return [style.bold(title), ...tableLines(cells, { widths }).map((line) => `  ${line}`.trimEnd()), ""];
}

function byDataset<T extends { dataset: string }>(
  cases: T[],
  style: Style,
  linesOf: (cases: T[]) => string[],
): string[] {
  return [...Map.groupBy(cases, ({ dataset }) => dataset)]
    .flatMap(([dataset, items]) => [style.bold(oneLine(dataset)), ...linesOf(items), ""]);
}

function caseLines(item: ListedCase, { repeat }: Report, { style, verbose }: TextOptions): string[] {
  const { status, stage, answer } = item;
  const skipped = status === "skipped" && `${item.partly_checked ? "" : "skipped: "}${causeOf(item)}`;
  const notes = [repeatsOf(item, repeat), skipped, item.skills_loaded.join(", ")];
  const note = oneLine(notes.filter(Boolean).join(" · "));
  const details: string[] = [];
  if (stage) {
    const width = verbose || status === "error" ? Infinity : REASON_WIDTH;
    details.push(style[COLOURS[status]](oneLine(causeOf(item), width)));
    for (const [label, text] of verbose ? contextOf(item) : detailsOf(item)) {
      const isCut = label === "prompt" || label === "failed";
      details.push(`${style.dim(`${label}:`.padEnd(7))} ${oneLine(text, isCut ? REASON_WIDTH : Infinity)}`);
    }
  }
  for (const check of verbose ? item.checks : []) {
    const reason = style.dim(oneLine(check.reason));
    details.push(`${mark(check.status, style)} ${oneLine(checkName(check))}: ${reason}`);
  }
  if (verbose && answer !== null && !stage) {
    details.push(style.dim(`answer: ${oneLine(answer, REASON_WIDTH)}`));
  }
  return [
    `  ${mark(status, style)} ${oneLine(stage ? item.name : titleOf(item))}${note && `  ${style.dim(note)}`}`,
    ...details.map((line) => `      ${line}`),
  ];
}

/** Cases that have the same summary are listed together. Undefined for a case that needs lines of its own. */
function summaryOf(item: ListedCase): string | undefined {
  if (item.status === "pass") return "passed";
  if (item.status === "skipped") return item.partly_checked ? PARTLY : "skipped";
  return hasFailed(item) || item.stale?.router?.status === "fail" ? undefined : causeOf(item);
}

/** A long list of passes would push the failures off the screen, and an outage gives many cases one message. */
function groupedLines(items: ListedCase[], report: Report, options: TextOptions): string[] {
  const { style, verbose } = options;
  const groups = Map.groupBy(items, (item) => (verbose ? undefined : summaryOf(item)) ?? item);
  return [...groups].flatMap(([summary, same]) => {
    const first = same[0]!;
    if (same.length === 1 || (first.status === "pass" && report.cases.length <= MOST_PASSES_LISTED)) {
      return same.flatMap((item) => caseLines(item, report, options));
    }
    const sign = mark(first.status, style);
    if (!first.stage) return [`  ${sign} ${number(same.length)} ${summary}`];
    const others = firstOf(same.slice(1).map(({ name }) => name), NAMES_LISTED);
    return [...caseLines(first, report, options), `  ${sign} ${oneLine(others)}  ${style.dim("as above")}`];
  });
}

/** The stale cases are grouped by cause, since one edit makes many of them stale. */
function staleLines({ report, recordCommand }: Section, style: Style): string[] {
  const cases = staleCases(report);
  if (cases.length === 0) return [];
  return [
    style.bold(tables.staleTable(report).title),
    ...[...Map.groupBy(cases, ({ stale }) => stale!.why)].flatMap(([why, items]) => [
      `  ${style.yellow(oneLine(why))}`,
      ...[...Map.groupBy(items, ({ dataset }) => dataset)].map(([dataset, same]) =>
        `    ${oneLine(`${dataset}: ${same.map(({ name }) => name).join(", ")}`)}`
      ),
    ]),
    ...recordCommand ? [`  ${wording.HOW_TO_RECORD}`, `    ${oneLine(recordCommand)}`] : [],
    "",
  ];
}

function worstStatus({ summary, cases }: Report): Status {
  if (summary.errored > 0) return "error";
  if (summary.failed > 0) return "fail";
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
    ...wording.factsOf(report, verbose ? Infinity : NAMES_LISTED)
      .map(([label, text]) => `${style.dim(label.padEnd(12))} ${oneLine(text)}`),
    "",
    ...staleLines(section, style),
    ...report.since ? [oneLine(wording.sinceSummary(report.since))] : [],
    ...wording.caveatsOf(report).map((caveat) => style.yellow(oneLine(caveat))),
    style[report.model === null ? "yellow" : "dim"](oneLine(wording.chooserOf(report))),
    style.bold(style[COLOURS[worstStatus(report)]](wording.headline(report))),
    "",
  ];
}

/** The tables of several runtimes come last, where they stay on the screen. */
export function reportText(sections: Section[], options: TextOptions): string {
  const overview = sections.length > 1 ? tables.runtimeTables(sections) : [];
  return [
    ...sections.flatMap((section) => sectionLines(section, options)),
    ...overview.flatMap((table) => titledTable(table, options.style)),
  ].join("\n");
}

export function comparisonText(comparison: Comparison, { style, width, verbose }: TextOptions): string {
  const cases = tables.comparedCases(comparison, verbose);
  return [
    ...cases.rows.length > 0 ? titledTable(cases, style) : [cases.title, ""],
    ...titledTable(tables.changedAnswers(comparison), style, width),
    ...titledTable(tables.comparedRuns(comparison), style),
    ...wording.comparisonCaveats(comparison).map((caveat) => `${style.yellow(oneLine(caveat))}\n`),
  ].join("\n");
}

function dryCaseLines({ name, prompt, vacuous, reason, weak_checks }: DryCase, style: Style): string[] {
  const weak = `the answer is untested, as these pass with no work: ${weak_checks.join(", ")}`;
  return [
    `  ${vacuous ? style.red("✗") : " "} ${oneLine(name)}  ${style.dim(oneLine(prompt, PROMPT_WIDTH))}`,
    ...vacuous ? [`      ${style.red(oneLine(`tests nothing: ${reason}`))}`] : [],
    ...weak_checks.length > 0 ? [`      ${style.yellow(oneLine(weak))}`] : [],
  ];
}

export function dryRunText(dryRun: DryRun, listed: DryCase[], style: Style, since?: Since): string {
  const { cases, trials, model_calls: { agent, judge } } = dryRun;
  const needingNoWork = cases.filter((item) => item.vacuous).length;
  const untried = cases.flatMap((item) => item.untried_checks);
  const names = [...new Set(untried)];
  const hasCommands = names.includes("CommandSucceeds") || names.includes("setup");
  const remedy = hasCommands ? " With --allow commands, commands are tried." : "";
  const verdict = `${plural(cases.length, "case")}: ${needingNoWork} can pass with no work`;
  return [
    ...byDataset(listed, style, (items) => items.flatMap((item) => dryCaseLines(item, style))),
    ...since ? [oneLine(wording.sinceSummary(since))] : [],
    `Expect at least ${plural(agent + judge, "model call")} for ${plural(trials, "run")}: ` +
    `${number(agent)} by the agent, ${number(judge)} by the judge.`,
    ...untried.length > 0
      ? [`Not tried: ${plural(untried.length, "check")} (${names.join(", ")}).${remedy}`]
      : [],
    style.bold(style[needingNoWork > 0 ? "red" : "green"](verdict)),
    "",
  ].join("\n");
}
