import CliTable from "cli-table3";
import stringWidth from "string-width";
import { terminalWidth } from "../../cli/output.ts";
import type { Comparison } from "../../eval/comparison.ts";
import { whyUnchecked } from "../../eval/gate.ts";
import { hasFailed, type Report } from "../../eval/report.ts";
import type { Status } from "../../eval/result.ts";
import { oneLine, type Style } from "../../support/terminal_text.ts";
import { type Part, runtimeTables } from "./runtimes.ts";
import { sinceSummary } from "./since.ts";
import { HOW_TO_RECORD, staleCases, staleTable } from "./stale.ts";
import {
  cause,
  caveatsOf,
  changedAnswers,
  checkName,
  chooserOf,
  cluesOf,
  comparisonCaveats,
  comparisonTables,
  factsOf,
  firstOf,
  headline,
  MARKS,
  number,
  PARTLY,
  repeatsOf,
  setupLine,
  type ShownCase,
  skillTable,
  type Table,
  titleOf,
} from "./wording.ts";

const COLOURS: Record<Status, keyof Style> = { pass: "green", fail: "red", error: "yellow", skipped: "dim" };
const BORDER_PARTS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";
const NAMES_LISTED = 5;
const MOST_PASSES_LISTED = 12;
const REASON_WIDTH = 400;

function mark(status: Status, style: Style): string {
  return style[COLOURS[status]](MARKS[status]);
}

/** With `width`, the columns share it, and their text wraps. */
function tableLines({ title, head, rows }: Table, style: Style, width?: number): string[] {
  if (rows.length === 0) return [];
  const column = width && Math.max(20, Math.floor(width / head.length));
  const table = new CliTable({
    ...column && { colWidths: head.map(() => column), wordWrap: true },
    chars: Object.fromEntries(BORDER_PARTS.split(" ").map((part) => [part, ""])),
    style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
  });
  // Wrapping between words would cut a word that is wider than its column.
  const cellOf = (content: string) => ({
    content,
    wrapOnWordBoundary: !column || content.split(" ").every((word) => stringWidth(word) <= column - 2),
  });
  table.push(
    head.map((cell) => style.dim(oneLine(cell))),
    ...rows.map((row) => row.map((cell) => cellOf(oneLine(cell)))),
  );
  return [style.bold(title), ...table.toString().split("\n").map((line) => line.trimEnd()), ""];
}

function caseLines(item: ShownCase, { repeat }: Report, style: Style, verbose: boolean): string[] {
  const notes = [
    repeatsOf(item, repeat),
    item.status === "skipped" && `${item.partly_checked ? "" : "skipped: "}${cause(item)}`,
    item.skills_loaded.join(", "),
  ];
  const note = oneLine(notes.filter(Boolean).join(" · "));
  const title = oneLine(item.stage ? item.name : titleOf(item));
  const details: string[] = [];
  if (item.stage) {
    const width = verbose || item.status === "error" ? Infinity : REASON_WIDTH;
    details.push(style[COLOURS[item.status]](oneLine(cause(item), width)));
    for (const [label, text] of cluesOf(item).filter(([label]) => !verbose || label !== "failed")) {
      const isCut = label === "prompt" || label === "failed";
      details.push(`${style.dim(`${label}:`.padEnd(7))} ${oneLine(text, isCut ? REASON_WIDTH : Infinity)}`);
    }
  }
  for (const check of verbose ? item.checks : []) {
    details.push(
      `${mark(check.status, style)} ${oneLine(checkName(check))}: ${style.dim(oneLine(check.reason))}`,
    );
  }
  if (verbose && item.answer !== null && !item.stage) {
    details.push(style.dim(`answer: ${oneLine(item.answer, REASON_WIDTH)}`));
  }
  return [
    `  ${mark(item.status, style)} ${title}${note && `  ${style.dim(note)}`}`,
    ...details.map((line) => `      ${line}`),
  ];
}

