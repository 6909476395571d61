/** The HTML page's frame, its style sheet, and the blocks that it is built from. */
import { type Content, Markup, markup } from "../markup.ts";
import type { Table } from "./tables.ts";

const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2330; --soft: #5d6879; --line: #e1e5eb;
  --pass: #1a7f4b; --fail: #cf3339; --error: #a86400; --skipped: #778193;
  --one: #2f6bd8; --two: #8250df; --three: #0e8f9b; }
@media (prefers-color-scheme: dark) { :root { --page: #11151c; --card: #1a202a; --ink: #e5e9f0; --soft: #9aa5b5;
  --line: #2c3542; --pass: #4cc38a; --fail: #ff7378; --error: #f0b04a; --one: #6ea2ff; --two: #b392f0; --three: #3cc6d2; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 72rem; padding: 2rem 1rem 4rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; }
h1 { margin: 0; font-size: 1.6rem; } h2 { margin: 0 0 .75rem; font-size: 1rem; } h2.part { margin: 1.5rem 0 0; font-size: 1.25rem; }
h3 { margin: .5rem 0 0; font-size: .95rem; color: var(--tone); } h4 { margin: 1rem 0 .25rem; font-size: .9rem; }
p { margin: .25rem 0; } small, .soft, th, dt { color: var(--soft); }
section { margin-top: 1rem; padding: 1.1rem 1.25rem; background: var(--card); border: 1px solid var(--line);
  border-radius: 10px; overflow-x: auto; }
.grid { display: flex; flex-wrap: wrap; gap: 0 1rem; } .grid > * { flex: 1 1 24rem; min-width: 0; }
a { color: var(--one); } ul { margin: .25rem 0; max-height: 12rem; overflow: auto; }
.figures { display: flex; flex-wrap: wrap; gap: .25rem clamp(1rem, 3vw, 2.5rem); margin-bottom: .6rem; }
.figures small { display: block; }
.figures b { display: block; font-size: 1.9rem; line-height: 1.2; color: var(--tone, inherit); }
.pass { --tone: var(--pass); } .fail, .failure { --tone: var(--fail); } .error, .notice { --tone: var(--error); }
.needed { --tone: var(--pass); } .harmful { --tone: var(--fail); } .undecided { --tone: var(--error); }
.skipped, .untested { --tone: var(--skipped); } .one, .user { --tone: var(--one); } .two, .skill { --tone: var(--two); }
.three, .assistant { --tone: var(--three); } .call, .result { --tone: var(--skipped); }
.warning { margin-top: 1rem; padding: .6rem 1rem; border-left: 4px solid var(--error); background: var(--card); }
.bar { display: flex; height: .7rem; min-width: 4rem; border-radius: 4px; background: var(--line); overflow: hidden; }
.bar + p { margin-top: .6rem; font-size: .85rem; } .bar i { background: var(--tone); }
.chart { display: grid; grid-template-columns: fit-content(45%) 1fr max-content; gap: .4rem .8rem; align-items: center; }
.chart > :nth-child(3n) { text-align: right; font-variant-numeric: tabular-nums; }
.rate { display: grid; grid-template-columns: 3rem 1fr; align-items: center; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: break-word; }
th, td { padding: .35rem 1rem .35rem 0; text-align: left; border-bottom: 1px solid var(--line); color: var(--tone); }
th { font-weight: 500; font-size: .85rem; color: var(--soft); } tr:last-child td { border: 0; }
dl { display: grid; grid-template-columns: fit-content(35%) 1fr; gap: .3rem 1.5rem; margin: .5rem 0 0; align-items: baseline; } dd { margin: 0; }
dt { overflow-wrap: normal; }
dl:empty, .soft:empty { display: none; } h2 + dl { margin: 0; }
.filters { display: flex; flex-wrap: wrap; align-items: center; gap: .4rem; margin: .5rem 0 .75rem; counter-reset: shown; }
label, select { max-width: 14rem; padding: .2rem .6rem; border: 1px solid var(--line); border-radius: 6px;
  background: var(--card); font: inherit; }
label:has(:checked) { border-color: var(--one); } label, summary { cursor: pointer; } input { margin: 0; }
.case { border-top: 1px solid var(--line); counter-increment: shown; } .shown::before { content: counter(shown); }
.case > summary, .check { display: flex; align-items: baseline; } .case > summary { padding: .45rem 0; }
.case > summary::before { content: "▸"; flex: 0 0 1.2rem; } .case[open] > summary::before { content: "▾"; }
.case:not([open]) > summary > :last-child { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.sides { padding: 0 0 1rem 1.2rem; } .run { margin-top: .5rem; } summary small { margin-left: .5rem; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); gap: 0 1.5rem; }
.sides > div { display: grid; grid-row: span 2; grid-template-rows: subgrid; }
.badge { display: inline-block; flex: none; width: 4.3rem; font-size: .75rem; font-weight: 700; color: var(--tone);
  text-transform: uppercase; }
.entry { margin: .4rem 0; padding: .1rem .75rem; border-left: 3px solid var(--tone); }
.source pre { max-height: none; } .source .entry { background: color-mix(in srgb, var(--tone) 12%, transparent); }
.entry.delegated { margin-left: 1.5rem; }
.entry b { color: var(--tone); font-size: .8rem; }
pre { margin: 0; max-height: 18rem; overflow: auto; white-space: pre-wrap; font: 13px/1.45 ui-monospace, monospace; }
b.is-regressed, b.is-new-and-failing { color: var(--fail); } b.is-fixed { color: var(--pass); }
.verdict { margin: .75rem 0 0; font-size: 1.2rem; font-weight: 700; color: var(--tone); }
.partly { --tone: var(--error); } .rerun { user-select: all; } .file { margin: .3rem 0; } .file pre { max-height: 30rem; padding: .5rem .75rem; background: var(--page); }
@media (max-width: 40rem) { section { padding: .75rem; } .sides { padding-left: 0; } .badge { width: 3.8rem; }
  .case > summary { flex-wrap: wrap; } .case > summary > :last-child { flex: 1 0 12rem; min-width: 0; }
  .case > summary small { display: block; margin: 0; overflow: hidden; text-overflow: ellipsis; }
  .sides > :has(h3.fail) { order: -1; } }
`;

/** The security policy forbids every script and request, in case some text ever gets past the escaping. */
export function page(title: string, body: Content): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
${body}
</body>
</html>
`.text;
}

export const soft = (text: Content): Content => markup`<p class="soft">${text}</p>`;
export const small = (text: Content): Content => markup`<small>${text}</small>`;
export const badge = (word: string): Content => markup`<span class="badge ${word}">${word}</span>`;

export function fold(classes: string, summary: Content, body: Content, isOpen = false): Content {
  return markup`<details class="${classes}"${
    isOpen && " open"
  }><summary>${summary}</summary>${body}</details>`;
}

export function card(title: string, body: Content): Content {
  return markup`<section><h2>${title}</h2>${body}</section>\n`;
}

/** Entries with an empty value are left out. */
export function definitions(entries: (readonly [label: string, value: Content])[]): Content {
  const items = entries.map(([label, value]) => value && markup`<dt>${label}</dt><dd>${value}</dd>`);
  return markup`<dl>${items}</dl>`;
}

export function table({ title, head, rows, statuses }: Table<Content>): Content {
  const td = (cell: Content, status?: string) =>
    markup`<td${status && markup` class="${status}"`}>${cell}</td>`;
  const cells = rows.map((row, index) => row.map((cell, column) => td(cell, statuses?.[index]?.[column])));
  const heads = head.map((cell) => markup`<th>${cell}</th>`);
  const lines = [heads, ...cells].map((row) => markup`<tr>${row}</tr>\n`);
  return rows.length > 0 && card(title, markup`<table>${lines}</table>`);
}

/** Each key of `segments` is a class of the style sheet that sets a colour, and its value is a part of `whole`. */
export function bar(segments: Record<string, number>, whole = 1): Content {
  const width = (value: number): string => (100 * value / whole).toFixed(2);
  const parts = Object.entries(segments)
    .map(([tone, value]) => value > 0 && markup`<i class="${tone}" style="width:${width(value)}%"></i>`);
  return markup`<div class="bar" aria-hidden="true">${parts}</div>`;
}

export type ChartRow = [label: string, bar: Content, value: string];

export function chart(title: string, rows: ChartRow[], note = ""): Content {
  const lines = rows.map(([label, bar, value]) => markup`<span>${label}</span>${bar}<span>${value}</span>`);
  const footer = note && markup`<p><small>${note}</small></p>`;
  return rows.length > 0 && card(title, markup`<div class="chart">${lines}</div>${footer}`);
}
