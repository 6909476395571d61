/** An eval and a comparison, as one HTML page with figures and bar charts, and no script. */
import * as wording from "./run_wording.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { type Counts, countStatuses, type Report } from "../../eval/summary/report.ts";
import { counted, number, sum } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { percent, range } from "../numbers.ts";
import { caseList } from "./html_cases.ts";
import { bar, card, chart, type ChartRow, definitions, page, soft, table } from "./html_page.ts";
import { PARTLY, type Section, STATUS_WORDS } from "./sections.ts";
import * as tables from "./tables.ts";

const MOST_CONFUSIONS = 8;
const NAMES_LISTED = 30;
/** The other facts have a chart or a figure of their own. */
const LISTED_FACTS = ["Usage", "Flaky", "Not checked", "Not run", "Checks"];

const warning = (text: string): Content => markup`<p class="warning">${text}</p>`;

function statusBar(counts: Counts): Content {
  const segments = STATUS_WORDS.map(([status, word]) => [status, counts[word]]);
  return bar(Object.fromEntries(segments), sum(Object.values(counts)));
}

function overview(report: Report): Content {
  const { pass_rate, interval, summary, partly_checked } = report;
  const figure = (tone: string, value: string, label: string): Content =>
    markup`<div class="${tone}"><b>${value}</b><small>${label}</small></div>`;
  const basis = interval ? ` (95% interval ${range(interval)}), ${wording.basisOf(report)}` : "";
  const figures = [
    figure("", percent(pass_rate), `pass rate${basis}`),
    STATUS_WORDS.map(([status, word]) =>
      figure(summary[word] > 0 ? status : "", number(summary[word]), word)
    ),
    partly_checked > 0 && figure("error", number(partly_checked), `of the skipped ${PARTLY}`),
  ];
  const facts = wording.factsOf(report, NAMES_LISTED).filter(([label]) => LISTED_FACTS.includes(label));
  const below = [statusBar(summary), definitions(facts.toReversed())];
  return markup`<section><div class="figures">${figures}</div>${below}</section>\n`;
}

function countChart(title: string, counts: wording.Count[], note?: string): Content {
  const most = Math.max(...counts.map(([, count]) => count));
  return chart(title, counts.map(([label, fail]) => [label, bar({ fail }, most), number(fail)]), note);
}

function datasetChart({ cases }: Report): Content {
  const rows = [...Map.groupBy(cases, ({ dataset }) => dataset)].map(([name, items]): ChartRow => {
    const counts = countStatuses(items);
    return [name, statusBar(counts), `${counts.passed}/${items.length}`];
  });
  return rows.length > 1 && chart("Datasets", rows);
}

function disclosureChart({ disclosure }: Report): Content {
  if (!disclosure?.everything) return false;
  const { catalogue, instructions, files, everything } = disclosure;
  const whole = Math.max(everything, catalogue + instructions + files);
  return chart("Disclosure", [
    ["1 · Catalogue", bar({ one: catalogue }, whole), number(catalogue)],
    ["2 · Instructions", bar({ two: instructions }, whole), number(instructions)],
    ["3 · Files", bar({ three: files }, whole), number(files)],
    ["Loading everything", bar({ skipped: everything }, whole), number(everything)],
  ], "Estimated tokens in an average run.");
}

function coverageBar(missing: string[], all: number, noun: string, verb: string): Content {
  const items = missing.map((name) => markup`<li>${name}</li>`);
  const list = markup`<details><summary>${missing.length} not ${verb}</summary><ul>${items}</ul></details>`;
  const reached = all - missing.length;
  return all > 0 && [
    markup`<p>${reached} of ${counted(all, noun)} ${verb}</p>${bar({ one: reached }, all)}`,
    markup`<div class="soft">${missing.length > 0 && list}</div>`,
  ];
}

