import type { Comparison } from "../../eval/comparison.ts";
import { countStatuses, type Report } from "../../eval/report.ts";
import type { Status } from "../../eval/result.ts";
import { OWN_RUNTIME } from "../../runtimes/names.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import { escapeXml } from "../xml.ts";
import type { Part } from "./runtimes.ts";
import { sinceSummary } from "./since.ts";
import {
  cause,
  caveatsOf,
  checkName,
  cluesOf,
  comparisonCaveats,
  repeatsOf,
  runtimeOf,
  type ShownCase,
} from "./wording.ts";

const ELEMENTS = { fail: "failure", error: "error", skipped: "skipped" };

interface TestCase {
  dataset: string;
  name: string;
  status: Status;
  message: string;
  type?: string;
  details?: string;
  output?: string;
  seconds?: number;
}

interface Suite {
  name: string;
  model: string | null;
  select: string;
  runtime?: string;
  caveats?: string[];
  cases: TestCase[];
}

function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values).filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${escapeXml(oneLine(String(value)))}"`).join("");
}

function totals(cases: TestCase[]): string {
  const { failed, errored, skipped } = countStatuses(cases);
  const time = cases.reduce((sum, { seconds = 0 }) => sum + seconds, 0).toFixed(3);
  return attributes({ tests: cases.length, failures: failed, errors: errored, skipped, time });
}

function caseLines(
  { dataset, name, status, message, type, details = "", output, seconds }: TestCase,
): string[] {
  const element = status !== "pass" && ELEMENTS[status];
  return [
    `    <testcase${attributes({ name, classname: dataset, time: seconds })}>`,
    ...element
      ? [`      <${element}${attributes({ message, type })}>${escapeXml(plain(details))}</${element}>`]
      : [],
    ...output ? [`      <system-out>${escapeXml(plain(output))}</system-out>`] : [],
    "    </testcase>",
  ];
}

function document(suites: Suite[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="agent eval"${totals(suites.flatMap(({ cases }) => cases))}>`,
    ...suites.flatMap(({ name, model, select, runtime, caveats = [], cases }) => [
      `  <testsuite${attributes({ name })}${totals(cases)}>`,
      "    <properties>",
      `      <property${attributes({ name: "model", value: model ?? "none" })}/>`,
      `      <property${attributes({ name: "select", value: select })}/>`,
      ...runtime ? [`      <property${attributes({ name: "runtime", value: runtime })}/>`] : [],
      ...caveats.map((value) => `      <property${attributes({ name: "caveat", value })}/>`),
      "    </properties>",
      ...cases.flatMap(caseLines),
      "  </testsuite>",
    ]),
    "</testsuites>",
    "",
  ].join("\n");
}

export function reportJunit(parts: Part[]): string {
  const suites = parts.flatMap((part) => suitesOf(part, parts.length > 1));
  return document([...suites, ...leftOut(parts[0]!.report)]);
}

/** One skipped test stands for them all. Some CI servers also refuse a report with no test. */
function leftOut({ since, model, select }: Report): Suite[] {
  if (!since || (since.left_out.length === 0 && since.affected.length > 0)) return [];
  const name = "--since";
  return [{
    name,
    model,
    select,
    cases: [{ dataset: name, name: "left out", status: "skipped", message: sinceSummary(since) }],
  }];
}

/** One for each dataset. CI servers tell cases apart by class and name, so with `isOneOfSeveral` the class has the runtime. */
function suitesOf({ report, cases, recordCommand }: Part, isOneOfSeveral: boolean): Suite[] {
  const { model, select, repeat, runtime } = report;
  const nameOf = ({ dataset }: ShownCase): string => isOneOfSeveral ? `${runtime}.${dataset}` : dataset;
  return [...Map.groupBy(cases, nameOf)].map(([name, items]) => ({
    name,
    model,
    select,
    runtime: runtime === OWN_RUNTIME ? undefined : runtimeOf(report),
    caveats: caveatsOf(report),
    cases: items.map((item) => ({
      ...item,
      dataset: name,
      message: `${repeatsOf(item, repeat)} ${cause(item)}`,
      type: item.stage ?? undefined,
      details: [
        ...item.checks.map((check) => `${check.status} ${checkName(check)}: ${check.reason}`),
        ...item.stage
          ? cluesOf(item).filter(([label]) => label !== "failed").map((clue) => clue.join(": "))
          : [],
        ...item.stale && recordCommand ? [`record: ${recordCommand}`] : [],
      ].join("\n"),
      output: item.answer ?? undefined,
      seconds: item.duration_ms / 1000,
    })),
  }));
}

/** One suite for each run. */
export function comparisonJunit(comparison: Comparison): string {
  const { runs, cases } = comparison;
  return document(runs.map(({ label, model, select }, index) => ({
    name: label,
    model,
    select,
    caveats: comparisonCaveats(comparison),
    cases: cases.flatMap(({ dataset, name, results }) => {
      const result = results[index];
      return result
        ? [{
          dataset,
          name,
          status: result.status,
          message: result.reason ?? "",
        }]
        : [];
    }),
  })));
}