/** What the cases have in common that need no lines of their own; undefined if this one does. */
function sharedFate(item: ShownCase): string | undefined {
  if (item.status === "pass") return "passed";
  if (item.status === "skipped") return item.partly_checked ? PARTLY : "skipped";
  return hasFailed(item) || item.stale?.router?.status === "fail" ? undefined : cause(item);
}

/** A long list of passes would push what matters off the screen, and an outage gives many cases one message. */
function datasetLines(items: ShownCase[], report: Report, style: Style, verbose: boolean): string[] {
  const groups = Map.groupBy(items, (item) => (verbose ? undefined : sharedFate(item)) ?? item);
  const isShort = report.cases.length <= MOST_PASSES_LISTED;
  return [...groups].flatMap(([fate, same]) => {
    const [first] = same as [ShownCase];
    if (same.length === 1 || (first.status === "pass" && isShort)) {
      return same.flatMap((item) => caseLines(item, report, style, verbose));
    }
    const sign = mark(first.status, style);
    if (!first.stage) return [`  ${sign} ${number(same.length)} ${fate}`];
    const others = firstOf(same.slice(1).map(({ name }) => name), NAMES_LISTED);
    return [
      ...caseLines(first, report, style, verbose),
      `  ${sign} ${oneLine(others)}  ${style.dim("as above")}`,
    ];
  });
}

/** The table comes last, where it stays on the screen. */
export function reportText(parts: Part[], style: Style, verbose = false): string {
  const tables = parts.length > 1 ? runtimeTables(parts).flatMap((table) => tableLines(table, style)) : [];
  return [...parts.map((part) => partText(part, style, verbose)), ...tables].join("\n");
}

/** By cause, since one edit makes many cases stale. */
function staleLines({ report, recordCommand }: Part, style: Style): string[] {
  const cases = staleCases(report);
  if (cases.length === 0) return [];
  return [
    style.bold(staleTable(report).title),
    ...[...Map.groupBy(cases, ({ stale }) => stale!.why)].flatMap(([why, items]) => [
      `  ${style.yellow(oneLine(why))}`,
      ...[...Map.groupBy(items, ({ dataset }) => dataset)].map(([dataset, same]) =>
        `    ${oneLine(`${dataset}: ${same.map(({ name }) => name).join(", ")}`)}`
      ),
    ]),
    ...recordCommand ? [`  ${HOW_TO_RECORD}`, `    ${oneLine(recordCommand)}`] : [],
    "",
  ];
}

function partText(part: Part, style: Style, verbose: boolean): string {
  const { report, cases, report: { model, summary, since } } = part;
  const worst = summary.errored > 0
    ? "error"
    : summary.failed > 0
    ? "fail"
    : summary.passed > 0 && !report.cases.some(whyUnchecked)
    ? "pass"
    : "skipped";
  return [
    oneLine(setupLine(report)),
    "",
    ...[...Map.groupBy(cases, ({ dataset }) => dataset)].flatMap(([dataset, items]) => [
      style.bold(oneLine(dataset)),
      ...datasetLines(items, report, style, verbose),
      "",
    ]),
    ...tableLines(skillTable(report, verbose), style),
    ...factsOf(report, verbose ? Infinity : NAMES_LISTED).map(([label, text]) =>
      `${style.dim(label.padEnd(12))} ${oneLine(text)}`
    ),
    "",
    ...staleLines(part, style),
    ...since ? [oneLine(sinceSummary(since))] : [],
    ...caveatsOf(report).map((caveat) => style.yellow(oneLine(caveat))),
    style[model === null ? "yellow" : "dim"](oneLine(chooserOf(report))),
    style.bold(style[COLOURS[worst]](headline(report))),
    "",
  ].join("\n");
}

export function comparisonText(comparison: Comparison, style: Style, verbose = false): string {
  const [runs, cases] = comparisonTables(comparison, verbose);
  return [
    ...cases.rows.length > 0 ? tableLines(cases, style) : [cases.title, ""],
    ...tableLines(changedAnswers(comparison), style, terminalWidth()),
    ...tableLines(runs, style),
    ...comparisonCaveats(comparison).map((caveat) => `${style.yellow(oneLine(caveat))}\n`),
  ]
    .join("\n");
}