function charts(report: Report): Content {
  const { baseline, coverage: { skills, references, unreached_skills, unread_references } } = report;
  const confusions = wording.confusionCounts(report).slice(0, MOST_CONFUSIONS);
  return [
    datasetChart(report),
    countChart("Where cases went wrong", wording.stageCounts(report)),
    countChart("Most confused", confusions, "Expected → loaded."),
    disclosureChart(report),
    baseline && chart("Baseline", [
      ["With skills", bar({ pass: baseline.after }), percent(baseline.after)],
      ["Without", bar({ skipped: baseline.before }), percent(baseline.before)],
    ], `On the answers of ${counted(baseline.cases, "case")}. Lift: ${wording.changeOf(baseline)}.`),
    card("Coverage", [
      coverageBar(unreached_skills, skills, "skill", "loaded"),
      unread_references && coverageBar(unread_references, references, "reference file", "read"),
    ]),
  ];
}

function skillChart(report: Report): Content {
  const rate = (value: number | null, tone: string): Content =>
    markup`<div class="rate">${percent(value)}${bar({ [tone]: value ?? 0 })}</div>`;
  const rows = report.skills.map(({ skill, precision, recall, right, missed, wrong }) => {
    return [skill, rate(precision, "one"), rate(recall, "three"), right, missed, wrong];
  });
  return rows.length > 0 && table({ ...tables.skillTable(report), rows });
}

function sectionHtml(section: Section, id: string): Content {
  const { report, report: { since }, recordCommand } = section;
  const stale = tables.staleTable(report);
  return [
    soft(markup`${wording.setupLine(report)} · <a href="#${id}">cases and transcripts</a>`),
    wording.warningsOf(report).map(warning),
    since &&
    markup`<section><p>${wording.sinceSummary(since)}</p>${wording.sinceReasons(since).map(soft)}</section>`,
    overview(report),
    stale.rows.length > 0 && table(stale),
    recordCommand &&
    markup`<section><p>${wording.HOW_TO_RECORD}</p><pre class="rerun">${recordCommand}</pre></section>`,
    markup`<div class="grid">${charts(report)}</div>\n`,
    skillChart(report),
    caseList(section, id),
  ];
}

export function reportHtml(sections: Section[]): string {
  const counts = countStatuses(sections.flatMap(({ report }) => report.cases));
  const part = (section: Section, index: number): Content =>
    markup`<h1 class="part">${section.report.runtime}</h1>${sectionHtml(section, `cases-${index}`)}`;
  const body = sections.length === 1
    ? sectionHtml(sections[0]!, "cases")
    : [tables.runtimeTables(sections).map(table), sections.map(part)];
  return page(`agent eval: ${wording.tally(counts)}`, [markup`<h1>Skill evaluation</h1>`, body]);
}

/** Each run gets a card, because a table of runs would push the change off a narrow screen. */
function runCards({ head: [, ...labels], rows }: tables.Table): Content {
  return rows.map(([run, ...cells]) => card(run!, definitions(cells.map((cell, at) => [labels[at]!, cell]))));
}

export function comparisonHtml(comparison: Comparison): string {
  const { runs, cases } = comparison;
  const changed = cases.filter(({ differs }) => differs).map(({ dataset, name, prompt, results }) => {
    const sides = results.map((result, index) => [
      markup`<div class="entry ${result?.status ?? "skipped"}">`,
      markup`<b>${runs[index]!.label}: ${tables.outcomeOf(result)}</b>\n`,
      markup`${soft(result?.reason)}<pre>${result?.answer}</pre></div>`,
    ]);
    return markup`<h3>${name} <small>${dataset}</small></h3><pre>${prompt}</pre><div class="sides">${sides}</div>\n`;
  });
  return page("agent eval: comparison", [
    markup`<h1>Comparison</h1>`,
    wording.comparisonCaveats(comparison).map(warning),
    chart("Pass rate", runs.map((run) => [run.label, statusBar(run.summary), percent(run.pass_rate)])),
    markup`<div class="grid">${runCards(tables.comparedRuns(comparison))}</div>`,
    card(tables.comparedCases(comparison).title, changed),
    table(tables.outcomeTable("The same in every run", runs, cases.filter(({ differs }) => !differs))),
  ]);
}
