/** An eval and a comparison, as Markdown for a job summary. Each function gives a list of blocks. */
import * as wording from "./run_wording.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { hasFailed } from "../../eval/summary/report.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { escapeMarkdown as escape, markdownPage, markdownTable } from "../github.ts";
import { causeOf, detailsOf, MARKS, repeatsOf, titleOf } from "./case_wording.ts";
import type { ListedCase, Section } from "./sections.ts";
import * as tables from "./tables.ts";

/** This keeps the page under the size at which GitHub drops it. */
const MOST_DETAILED = 100;
const NAMES_LISTED = 10;

const quoted = (text: string): string => `> ${escape(text)}`;
const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");
/** In a code block, a command needs no escapes and can be copied. */
const commandBlock = (command: string): string => `\`\`\`sh\n${oneLine(command)}\n\`\`\``;

function titled(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`### ${title}`, ...blocks] : [];
}

function folded(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`<details><summary>${title}</summary>`, ...blocks, "</details>"] : [];
}

function table({ title, head, rows }: tables.Table): string[] {
  return titled(title, markdownTable(head.map(escape), rows.map((row) => row.map(escape))));
}

function caseTable(items: ListedCase[], repeat: number): string[] {
  const rows = items.map((item) => [
    `${MARKS[item.status]} ${item.status} ${repeatsOf(item, repeat)}`,
    item.dataset,
    titleOf(item),
    item.skills_loaded.join(", "),
    causeOf(item),
  ]);
  return markdownTable(
    ["Result", "Dataset", "Case", "Skills loaded", "Why"],
    rows.map((row) => row.map(escape)),
  );
}

function caseDetails(item: ListedCase): string[] {
  const details = detailsOf(item).filter(([label]) => label !== "rerun");
  return [
    `**${escape(item.name)}**`,
    list(details.map(([label, text]) => `${label}: ${escape(text)}`)),
    ...item.rerun ? [commandBlock(item.rerun)] : [],
  ];
}

function sectionBlocks({ report, cases, recordCommand }: Section, label = ""): string[] {
  const { repeat, since } = report;
  // The cases that are only stale have a table of their own.
  const failures = cases.filter((item) => item.stage && (item.stage !== "recording" || hasFailed(item)));
  const facts = wording.factsOf(report, NAMES_LISTED).toReversed();
  return [
    `## ${label}${wording.headline(report)}`,
    ...wording.warningsOf(report).map(quoted),
    escape(wording.setupLine(report)),
    ...since
      ? [escape(wording.sinceSummary(since)), list(wording.sinceReasons(since).map(escape)), "### Results"]
      : [],
    list(facts.map(([label, text]) => `**${label}:** ${escape(text)}`)),
    ...titled("Failures and errors", caseTable(failures, repeat)),
    ...folded("Prompts, answers and commands", failures.slice(0, MOST_DETAILED).flatMap(caseDetails)),
    ...table(tables.staleTable(report)),
    ...recordCommand ? [wording.HOW_TO_RECORD, commandBlock(recordCommand)] : [],
    ...table(tables.skillTable(report)),
    ...folded("Passed or skipped", caseTable(cases.filter(({ stage }) => !stage), repeat)),
  ];
}

export function reportMarkdown(sections: Section[]): string {
  if (sections.length === 1) return markdownPage(sectionBlocks(sections[0]!));
  return markdownPage([
    "## Side by side",
    ...tables.runtimeTables(sections).flatMap(table),
    ...sections.flatMap((section) => sectionBlocks(section, `${escape(section.report.runtime)}, `)),
  ]);
}

export function comparisonMarkdown(comparison: Comparison): string {
  return markdownPage([
    "## Comparison",
    ...wording.comparisonCaveats(comparison).map(quoted),
    ...table(tables.comparedRuns(comparison)),
    ...table(tables.comparedCases(comparison)),
    ...table(tables.changedAnswers(comparison)),
  ]);
}
