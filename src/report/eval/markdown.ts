/** An eval and a comparison, as Markdown for a job summary. Each function gives a list of blocks. */
import type { Comparison } from "../../eval/summary/comparison.ts";
import { hasFailed } from "../../eval/summary/report.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { escapeMarkdown as escape, markdownPage, markdownTable } from "../github.ts";
import * as wording from "./run_wording.ts";
import { type ListedCase, MARKS, type Section, standingWord } from "./sections.ts";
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

function table({ title, head, rows }: tables.Table, frame = titled): string[] {
  return frame(title, markdownTable(head.map(escape), rows.map((row) => row.map(escape))));
}

function caseTable(title: string, items: ListedCase[]): tables.Table {
  const rows = items.map(({ status, repeats, dataset, title, skills_loaded, cause }) => {
    return [`${MARKS[status]} ${status} ${repeats}`, dataset, title, skills_loaded.join(", "), cause];
  });
  return { title, head: ["Result", "Dataset", "Case", "Skills loaded", "Why"], rows };
}

function caseDetails({ name, details }: ListedCase): string[] {
  const items = details.flatMap(([label, text]) => label === "rerun" ? [] : `${label}: ${escape(text)}`);
  const commands = details.flatMap(([label, text]) => label === "rerun" ? commandBlock(text) : []);
  return [`**${escape(name)}**`, list(items), ...commands];
}

function sectionBlocks({ report, report: { since }, cases, recordCommand }: Section, label = ""): string[] {
  // The cases that are only stale have a table of their own.
  const failures = cases.filter((item) => item.stage && (item.stage !== "recording" || hasFailed(item)));
  const facts = wording.factsOf(report, NAMES_LISTED).toReversed();
  const reasons = since ? wording.sinceReasons(since).map(escape) : [];
  return [
    `## ${label}${escape(wording.headline(report))}`,
    ...table(tables.changeTable(report)),
    ...wording.warningsOf(report).map(quoted),
    escape(wording.setupLine(report)),
    ...since ? [escape(wording.sinceSummary(since)), list(reasons), "### Results"] : [],
    list(facts.map(([label, text]) => `**${label}:** ${escape(text)}`)),
    ...table(caseTable("Failures and errors", failures.filter((item) => item.stale || !standingWord(item)))),
    ...folded("Prompts, answers and commands", failures.slice(0, MOST_DETAILED).flatMap(caseDetails)),
    ...table(tables.staleTable(report)),
    ...recordCommand ? [wording.HOW_TO_RECORD, commandBlock(recordCommand)] : [],
    ...table(tables.skillTable(report)),
    ...table(tables.liftTable(report)),
    ...table(caseTable("Passed or skipped", cases.filter(({ stage }) => !stage)), folded),
  ];
}

export function reportMarkdown(sections: Section[]): string {
  if (sections.length === 1) return markdownPage(sectionBlocks(sections[0]!));
  return markdownPage([
    "## Side by side",
    ...tables.runtimeTables(sections).flatMap((one) => table(one)),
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
