import type { Comparison } from "../../eval/comparison.ts";
import { countStatuses, type Report } from "../../eval/report.ts";
import { caseList } from "./html_cases.ts";
import { cells, chart, charts, statusBar, table } from "./html_charts.ts";
import { type Content, type Markup, markup, page } from "./html_page.ts";
import { caseRows, type Part, runtimeTables } from "./runtimes.ts";
import { sinceReasons, sinceSummary } from "./since.ts";
import { HOW_TO_RECORD, staleTable } from "./stale.ts";
import {
  basisOf,
  caveatsOf,
  comparisonCaveats,
  comparisonTables,
  factsOf,
  NO_MODEL,
  number,
  outcomeOf,
  PARTLY,
  percent,
  range,
  setupLine,
  STATUS_WORDS,
  tally,
  titleOf,
} from "./wording.ts";

const NAMES_LISTED = 30;
/** The others have a chart or a figure of their own. */
const LISTED_FACTS = ["Usage", "Flaky", "Not checked", "Not run", "Checks"];

function figure(tone: string | false, value: string, label: string): Markup {
  return markup`<div class="${tone}"><b>${value}</b><small>${label}</small></div>`;
}

function overview(report: Report): Markup {
  const { pass_rate, interval, summary } = report;
  const figures = [
    figure(
      false,
      percent(pass_rate),
      `pass rate${interval ? ` (95% interval ${range(interval)}), ${basisOf(report)}` : ""}`,
    ),
    STATUS_WORDS.map(([status, word]) => figure(summary[word] > 0 && status, number(summary[word]), word)),
    report.partly_checked > 0 && figure("error", number(report.partly_checked), `of the skipped ${PARTLY}`),
  ];
  const facts = factsOf(report, NAMES_LISTED).filter(([label]) => LISTED_FACTS.includes(label)).toReversed()
    .map(([label, text]) => markup`<dt>${label}</dt><dd>${text}</dd>`);
  return markup`<section><div class="figures">${figures}</div>${
    statusBar(summary)
  }<dl>${facts}</dl></section>\n`;
}

function partHtml({ report, cases, run, recordCommand }: Part, id: string): Content {
  const { since } = report;
  const stale = staleTable(report);
  return [
    markup`<p class="soft">${setupLine(report)} · <a href="#${id}">cases and transcripts</a></p>`,
    [...report.model === null ? [NO_MODEL] : [], ...caveatsOf(report)].map((text) =>
      markup`<p class="warning">${text}</p>`
    ),
    since &&
    markup`<section><p>${sinceSummary(since)}</p>${
      sinceReasons(since).map((reason) => markup`<p class="soft">${reason}</p>`)
    }</section>`,
    overview(report),
    stale.rows.length > 0 && table(stale.title, stale.head, stale.rows.map(cells)),
    recordCommand &&
    markup`<section><p>${HOW_TO_RECORD}</p><pre class="rerun">${recordCommand}</pre></section>`,
    charts(report),
    caseList(report, cases, run, id),
  ];
}

function runtimesHtml(parts: Part[]): Content {
  const [cases, totals] = runtimeTables(parts);
  return [
    table(
      cases.title,
      cases.head,
      caseRows(parts).map(({ item, results }) => comparedCase({ ...item, results })),
    ),
    table(totals.title, totals.head, totals.rows.map(cells)),
    parts.map((
      part,
      index,
    ) => [markup`<h1 class="part">${part.report.runtime}</h1>`, partHtml(part, `cases-${index}`)]),
  ];
}

export function reportHtml(parts: Part[]): string {
  return page(`agent eval: ${tally(countStatuses(parts.flatMap(({ report }) => report.cases)))}`, [
    markup`<h1>Skill evaluation</h1>`,
    parts.length > 1 ? runtimesHtml(parts) : partHtml(parts[0]!, "cases"),
  ]);
}

type Compared = Comparison["cases"][number];

function comparedCase(item: Omit<Compared, "differs">): Content {
  const outcomes = item.results.map((result) =>
    markup`<td class="${result?.status}">${outcomeOf(result)}</td>`
  );
  return [cells([item.dataset, titleOf(item)]), outcomes];
}

/** A table of runs would push the change off a narrow screen. */
function runCard([, ...labels]: string[], [run, ...values]: string[]): Markup {
  const facts = values.map((value, at) => value && markup`<dt>${labels[at]}</dt><dd>${value}</dd>`);
  return markup`<section><h2>${run}</h2><dl>${facts}</dl></section>`;
}

function sideBySide({ dataset, name, prompt, results }: Compared, labels: string[]): Markup {
  const sides = results.map((result, index) =>
    markup`<div class="entry ${result?.status ?? "skipped"}"><b>${labels[index]}: ${outcomeOf(result)}</b>
<p class="soft">${result?.reason}</p><pre>${result?.answer}</pre></div>`
  );
  return markup`<h3>${name} <small>${dataset}</small></h3><pre>${prompt}</pre><div class="sides">${sides}</div>\n`;
}

export function comparisonHtml(comparison: Comparison): string {
  const { runs, cases } = comparison;
  const [totals, changes] = comparisonTables(comparison);
  const labels = runs.map(({ label }) => label);
  const changed = cases.filter(({ differs }) => differs).map((item) => sideBySide(item, labels));
  return page("agent eval: comparison", [
    markup`<h1>Comparison</h1>`,
    comparisonCaveats(comparison).map((text) => markup`<p class="warning">${text}</p>`),
    chart("Pass rate", runs.map((run) => [run.label, statusBar(run.summary), percent(run.pass_rate)])),
    markup`<div class="grid">${totals.rows.map((row) => runCard(totals.head, row))}</div>`,
    markup`<section><h2>${changes.title}</h2>${changed}</section>`,
    table("The same in every run", changes.head, cases.filter(({ differs }) => !differs).map(comparedCase)),
  ]);
}
