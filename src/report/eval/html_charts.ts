/** The figures and bar charts at the top of the HTML page. */
import * as wording from "./run_wording.ts";
import { type Counts, countStatuses, type Report } from "../../eval/summary/report.ts";
import { sum } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { number, percent, plural, range } from "../numbers.ts";
import { PARTLY } from "./case_wording.ts";
import { card, definitions, table } from "./html_page.ts";
import { skillTable } from "./tables.ts";

const MOST_CONFUSIONS = 8;
const NAMES_LISTED = 30;
/** The other facts have a chart or a figure of their own. */
const LISTED_FACTS = ["Usage", "Flaky", "Not checked", "Not run", "Checks"];

/** A tone is a class of the style sheet that sets a colour. */
type Segment = [tone: string, value: number];
type Row = [label: string, bar: Content, value: string];

function bar(whole: number, ...segments: Segment[]): Content {
  const parts = segments.map(([tone, value]) =>
    value > 0 && markup`<i class="${tone}" style="width:${(100 * value / whole).toFixed(2)}%"></i>`
  );
  return markup`<div class="bar" aria-hidden="true">${parts}</div>`;
}

export function statusBar(counts: Counts): Content {
  return bar(
    sum(Object.values(counts)),
    ...wording.STATUS_WORDS.map(([status, word]): Segment => [status, counts[word]]),
  );
}

export function chart(title: string, rows: Row[], note?: string): Content {
  const lines = rows.map(([label, bar, value]) => markup`<span>${label}</span>${bar}<span>${value}</span>`);
  const footer = note && markup`<p><small>${note}</small></p>`;
  return rows.length > 0 && card(title, markup`<div class="chart">${lines}</div>${footer}`);
}

export function overview(report: Report): Content {
  const { pass_rate, interval, summary, partly_checked } = report;
  const figure = (tone: string | false, value: string, label: string): Content =>
    markup`<div class="${tone}"><b>${value}</b><small>${label}</small></div>`;
  const basis = interval ? ` (95% interval ${range(interval)}), ${wording.basisOf(report)}` : "";
  const figures = [
    figure(false, percent(pass_rate), `pass rate${basis}`),
    wording.STATUS_WORDS.map(([status, word]) =>
      figure(summary[word] > 0 && status, number(summary[word]), word)
    ),
    partly_checked > 0 && figure("error", number(partly_checked), `of the skipped ${PARTLY}`),
  ];
  const facts = wording.factsOf(report, NAMES_LISTED).filter(([label]) => LISTED_FACTS.includes(label))
    .toReversed();
  const below = [statusBar(summary), definitions(facts)];
  return markup`<section><div class="figures">${figures}</div>${below}</section>\n`;
}

function countChart(title: string, counts: wording.Count[], note?: string): Content {
  const most = Math.max(...counts.map(([, count]) => count));
  return chart(
    title,
    counts.map(([label, count]) => [label, bar(most, ["fail", count]), number(count)]),
    note,
  );
}

function datasetChart({ cases }: Report): Content {
  const rows = [...Map.groupBy(cases, ({ dataset }) => dataset)].map(([name, items]): Row => {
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
    ["1 · Catalogue", bar(whole, ["one", catalogue]), number(catalogue)],
    ["2 · Instructions", bar(whole, ["two", instructions]), number(instructions)],
    ["3 · Files", bar(whole, ["three", files]), number(files)],
    ["Loading everything", bar(whole, ["skipped", everything]), number(everything)],
  ], "Estimated tokens in an average run.");
}

function baselineChart({ baseline }: Report): Content {
  return baseline && chart("Baseline", [
    ["With skills", bar(1, ["pass", baseline.after]), percent(baseline.after)],
    ["Without", bar(1, ["skipped", baseline.before]), percent(baseline.before)],
  ], `On the answers of ${plural(baseline.cases, "case")}. Lift: ${wording.changeOf(baseline)}.`);
}

function skillChart(report: Report): Content {
  const rate = (value: number | null, tone: string): Content =>
    markup`<div class="rate">${percent(value)}${bar(1, [tone, value ?? 0])}</div>`;
  const rows = report.skills.map(({ skill, precision, recall, right, missed, wrong }) => {
    return [skill, rate(precision, "one"), rate(recall, "three"), right, missed, wrong];
  });
  return rows.length > 0 && table({ ...skillTable(report), rows });
}

function coverageBar(missing: string[], all: number, noun: string, verb: string): Content {
  const items = missing.map((name) => markup`<li>${name}</li>`);
  const list = markup`<details><summary>${missing.length} not ${verb}</summary><ul>${items}</ul></details>`;
  const reached = all - missing.length;
  return all > 0 && [
    markup`<p>${reached} of ${plural(all, noun)} ${verb}</p>${bar(all, ["one", reached])}`,
    markup`<div class="soft">${missing.length > 0 && list}</div>`,
  ];
}

export function charts(report: Report): Content {
  const { skills, references, unreached_skills, unread_references } = report.coverage;
  const cards = [
    datasetChart(report),
    countChart("Where cases went wrong", wording.stageCounts(report)),
    countChart(
      "Most confused",
      wording.confusionCounts(report).slice(0, MOST_CONFUSIONS),
      "Expected → loaded.",
    ),
    disclosureChart(report),
    baselineChart(report),
    card("Coverage", [
      coverageBar(unreached_skills, skills, "skill", "loaded"),
      unread_references && coverageBar(unread_references, references, "reference file", "read"),
    ]),
  ];
  return markup`<div class="grid">${cards}</div>\n${skillChart(report)}`;
}
