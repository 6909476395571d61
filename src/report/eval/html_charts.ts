import { type Counts, countStatuses, type Report } from "../../eval/report.ts";
import { sum } from "../../support/numbers.ts";
import { type Content, type Markup, markup } from "./html_page.ts";
import {
  changeOf,
  confusionCounts,
  number,
  percent,
  plural,
  skillTable,
  stageCounts,
  STATUS_WORDS,
} from "./wording.ts";

const MOST_CONFUSIONS = 8;

type Segment = [tone: string, value: number];
type Row = [label: Content, bar: Markup, value: string];

function bar(segments: Segment[], whole: number): Markup {
  const parts = segments.filter(([, value]) => value > 0)
    .map(([tone, value]) =>
      markup`<i class="${tone}" style="width:${(100 * value / whole).toFixed(2)}%"></i>`
    );
  return markup`<div class="bar" aria-hidden="true">${parts}</div>`;
}

export function statusBar(counts: Counts): Markup {
  const segments = STATUS_WORDS.map(([status, word]): Segment => [status, counts[word]]);
  return bar(segments, sum(Object.values(counts)));
}

function card(title: string, body: Content): Markup {
  return markup`<section><h2>${title}</h2>${body}</section>\n`;
}

export function chart(title: string, rows: Row[], note?: string): Content {
  const lines = rows.map(([label, bar, value]) => markup`<span>${label}</span>${bar}<span>${value}</span>`);
  const footer = note && markup`<p><small>${note}</small></p>`;
  return rows.length > 0 && card(title, markup`<div class="chart">${lines}</div>${footer}`);
}

export function table(title: string, head: string[], rows: Content[]): Markup {
  const lines = [head.map((cell) => markup`<th>${cell}</th>`), ...rows].map((row) =>
    markup`<tr>${row}</tr>\n`
  );
  return card(title, rows.length > 0 && markup`<table>${lines}</table>`);
}

export function cells(texts: (string | number)[]): Markup[] {
  return texts.map((text) => markup`<td>${text}</td>`);
}

function countChart(title: string, counts: [string, number][], note?: string): Content {
  const most = Math.max(...counts.map(([, count]) => count));
  return chart(
    title,
    counts.map(([label, count]) => [label, bar([["fail", count]], most), number(count)]),
    note,
  );
}

function datasetChart({ cases }: Report): Content {
  const datasets = [...Map.groupBy(cases, ({ dataset }) => dataset)];
  return datasets.length > 1 && chart(
    "Datasets",
    datasets.map(([name, items]) => {
      const counts = countStatuses(items);
      return [name, statusBar(counts), `${counts.passed}/${items.length}`];
    }),
  );
}

function disclosureChart({ disclosure }: Report): Content {
  if (!disclosure?.everything) return false;
  const { catalogue, instructions, files, everything } = disclosure;
  const whole = Math.max(everything, catalogue + instructions + files);
  const row = (
    label: string,
    tone: string,
    tokens: number,
  ): Row => [label, bar([[tone, tokens]], whole), number(tokens)];
  return chart("Disclosure", [
    row("1 · Catalogue", "one", catalogue),
    row("2 · Instructions", "two", instructions),
    row("3 · Files", "three", files),
    row("Loading everything", "skipped", everything),
  ], "Estimated tokens in an average run.");
}

function baselineChart({ baseline }: Report): Content {
  return baseline && chart("Baseline", [
    ["With skills", bar([["pass", baseline.after]], 1), percent(baseline.after)],
    ["Without", bar([["skipped", baseline.before]], 1), percent(baseline.before)],
  ], `On the answers of ${plural(baseline.cases, "case")}. Lift: ${changeOf(baseline)}.`);
}

function skillChart(report: Report): Content {
  const { title, head } = skillTable(report);
  const rate = (value: number | null, tone: string): Markup =>
    markup`<td><div class="rate">${percent(value)}${bar([[tone, value ?? 0]], 1)}</div></td>`;
  const rows = report.skills.map(({ skill, precision, recall, right, missed, wrong }) => [
    cells([skill]),
    rate(precision, "one"),
    rate(recall, "three"),
    cells([right, missed, wrong]),
  ]);
  return rows.length > 0 && table(title, head, rows);
}

function coverageCard({ coverage }: Report): Markup {
  const part = (missing: string[], all: number, noun: string, verb: string): Content => {
    const items = missing.map((name) => markup`<li>${name}</li>`);
    const list = markup`<details><summary>${missing.length} not ${verb}</summary><ul>${items}</ul></details>`;
    const reached = all - missing.length;
    return all > 0 && [
      markup`<p>${reached} of ${plural(all, noun)} ${verb}</p>${bar([["one", reached]], all)}`,
      markup`<div class="soft">${missing.length > 0 && list}</div>`,
    ];
  };
  const { skills, references, unreached_skills: unreached, unread_references: unread } = coverage;
  const parts = [
    part(unreached, skills, "skill", "loaded"),
    unread && part(unread, references, "reference file", "read"),
  ];
  return card("Coverage", parts);
}

export function charts(report: Report): Markup {
  const cards = [
    datasetChart(report),
    countChart("Where cases went wrong", stageCounts(report)),
    countChart("Most confused", confusionCounts(report).slice(0, MOST_CONFUSIONS), "Expected → loaded."),
    disclosureChart(report),
    baselineChart(report),
    coverageCard(report),
  ];
  return markup`<div class="grid">${cards}</div>\n${skillChart(report)}`;
}
