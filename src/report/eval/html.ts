/** An eval and a comparison, as one HTML page with figures and bar charts, and no script. */
import * as wording from "./run_wording.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { decide, isBlamed } from "../../eval/summary/gate.ts";
import { type Counts, countStatuses, type Report } from "../../eval/summary/report.ts";
import { counted, number, sum } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { percent } from "../numbers.ts";
import { caseList, type Row, rowsOf } from "./html_cases.ts";
import { bar, card, chart, type ChartRow, definitions, fold, page, soft, table } from "./html_page.ts";
import { PARTLY, type Section, STATUS_WORDS } from "./sections.ts";
import * as tables from "./tables.ts";

const MOST_CONFUSIONS = 8;
const NAMES_LISTED = 30;
/** These facts have a chart or a figure of their own. */
const CHARTED_FACTS = [
  "Confused",
  "Disclosure",
  "Not reached",
  "Not read",
  "Stages",
  "Baseline",
  "Pass rate",
];

const warning = (text: string): Content => markup`<p class="warning">${text}</p>`;

function statusBar(counts: Counts): Content {
  const segments = STATUS_WORDS.map(([status, word]) => [status, counts[word]]);
  return bar(Object.fromEntries(segments), sum(Object.values(counts)));
}

function overview(report: Report): Content {
  const { pass_rate, summary, partly_checked } = report;
  const figure = (tone: string, value: string, label: string): Content =>
    markup`<div class="${tone}"><b>${value}</b><small>${label}</small></div>`;
  const [, basis] = wording.factsOf(report, 0).find(([label]) => label === "Pass rate") ?? [];
  const figures = [
    figure("", percent(wording.isIncomplete(report) ? null : pass_rate), "pass rate"),
    STATUS_WORDS.map(([status, word]) =>
      figure(summary[word] > 0 ? status : "", number(summary[word]), word)
    ),
    partly_checked > 0 && figure("error", number(partly_checked), `of the skipped ${PARTLY}`),
  ];
  return markup`<section><div class="figures">${figures}</div>${statusBar(summary)}${
    soft(basis)
  }</section>\n`;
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
  const reached = all - missing.length;
  return all > 0 && [
    markup`<p>${reached} of ${counted(all, noun)} ${verb}</p>${bar({ one: reached }, all)}`,
    missing.length > 0 && fold("soft", `${missing.length} not ${verb}`, markup`<ul>${items}</ul>`),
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
    // With --since, most skills are left out on purpose.
    !report.since && card("Coverage", [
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
  return table({ ...tables.skillTable(report), rows });
}

/** It is green only if every case was decided. */
function verdictOnChange(report: Report): Content {
  const { outcome } = decide(report.cases, { mayBeEmpty: true });
  const tone = report.cases.some(isBlamed) ? "fail" : outcome === "passed" ? "pass" : "error";
  return report.against && markup`<p class="verdict ${tone}">${wording.againstSummary(report)}</p>`;
}

/** What a reader must know before the cases: the result, how far it can be trusted, and how to record again. */
function resultOf({ report, recordCommand }: Section): Content {
  return [
    soft(wording.setupLine(report)),
    report.since && soft(wording.sinceSummary(report.since)),
    verdictOnChange(report),
    overview(report),
    wording.warningsOf(report).map(warning),
    recordCommand &&
    markup`<section><p>${wording.HOW_TO_RECORD}</p><pre class="rerun">${recordCommand}</pre></section>`,
  ];
}

function analysis(report: Report): Content {
  const facts = wording.factsOf(report, NAMES_LISTED).filter(([label]) => !CHARTED_FACTS.includes(label));
  const reasons = report.since && card("Why these cases ran", wording.sinceReasons(report.since).map(soft));
  return [
    markup`<div class="grid">${card("Run", definitions(facts.toReversed()))}${reasons}${
      charts(report)
    }</div>\n`,
    skillChart(report),
    table(tables.liftTable(report)),
    table(tables.staleTable(report)),
  ];
}

/** Every page starts with its result, goes on to the cases, and ends with the charts. */
function resultPage(title: string, heading: string, result: Content, cases: Content, rest: Content): string {
  const top = markup`<header><h1>${heading}</h1><a href="#charts">Charts and figures</a></header>`;
  return page(`agent eval: ${title}`, [top, result, cases, markup`<div id="charts">${rest}</div>`]);
}

export function reportHtml(sections: Section[]): string {
  const reports = sections.map(({ report }) => report);
  const isAlone = sections.length === 1;
  const heading = ({ runtime }: Report): Content => !isAlone && markup`<h2 class="part">${runtime}</h2>`;
  const results = sections.map((one) => markup`<div>${heading(one.report)}${resultOf(one)}</div>`);
  const against = reports[0]?.against;
  const labels = isAlone ? [] : reports.map(({ runtime }) => runtime);
  return resultPage(
    wording.tally(countStatuses(reports.flatMap(({ cases }) => cases))),
    "Skill evaluation",
    markup`<div class="grid">${results}</div>`,
    caseList("Cases", rowsOf(sections), labels, against && wording.refName(against)),
    [
      reports.map((report) => [heading(report), analysis(report)]),
      !isAlone && tables.runtimeTables(sections).toReversed().map(table),
    ],
  );
}

/** Each run gets a card, because a table of runs would push the change off a narrow screen. */
function runCards({ head: [, ...labels], rows }: tables.Table): Content {
  return rows.map(([run, ...cells]) => card(run!, definitions(cells.map((cell, at) => [labels[at]!, cell]))));
}

export function comparisonHtml(comparison: Comparison, rows: Row[]): string {
  const { runs } = comparison;
  const rates = runs.map((run): ChartRow => [run.label, statusBar(run.summary), percent(run.pass_rate)]);
  return resultPage(
    "comparison",
    "Comparison",
    [wording.comparisonCaveats(comparison).map(warning), chart("Pass rate", rates)],
    caseList(tables.comparedCases(comparison).title, rows, runs.map(({ label }) => label)),
    markup`<div class="grid">${runCards(tables.comparedRuns(comparison))}</div>`,
  );
}
