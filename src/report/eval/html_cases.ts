/** The list of cases on the HTML page, with each trial's checks, files and transcript. */
import { Buffer } from "node:buffer";
import { caseKey, type CheckResult, type HeldResult, type Status } from "../../eval/log/result.ts";
import { type ComparedCase, withTrials } from "../../eval/summary/comparison.ts";
import type { Entry, TracedFile } from "../../eval/trial/trace.ts";
import { writtenFiles } from "../../eval/workspace/paths.ts";
import { formatBytes } from "../../support/files.ts";
import { counted, number } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { card, definitions, soft } from "./html_page.ts";
import {
  causeOf,
  checkName,
  type ListedCase,
  type Section,
  STATUS_WORDS,
  titleOf,
  withText,
} from "./sections.ts";
import { outcomeOf } from "./tables.ts";

/** A case as one variant ran it. A JSON report gives no trials. */
type Side = ComparedCase & Partial<Pick<ListedCase, "skills_loaded" | "repeats" | "details">>;
/** A case on every variant. A side is undefined if its run lacks the case. */
export type Row = (Side | undefined)[];
type FileLists = Map<HeldResult, Content>;

/** The choices of the filter by status. */
const VIEWS = { problem: "not passed", differs: "differ", ...Object.fromEntries(STATUS_WORDS), all: "all" };
const WORST_FIRST = ["fail", "error", "skipped", "pass"];
const FIRST_LISTED = ["differs", ...WORST_FIRST];

const MOST_FILES = 50;
const FILE_CHARACTERS = 100_000;
/** The limit for all files together, because a larger page is slow to open. */
const PAGE_CHARACTERS = 10_000_000;

/** Any other kind of entry is labelled with its own name. */
const SPEAKERS: Partial<Record<Entry["kind"], string>> = { assistant: "Model", failure: "Failed" };

/** The files that each trial wrote. The trials that did not pass get the room on the page first. */
function fileLists(trials: HeldResult[]): FileLists {
  let room = PAGE_CHARACTERS;

  function fileFold({ path, size, text = "", problem }: TracedFile): Content {
    // The text is copied through a buffer, because a slice would keep all of it in memory.
    const shown = Buffer.from(text.slice(0, Math.min(room, FILE_CHARACTERS))).toString();
    room -= shown.length;
    const rest = text.length - shown.length;
    const cut = rest > 0 && `${counted(rest, "more character")} left out. --keep saves the files.`;
    const body = [shown && markup`<pre>${shown}</pre>`, soft(problem ?? cut)];
    const summary = markup`<summary>${path}<small>${formatBytes(size)}</small></summary>`;
    return markup`<details class="file">${summary}${body}</details>`;
  }

  function listOf(trial: HeldResult): Content {
    const { files = [], paths } = trial.readRecord().trace;
    const names = paths && new Set(writtenFiles(paths));
    const written = files.filter(({ path }) => names?.has(path) ?? true);
    const more = (names?.size ?? written.length) - MOST_FILES;
    const folds = [written.slice(0, MOST_FILES).map(fileFold), more > 0 && soft(`And ${more} more.`)];
    return written.length > 0 && markup`<h4>Files written</h4>${folds}`;
  }

  return new Map(trials.toSorted(worstFirst).map((trial) => [trial, listOf(trial)]));
}

const badge = (word: string): Content => markup`<span class="badge ${word}">${word}</span>`;

const worstFirst = (a: { status: Status }, b: { status: Status }): number =>
  WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status);

function checkLines(checks: CheckResult[]): Content {
  return checks.toSorted(worstFirst).map((check) =>
    markup`<p class="check">${badge(check.status)}<span><b>${checkName(check)}</b> ${check.reason}</span></p>`
  );
}

function entryBlock({ kind, name, text, delegated }: Entry): Content {
  const classes = `entry ${kind}${delegated ? " delegated" : ""}`;
  const speaker = SPEAKERS[kind] ?? kind[0]!.toUpperCase() + kind.slice(1);
  return markup`<div class="${classes}"><b>${speaker} ${name}</b><pre>${text}</pre></div>`;
}

/** The checks of a case's only trial are already shown as those of the case. */
function trialFold(trial: HeldResult, files: Content, isAlone: boolean, isOpen: boolean): Content {
  const { status, checks, attempt, baseline, duration_ms, usage } = trial;
  const tokens = usage.input_tokens + usage.output_tokens;
  const cost = tokens > 0 && `${(duration_ms / 1000).toFixed(1)} s, ${number(tokens)} tokens`;
  const title = isAlone ? "Transcript" : [badge(status), `Run ${attempt}`, baseline && " without skills"];
  const summary = markup`<summary>${title}<small>${cost}</small><small>${
    !isAlone && causeOf(trial)
  }</small></summary>`;
  const body = [!isAlone && checkLines(checks), trial.readRecord().trace.transcript.map(entryBlock), files];
  return markup`<details class="run"${isOpen && " open"}>${summary}${body}</details>`;
}

