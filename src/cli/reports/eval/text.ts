import CliTable from "cli-table3";
import stringWidth from "string-width";
import type { Comparison } from "../../../eval/comparison.ts";
import type { Report } from "../../../eval/report.ts";
import type { Status } from "../../../eval/result.ts";
import { oneLine, type Style, terminalWidth } from "../../output.ts";
import { type Part, runtimeTables } from "./runtimes.ts";
import { sinceSummary } from "./since.ts";
import { HOW_TO_RECORD, staleCases, staleTable } from "./stale.ts";
import {
  cause,
  caveatsOf,
  changedAnswers,
  checkName,
  cluesOf,
  comparisonTables,
  factsOf,
  gapOf,
  headline,
  MARKS,
  NO_MODEL,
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

function caseLines(
  item: ShownCase,
  { repeat }: Report,
  style: Style,
  verbose: boolean,
  told: Set<string>,
): string[] {
  const notes = [
    repeatsOf(item, repeat),
    item.status === "skipped" && `skipped: ${item.reason}`,
    gapOf(item),
    item.skills_loaded.join(", "),
  ];
  const note = oneLine(notes.filter(Boolean).join("  "));
  const sign = item.partly_checked ? style.yellow("◐") : mark(item.status, style);
  const lines = [
    `  ${sign} ${oneLine(item.stage ? item.name : titleOf(item))}${note && `  ${style.dim(note)}`}`,
  ];
  if (item.stage) {
    // One outage or edit gives many cases the same long message.
    const isOld = item.status === "error" && told.has(cause(item));
    told.add(cause(item));
    const text = isOld ? cause({ ...item, reason: "as above" }) : cause(item);
    lines.push(
      `      ${
        style[COLOURS[item.status]](
          oneLine(text, verbose || item.status === "error" ? Infinity : REASON_WIDTH),
        )
      }`,
    );
    const isNews = ([label]: [string, string]): boolean => !isOld || label === "router" || label === "failed";
    for (const [label, text] of cluesOf(item).filter(isNews)) {
      lines.push(
        `      ${style.dim(`${label}:`.padEnd(7))} ${
          oneLine(text, label === "prompt" ? REASON_WIDTH : Infinity)
        }`,
      );
    }
  }
  if (!verbose) return lines;
  for (const check of item.checks) {
    lines.push(
      `      ${mark(check.status, style)} ${oneLine(checkName(check))}: ${style.dim(oneLine(check.reason))}`,
    );
  }
  if (item.answer !== null && !item.stage) {
    lines.push(`      ${style.dim(`answer: ${oneLine(item.answer, REASON_WIDTH)}`)}`);
  }
  return lines;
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
  const told = new Set<string>();
  const worst = summary.errored > 0
    ? "error"
    : summary.failed > 0
    ? "fail"
    : summary.passed > 0
    ? "pass"
    : "skipped";
  return [
    ...model === null ? [style.yellow(NO_MODEL)] : [],
    oneLine(setupLine(report)),
    "",
    ...[...Map.groupBy(cases, ({ dataset }) => dataset)].flatMap(([dataset, items]) => [
      style.bold(oneLine(dataset)),
      ...items.flatMap((item) => caseLines(item, report, style, verbose, told)),
      "",
    ]),
    ...tableLines(skillTable(report), style),
    ...factsOf(report, verbose ? Infinity : NAMES_LISTED).map(([label, text]) =>
      `${style.dim(label.padEnd(12))} ${oneLine(text)}`
    ),
    "",
    ...staleLines(part, style),
    ...since ? [oneLine(sinceSummary(since))] : [],
    ...caveatsOf(report).map((caveat) => style.yellow(oneLine(caveat))),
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
  ]
    .join("\n");
}
