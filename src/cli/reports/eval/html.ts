import type { Comparison } from "../../../eval/comparison.ts";
import type { Report } from "../../../eval/report.ts";
import type { Run } from "../../../eval/result.ts";
import { caseList } from "./html_cases.ts";
import { cells, chart, charts, statusBar, table } from "./html_charts.ts";
import { type Content, type Markup, markup, page } from "./html_page.ts";
import {
  comparisonTables,
  factsOf,
  NO_MODEL,
  number,
  outcomeOf,
  percent,
  range,
  setupLine,
  STATUS_WORDS,
  tally,
} from "./wording.ts";

const NAMES_LISTED = 30;
/** The others have a chart or a figure of their own. */
const LISTED_FACTS = ["Usage", "Flaky", "Not run", "Checks"];

function figure(tone: string | false, value: string, label: string): Markup {
  return markup`<div class="${tone}"><b>${value}</b><small>${label}</small></div>`;
}

function overview(report: Report): Markup {
  const { pass_rate, interval, summary } = report;
  const figures = [
    figure(false, percent(pass_rate), `pass rate${interval ? ` (95% interval ${range(interval)})` : ""}`),
    STATUS_WORDS.map(([status, word]) => figure(summary[word] > 0 && status, number(summary[word]), word)),
  ];
  const facts = factsOf(report, NAMES_LISTED).filter(([label]) => LISTED_FACTS.includes(label)).toReversed()
    .map(([label, text]) => markup`<dt>${label}</dt><dd>${text}</dd>`);
  return markup`<section><div class="figures">${figures}</div>${
    statusBar(summary)
  }<dl>${facts}</dl></section>\n`;
}

export function reportHtml(report: Report, run: Run): string {
  return page(`agent eval: ${tally(report.summary)}`, [
    markup`<h1>Skill evaluation</h1>`,
    markup`<p class="soft">${setupLine(report)} · <a href="#cases">cases and transcripts</a></p>`,
    report.model === null && markup`<p class="warning">${NO_MODEL}</p>`,
    overview(report),
    charts(report),
    caseList(report, run),
  ]);
}

function comparedCase({ dataset, name, results }: Comparison["cases"][number]): Content {
  const outcomes = results.map((result) =>
    markup`<td class="${result?.status}">${outcomeOf(result)}<br><small>${result?.reason}</small></td>`
  );
  return [cells([dataset, name]), outcomes];
}

export function comparisonHtml(comparison: Comparison): string {
  const { runs, cases } = comparison;
  const [totals, changes] = comparisonTables(comparison);
  return page("agent eval: comparison", [
    markup`<h1>Comparison</h1>`,
    chart("Pass rate", runs.map((run) => [run.label, statusBar(run.summary), percent(run.pass_rate)])),
    table(totals.title, totals.head, totals.rows.map(cells)),
    table(changes.title, changes.head, cases.filter(({ differs }) => differs).map(comparedCase)),
    table("The same in every run", changes.head, cases.filter(({ differs }) => !differs).map(comparedCase)),
  ]);
}