/** The verdict and the trials are two blocks, so that the transcripts of several sides start level. */
function sideHtml(side: Side | undefined, label: string | undefined, files: FileLists): Content {
  const { status, checks = [], details = [], trials = [], prompt, answer } = side ?? {};
  const heading = label !== undefined &&
    markup`<h3 class="${status}">${label}: ${outcomeOf(side ?? null)}</h3>${soft(side && causeOf(side))}`;
  // The checks are listed in full, and a transcript has the prompt and the answer.
  const facts = details.length > 0
    ? details.filter(([name]) => name !== "failed")
    : withText(trials.length > 0 ? [] : [["prompt", prompt], ["answer", answer]]);
  const rows = facts.map(([name, text]) => [name, markup`<pre class="${name}">${text}</pre>`] as const);
  // A lone failure keeps its transcript closed, so that the next failures stay in sight.
  const opened = heading || facts.length === 0 ? trials.find((trial) => trial.status === status) : undefined;
  const runs = trials.map((trial) =>
    trialFold(trial, files.get(trial), trials.length === 1, trial === opened)
  );
  return markup`<div><div>${heading}${checkLines(checks)}${definitions(rows)}</div><div>${runs}</div></div>`;
}

/** The skills that the case expected or loaded, on any side. */
function skillsOf(row: Row): string[] {
  const trials = row.flatMap((side) => side?.trials ?? []);
  const loaded = [...row, ...trials].flatMap((one) => one?.skills_loaded ?? []);
  return [...new Set([...loaded, ...trials.flatMap(({ selection }) => selection.missed)])];
}

/** The keys of `VIEWS` under which the case is shown. It has passed only if it did on every side. */
function viewsOf(row: Row): string[] {
  const problems = row.filter((side) => side?.status !== "pass").map((side) => side?.status ?? "skipped");
  const differs = new Set(row.map((side) => outcomeOf(side ?? null))).size > 1;
  return [
    "all",
    problems.length > 0 ? "problem" : "pass",
    ...new Set(problems),
    ...differs ? ["differs"] : [],
  ];
}

/** Among equals, a case that failed on the last side comes first, because that is the newest run. */
function inOrder(rows: Row[]): Row[] {
  const rank = (row: Row): number => FIRST_LISTED.findIndex((view) => viewsOf(row).includes(view));
  const last = (row: Row) => row.at(-1) ?? { status: "skipped" as const };
  return rows.toSorted((a, b) => rank(a) - rank(b) || worstFirst(last(a), last(b)));
}

function summaryHtml(row: Row, showsDataset: boolean): Content {
  const item = row.findLast(Boolean)!;
  const badges = row.map((side) => badge(side?.partly_checked ? "partly" : side?.status ?? "absent"));
  const cause = row.map((side) => side && causeOf(side)).findLast(Boolean) ?? skillsOf(row).join(", ");
  const note = [showsDataset && item.dataset, row.length === 1 && item.repeats, cause].filter(Boolean);
  return markup`<summary>${badges}<span>${titleOf(item)} <small>${note.join(" · ")}</small></span></summary>`;
}

/** The style sheet does the filtering. A skill's class is a number, so that its name never enters a style. */
function filters(rows: Row[], skills: string[]): Content {
  const counts = Map.groupBy(rows.flatMap(viewsOf), (view) => view);
  const first = counts.has("problem") ? "problem" : "all";
  const buttons = Object.entries(VIEWS).filter(([view]) => counts.has(view)).map(([view, words]) => {
    const input = markup`<input type="radio" name="view" value="is-${view}"${view === first && " checked"}>`;
    return markup`<label>${input} ${words} <small>${number(counts.get(view)!.length)}</small></label>`;
  });
  const options = skills.map((skill, at) => markup`<option value="skill-${at}">${skill}</option>`);
  const menu = markup`<select aria-label="Skill"><option>Every skill</option>${options}</select>`;
  const rules = [...[...counts.keys()].map((view) => `is-${view}`), ...skills.map((_, at) => `skill-${at}`)]
    .map((name) => `.filters:has([value=${name}]:checked) ~ .case:not(.${name}) { display: none; }\n`);
  return markup`<style>${rules}</style><div class="filters">${buttons}${skills.length > 0 && menu}</div>\n`;
}

/** `labels` names the sides, if there are several. The first case is open, unless all of them passed. */
export function caseList(title: string, rows: Row[], labels: string[]): Content {
  const files = fileLists(rows.flat().flatMap((side) => side?.trials ?? []));
  const skills = [...new Set(rows.flatMap(skillsOf))].sort();
  const showsDataset = new Set(rows.flat().flatMap((side) => side?.dataset ?? [])).size > 1;
  const folds = inOrder(rows).map((row, index) => {
    const views = viewsOf(row);
    const own = skillsOf(row).map((skill) => `skill-${skills.indexOf(skill)}`);
    const classes = ["case", ...views.map((view) => `is-${view}`), ...own].join(" ");
    const sides = row.map((side, at) => sideHtml(side, labels[at], files));
    const body = [summaryHtml(row, showsDataset), markup`<div class="sides">${sides}</div>`];
    return markup`<details class="${classes}"${
      index === 0 && views.includes("problem") && " open"
    }>${body}</details>\n`;
  });
  const legend = labels.length > 1 && soft(`From left to right: ${labels.join(", ")}.`);
  const total = markup`<p class="soft shown"> of ${counted(rows.length, "case")} shown</p>`;
  return card(title, rows.length > 0 && [legend, filters(rows, skills), folds, total]);
}

/** Each case that any section lists, with a side for every section. */
export function rowsOf(sections: Section[]): Row[] {
  const lookups = sections.map(({ report, cases, run }) => {
    const listed = new Map(cases.map((item) => [caseKey(item), item]));
    const all = withTrials(report, run ? [run] : []).cases;
    return new Map(all.map((item) => [caseKey(item), { ...item, ...listed.get(caseKey(item)) }]));
  });
  const keys = new Set(sections.flatMap(({ cases }) => cases.map(caseKey)));
  return [...keys].map((key) => lookups.map((lookup) => lookup.get(key)));
}
