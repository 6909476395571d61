/** An eval and a comparison, as one HTML page with no script. */
import * as wording from "./run_wording.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { countStatuses, type Report } from "../../eval/summary/report.ts";
import { type Content, markup } from "../markup.ts";
import { percent } from "../numbers.ts";
import { outcomeOf } from "./case_wording.ts";
import { caseList } from "./html_cases.ts";
import { chart, charts, overview, statusBar } from "./html_charts.ts";
import { card, definitions, page, table } from "./html_page.ts";
import type { Section } from "./sections.ts";
import * as tables from "./tables.ts";

const warning = (text: string): Content => markup`<p class="warning">${text}</p>`;

function sinceCard({ since }: Report): Content {
  if (!since) return null;
  const reasons = wording.sinceReasons(since).map((reason) => markup`<p class="soft">${reason}</p>`);
  return markup`<section><p>${wording.sinceSummary(since)}</p>${reasons}</section>`;
}

function sectionHtml(section: Section, id: string): Content {
  const { report, recordCommand } = section;
  const stale = tables.staleTable(report);
  return [
    markup`<p class="soft">${wording.setupLine(report)} · <a href="#${id}">cases and transcripts</a></p>`,
    wording.warningsOf(report).map(warning),
    sinceCard(report),
    overview(report),
    stale.rows.length > 0 && table(stale),
    recordCommand &&
    markup`<section><p>${wording.HOW_TO_RECORD}</p><pre class="rerun">${recordCommand}</pre></section>`,
    charts(report),
    caseList(section, id),
  ];
}

export function reportHtml(sections: Section[]): string {
  const counts = countStatuses(sections.flatMap(({ report }) => report.cases));
  const body = sections.length === 1 ? sectionHtml(sections[0]!, "cases") : [
    tables.runtimeTables(sections).map(table),
    sections.map((section, index) => [
      markup`<h1 class="part">${section.report.runtime}</h1>`,
      sectionHtml(section, `cases-${index}`),
    ]),
  ];
  return page(`agent eval: ${wording.tally(counts)}`, [markup`<h1>Skill evaluation</h1>`, body]);
}

/** Each run gets a card, because a table of runs would push the change off a narrow screen. */
function runCards({ head: [, ...labels], rows }: tables.Table): Content {
  const cards = rows.map(([run, ...values]) =>
    card(run!, definitions(values.map((value, at) => [labels[at]!, value])))
  );
  return markup`<div class="grid">${cards}</div>`;
}

function sideBySide(item: Comparison["cases"][number], labels: string[]): Content {
  const { dataset, name, prompt, results } = item;
  const sides = results.map((result, index) =>
    markup`<div class="entry ${result?.status ?? "skipped"}"><b>${labels[index]}: ${outcomeOf(result)}</b>
<p class="soft">${result?.reason}</p><pre>${result?.answer}</pre></div>`
  );
  return markup`<h3>${name} <small>${dataset}</small></h3><pre>${prompt}</pre><div class="sides">${sides}</div>\n`;
}

export function comparisonHtml(comparison: Comparison): string {
  const { runs, cases } = comparison;
  const labels = tables.labelsOf(comparison);
  const changed = cases.filter(({ differs }) => differs).map((item) => sideBySide(item, labels));
  return page("agent eval: comparison", [
    markup`<h1>Comparison</h1>`,
    wording.comparisonCaveats(comparison).map(warning),
    chart("Pass rate", runs.map((run) => [run.label, statusBar(run.summary), percent(run.pass_rate)])),
    runCards(tables.comparedRuns(comparison)),
    card(tables.comparedCases(comparison).title, changed),
    table(tables.outcomeTable("The same in every run", labels, cases.filter(({ differs }) => !differs))),
  ]);
}
