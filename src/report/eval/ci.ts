/** An eval and a comparison for a CI server: as JUnit XML, and as GitHub's annotations. */
import { caseLinesOf } from "../../eval/dataset/read.ts";
import { STAGES } from "../../eval/log/result.ts";
import { isTolerated } from "../../eval/summary/change.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import type { GateOptions } from "../../eval/summary/gate.ts";
import { hasFailed, type Report } from "../../eval/summary/report.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { annotation, logLine, stepLog } from "../github.ts";
import { junitXml, type TestCase, type TestSuite } from "../junit.ts";
import * as wording from "./run_wording.ts";
import { checkName, type ListedCase, type Section, standingWord } from "./sections.ts";
import { staleTable } from "./tables.ts";

const TITLE = "agent eval";
const DETAIL_WIDTH = 500;
const NAMES_LISTED = 10;

function propertiesOf(run: Pick<Report, "model" | "select">, caveats: string[] = []): string[][] {
  return [["model", run.model ?? "none"], ["select", run.select], ...caveats.map((text) => ["caveat", text])];
}

function standingPrefix(item: ListedCase): string {
  return standingWord(item) && !item.stale ? `${standingWord(item)}: ` : "";
}

function testCaseOf(item: ListedCase, classname: string, recordCommand?: string): TestCase {
  const { name, stage: type, answer: output } = item;
  // A CI server would fail the build for a failure that the gate accepts.
  const status = item.status === "fail" && isTolerated(item) ? "skipped" : item.status;
  const details = [
    ...item.checks.map((check) => `${check.status} ${checkName(check)}: ${check.reason}`),
    ...item.details.filter(([label]) => label !== "failed").map((detail) => detail.join(": ")),
    ...item.stale && recordCommand ? [`record: ${recordCommand}`] : [],
  ].join("\n");
  const message = `${standingPrefix(item)}${item.repeats} ${item.cause}`;
  return { classname, name, status, message, type, details, output, seconds: item.duration_ms / 1000 };
}

/** One skipped test stands for all that `--since` left out. Some CI servers also refuse a report with no test. */
function leftOutSuite({ report, report: { since } }: Section): TestSuite[] {
  if (!since || (since.left_out.length === 0 && since.affected.length > 0)) return [];
  const message = wording.sinceSummary(since);
  const test: TestCase = { classname: "--since", name: "left out", status: "skipped", message };
  return [{
    name: "--since",
    properties: propertiesOf(report, wording.againstCaveats(report)),
    cases: [test],
  }];
}

/** One suite per dataset. With several runtimes, the class name includes the runtime to keep tests distinct. */
export function reportJunit(sections: Section[]): string {
  const suites = sections.flatMap(({ report, cases, recordCommand }) => {
    const prefix = sections.length > 1 ? `${report.runtime}.` : "";
    const properties = propertiesOf(report, wording.caveatsOf(report));
    if (report.runtime !== OWN_RUNTIME) properties.push(["runtime", wording.runtimeOf(report)]);
    return [...Map.groupBy(cases, ({ dataset }) => prefix + dataset)].map(([name, items]) => (
      { name, properties, cases: items.map((item) => testCaseOf(item, name, recordCommand)) }
    ));
  });
  return junitXml(TITLE, [...suites, ...leftOutSuite(sections[0]!)]);
}

export function comparisonJunit(comparison: Comparison): string {
  const suites = comparison.runs.map((run, index) => ({
    name: run.label,
    properties: propertiesOf(run, wording.comparisonCaveats(comparison)),
    cases: comparison.cases.flatMap(({ dataset, name, results: { [index]: result } }) =>
      result ? { classname: dataset, name, status: result.status, message: result.reason ?? "" } : []
    ),
  }));
  return junitXml(TITLE, suites);
}

/** A problem that the options allow is reported as a warning instead of an error. */
function annotationsOf(section: Section, { allowStale, failOnSkip = true }: GateOptions): string[] {
  const { report, report: { runtime, model, since }, cases, run, recordCommand } = section;
  const where = runtime === OWN_RUNTIME ? "" : ` on ${runtime}`;
  const chooser = model === null ? " (offline router)" : "";
  const staleLevel = allowStale ? "warning" : "error";
  const skipLevel = failOnSkip ? "error" : "warning";
  const failures: string[] = [];
  const stale: string[] = [];
  const tolerated: string[] = [];
  for (const [dataset, items] of Map.groupBy(cases.filter(({ stage }) => stage), (item) => item.dataset)) {
    const file = run?.header.files?.[dataset];
    const lineOf = file === undefined ? undefined : caseLinesOf(file);
    for (const item of items) {
      const title = `${standingPrefix(item)}${oneLine(item.title)}${where}: ${STAGES[item.stage!]}${chooser}`;
      const place = { file: file?.replaceAll("\\", "/"), line: lineOf?.(item.name), title };
      const details = item.details
        .map(([label, text]) => `${label}: ${oneLine(text, label === "rerun" ? Infinity : DETAIL_WIDTH)}`);
      const message = [item.cause, ...details].join("\n");
      if (item.stage === "recording" && !hasFailed(item)) stale.push(annotation(staleLevel, place, message));
      else if (item.status === "fail" && isTolerated(item)) {
        tolerated.push(annotation("notice", place, message));
      } else failures.push(annotation("error", place, message));
    }
  }
  const skips = wording.skipsOf(report, NAMES_LISTED);
  const remedy = `${wording.HOW_TO_RECORD}\n${recordCommand}`;
  const [remedyLevel, remedyTitle] = model === null
    ? ["notice" as const, "No recording"]
    : [staleLevel, staleTable(report).title] as const;
  // GitHub shows only ten annotations of each level, so the remedy and the failures go first.
  return [
    ...recordCommand ? [annotation(remedyLevel, { title: remedyTitle + where }, remedy)] : [],
    ...failures,
    ...wording.againstCaveats(report).map((text) => annotation("warning", { title: TITLE }, oneLine(text))),
    ...stale,
    ...skips.map((text) => annotation(skipLevel, { title: `Not checked${where}` }, oneLine(text))),
    ...since ? [annotation("notice", { title: TITLE }, wording.sinceSummary(since))] : [],
    ...tolerated,
    logLine(wording.headline(report) + where),
  ];
}

export function reportGithub(sections: Section[], options: GateOptions): string {
  return stepLog(TITLE, sections.flatMap((section) => annotationsOf(section, options)));
}
