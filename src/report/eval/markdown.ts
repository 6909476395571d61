import type { Comparison } from "../../eval/comparison.ts";
import { hasFailed } from "../../eval/report.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { type Part, runtimeTables } from "./runtimes.ts";
import { sinceReasons, sinceSummary } from "./since.ts";
import { HOW_TO_RECORD, staleTable } from "./stale.ts";
import {
  cause,
  caveatsOf,
  changedAnswers,
  cluesOf,
  comparisonCaveats,
  comparisonTables,
  factsOf,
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

/** GitHub drops a job summary that is over 1 MB. */
const MOST_ROWS = 300;
const MOST_CLUES = 100;
const CELL_WIDTH = 500;
const NAMES_LISTED = 10;
const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

/** No markup, HTML, link or mention survives. An underscore inside a word is harmless, and common in names. */
function escape(text: string): string {
  return oneLine(text, CELL_WIDTH)
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|(?<=www)\.|:(?=\/\/)/giu, "\\$&")
    .replace(/[<>&]/g, (character) => ENTITIES[character]!)
    .replace(/[@#](?=\w)/g, "$&&#8203;");
}

function tableLines({ title, head, rows }: Table): string[] {
  if (rows.length === 0) return [];
  const line = (cells: string[]): string => `| ${cells.map(escape).join(" | ")} |`;
  const more = rows.length > MOST_ROWS ? [`And ${rows.length - MOST_ROWS} more.`, ""] : [];
  return [
    `### ${title}`,
    "",
    line(head),
    line(head.map(() => "---")),
    ...rows.slice(0, MOST_ROWS).map(line),
    "",
    ...more,
  ];
}

function caseTable(title: string, items: ShownCase[], repeat: number): Table {
  return {
    title,
    head: ["Result", "Dataset", "Case", "Skills loaded", "Why"],
    rows: items.map((item) => [
      `${MARKS[item.status]} ${item.status} ${repeatsOf(item, repeat)}`,
      item.dataset,
      titleOf(item),
      item.skills_loaded.join(", "),
      cause(item),
    ]),
  };
}

/** In a block, a command needs no escapes and can be copied. */
function commandBlock(command: string): string[] {
  return ["```sh", oneLine(command), "```", ""];
}

function clueLines(item: ShownCase): string[] {
  return [
    `**${escape(item.name)}**`,
    "",
    ...cluesOf(item).filter(([label]) => label !== "rerun").map(([label, text]) =>
      `- ${label}: ${escape(text)}`
    ),
    "",
    ...item.rerun ? commandBlock(item.rerun) : [],
  ];
}

export function reportMarkdown(parts: Part[]): string {
  if (parts.length === 1) return partMarkdown(parts[0]!);
  const sections = parts.map((part) => partMarkdown(part, `${escape(part.report.runtime)}, `));
  return ["## Side by side", "", ...runtimeTables(parts).flatMap(tableLines), ...sections].join("\n");
}

function partMarkdown({ report, cases, recordCommand }: Part, label = ""): string {
  const { repeat, since } = report;
  // Those that are only stale have a table of their own.
  const failures = cases.filter((item) => item.stage && (item.stage !== "recording" || hasFailed(item)));
  const others = tableLines(caseTable("Passed or skipped", cases.filter(({ stage }) => !stage), repeat))
    .slice(2);
  return [
    `## ${label}${headline(report)}`,
    "",
    ...[...report.model === null ? [NO_MODEL] : [], ...caveatsOf(report)].flatMap((
      text,
    ) => [`> ${escape(text)}`, ""]),
    escape(setupLine(report)),
    "",
    ...since
      ? [
        escape(sinceSummary(since)),
        "",
        ...sinceReasons(since).map((reason) => `- ${escape(reason)}`),
        "",
        "### Results",
        "",
      ]
      : [],
    ...factsOf(report, NAMES_LISTED).toReversed().map(([label, text]) => `- **${label}:** ${escape(text)}`),
    "",
    ...tableLines(caseTable("Failures and errors", failures, repeat)),
    ...failures.length > 0
      ? [
        "<details><summary>Prompts, answers and commands</summary>",
        "",
        ...failures.slice(0, MOST_CLUES).flatMap(clueLines),
        "</details>",
        "",
      ]
      : [],
    ...tableLines(staleTable(report)),
    ...recordCommand ? [HOW_TO_RECORD, "", ...commandBlock(recordCommand)] : [],
    ...tableLines(skillTable(report, false)),
    ...others.length > 0
      ? ["<details><summary>Passed or skipped</summary>", "", ...others, "</details>", ""]
      : [],
  ].join("\n");
}

export function comparisonMarkdown(comparison: Comparison): string {
  return [
    "## Comparison",
    "",
    ...comparisonCaveats(comparison).flatMap((text) => [`> ${escape(text)}`, ""]),
    ...[...comparisonTables(comparison), changedAnswers(comparison)].flatMap(tableLines),
  ].join("\n");
}
