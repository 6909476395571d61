/** The list of cases on the HTML page: their order, and the filters by status and by skill. */
import { caseKey, type Run } from "../../eval/log/result.ts";
import { withTrials } from "../../eval/summary/comparison.ts";
import { buildReport } from "../../eval/summary/report.ts";
import { counted, number } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { badge, card, fold, small, soft } from "./html_page.ts";
import { fileLists, type Side, sideHtml, worstFirst } from "./html_side.ts";
import { causeOf, type Section, STANDINGS, standingWord, titleOf } from "./sections.ts";
import { outcomeOf } from "./tables.ts";

/** A case on every variant. A side is undefined if its run lacks the case. */
export type Row = (Side | undefined)[];

/** The kinds of case, in the order of the list. A case may be of several kinds. */
const KINDS = [...STANDINGS, "differ", "failed", "errored", "skipped", "passed"];
const PROBLEM_KINDS = { fail: "failed", error: "errored", skipped: "skipped" };
const NOT_PASSED = "not passed";

/** The choices of the filter that show the case. It has passed only if it did on every side. */
function kindsOf(row: Row): string[] {
  const statuses = row.map((side) => side?.status ?? "skipped").filter((status) => status !== "pass");
  const kinds = [
    ...row.flatMap((side) => side?.standing ?? []),
    ...statuses.map((one) => PROBLEM_KINDS[one]),
  ];
  if (new Set(row.map((side) => outcomeOf(side ?? null))).size > 1) kinds.push("differ");
  return [...new Set(kinds), statuses.length > 0 ? NOT_PASSED : "passed", "all"];
}

const classOf = (kind: string): string => `is-${kind.replaceAll(" ", "-")}`;

/** The skills that the case expected or loaded, on any side. */
function skillsOf(row: Row): string[] {
  const trials = row.flatMap((side) => side?.trials ?? []);
  const loaded = [...row, ...trials].flatMap((one) => one?.skills_loaded ?? []);
  return [...new Set([...loaded, ...trials.flatMap(({ selection }) => selection.missed)])];
}

/** Among equals, a case that failed on the last side comes first, because that is the newest run. */
function inOrder(rows: Row[]): Row[] {
  const rank = (row: Row): number =>
    Math.min(...kindsOf(row).map((kind) => KINDS.indexOf(kind)).filter((at) => at >= 0));
  const last = (row: Row) => row.at(-1) ?? { status: "skipped" as const };
  return rows.toSorted((a, b) => rank(a) - rank(b) || worstFirst(last(a), last(b)));
}

function summaryOf(row: Row, showsDataset: boolean): Content {
  const item = row.findLast(Boolean)!;
  const badges = row.map((side) => badge(side?.partly_checked ? "partly" : side?.status ?? "absent"));
  const standings = row.map((side) =>
    side?.standing && markup`<b class="${classOf(side.standing)}">${side.standing}</b> `
  );
  const cause = row.map((side) => side && causeOf(side)).findLast(Boolean) ?? skillsOf(row).join(", ");
  const note = [showsDataset && item.dataset, row.length === 1 && item.repeats, cause].filter(Boolean);
  return markup`${badges}<span>${standings}${titleOf(item)} ${small(note.join(" · "))}</span>`;
}

/** The style sheet does the filtering. A skill's class is a number, so that its name never enters a style. */
function filters(rows: Row[], skills: string[]): Content {
  const counts = Map.groupBy(rows.flatMap(kindsOf), (kind) => kind);
  const kinds = [NOT_PASSED, ...KINDS, "all"].filter((kind) => counts.has(kind));
  const chosen = counts.has(NOT_PASSED) ? NOT_PASSED : "all";
  const buttons = kinds.map((kind) => {
    const input = markup`<input type="radio" name="kind" value="${classOf(kind)}"${
      kind === chosen && " checked"
    }>`;
    return markup`<label>${input} ${kind} ${small(number(counts.get(kind)!.length))}</label>`;
  });
  const options = skills.map((skill, at) => markup`<option value="skill-${at}">${skill}</option>`);
  const menu = markup`<select aria-label="Skill"><option>Every skill</option>${options}</select>`;
  const rules = [...kinds.map(classOf), ...skills.map((_, at) => `skill-${at}`)]
    .map((name) => `.filters:has([value=${name}]:checked) ~ .case:not(.${name}) { display: none; }\n`);
  return markup`<style>${rules}</style><div class="filters">${buttons}${skills.length > 0 && menu}</div>\n`;
}

/** `labels` names the sides, if there are several. The first case is open, unless it passed. */
export function caseList(title: string, rows: Row[], labels: string[], ref?: string): Content {
  const sides = rows.flat().filter((side) => side !== undefined);
  const files = fileLists(sides.flatMap(({ trials = [], atRef }) => [...trials, ...atRef?.trials ?? []]));
  const skills = [...new Set(rows.flatMap(skillsOf))].sort();
  const showsDataset = new Set(sides.map(({ dataset }) => dataset)).size > 1;

  function columnsOf(side: Side | undefined, at: number): Content {
    if (!side?.atRef) return sideHtml(side, labels[at], files);
    const prefix = labels[at] ? `${labels[at]}, ` : "";
    return [sideHtml(side, `${prefix}now`, files), sideHtml(side.atRef, `${prefix}at ${ref}`, files)];
  }

  const folds = inOrder(rows).map((row, index) => {
    const kinds = kindsOf(row);
    const classes = [
      "case",
      ...kinds.map(classOf),
      ...skillsOf(row).map((name) => `skill-${skills.indexOf(name)}`),
    ];
    const body = markup`<div class="sides">${row.map(columnsOf)}</div>`;
    return fold(
      classes.join(" "),
      summaryOf(row, showsDataset),
      body,
      index === 0 && kinds.includes(NOT_PASSED),
    );
  });
  const legend = labels.length > 1 && soft(`From left to right: ${labels.join(", ")}.`);
  const total = markup`<p class="soft shown"> of ${counted(rows.length, "case")} shown</p>`;
  return card(title, rows.length > 0 && [legend, filters(rows, skills), folds, total]);
}

/** The cases that ran at the ref, summed up as if that were a run of its own. */
function sidesAtRef({ header, rounds = [] }: Run): Map<string, Side> {
  const trials = Map.groupBy(rounds.filter(({ round }) => round !== "rerun"), caseKey);
  const first = rounds.filter(({ round }) => round === "ref").map((trial) => ({
    ...trial,
    round: undefined,
  }));
  const cases = header.cases.filter((item) => trials.has(caseKey(item)));
  const report = buildReport({
    header: { ...header, cases, against: undefined, baseline: false },
    trials: first,
  });
  return new Map(report.cases.map((item) => [caseKey(item), { ...item, trials: trials.get(caseKey(item)) }]));
}

/** Each case that any section lists, with a side for every section. */
export function rowsOf(sections: Section[]): Row[] {
  const lookups = sections.map(({ report, cases, run }) => {
    const listed = new Map(cases.map((item) => [caseKey(item), item]));
    const atRef = run && sidesAtRef(run);
    return new Map(
      withTrials(report, run ? [run] : []).cases.map((item): [string, Side] => {
        const key = caseKey(item);
        return [key, { ...item, ...listed.get(key), standing: standingWord(item), atRef: atRef?.get(key) }];
      }),
    );
  });
  const keys = new Set(sections.flatMap(({ cases }) => cases.map(caseKey)));
  return [...keys].map((key) => lookups.map((lookup) => lookup.get(key)));
}
