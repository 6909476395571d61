import type { Counts, Report } from "../../../eval/report.ts";
import { countStatuses } from "../../../eval/report.ts";
import { type Content, type Markup, markup } from "./html_page.ts";
import { changeOf, number, percent, plural, skillTable, stageCounts } from "./wording.ts";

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

export function statusBar({ passed, failed, errored, skipped }: Counts): Markup {
  return bar(
    [["pass", passed], ["fail", failed], ["error", errored], ["skipped", skipped]],
    passed + failed + errored + skipped,
  );
}

export function chart(title: string, rows: Row[], note?: string): Content {
  const cells = rows.map(([label, bar, value]) => markup`<span>${label}</span>${bar}<span>${value}</span>`);
  return rows.length > 0 &&
    markup`<section><h2>${title}</h2><div class="chart">${cells}</div>${
      note && markup`<p><small>${note}</small></p>`
    }</section>\n`;
}

export function table(title: string, head: string[], rows: Markup[]): Content {
  return markup`<section><h2>${title}</h2>${
    rows.length > 0 && markup`<table><tr>${
      head.map((cell) => markup`<th>${cell}</th>`)
    }</tr>\n${rows.map((row) => markup`<tr>${row}</tr>\n`)}</table>`
  }</section>\n`;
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
  const rows = report.skills.map(({ skill, precision, recall, right, missed, wrong }) =>
    markup`<td>${skill}</td>${rate(precision, "one")}${rate(recall, "three")}${
      [right, missed, wrong].map((count) => markup`<td>${count}</td>`)
    }`
  );
  return rows.length > 0 && table(title, head, rows);
}

export function charts(report: Report): Markup {
  const pairs = report.confusions.slice(0, MOST_CONFUSIONS)
    .map((
      { expected, loaded, count },
    ): [string, number] => [`${expected ?? "no skill"} → ${loaded ?? "no skill"}`, count]);
  return markup`<div class="grid">${[
    datasetChart(report),
    countChart("Where cases went wrong", stageCounts(report)),
    countChart("Most confused", pairs, "Expected → loaded."),
    disclosureChart(report),
    baselineChart(report),
  ]}</div>\n${skillChart(report)}`;
}
