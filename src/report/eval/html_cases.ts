/** The list of cases on the HTML page, with each trial's checks, files and transcript. */
import { Buffer } from "node:buffer";
import { caseKey, type CheckResult, type HeldResult } from "../../eval/log/result.ts";
import { countStatuses, trialsByCase } from "../../eval/summary/report.ts";
import type { Entry, TracedFile } from "../../eval/trial/trace.ts";
import { writtenFiles } from "../../eval/workspace/paths.ts";
import { formatBytes } from "../../support/files.ts";
import { counted, number } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { definitions, soft } from "./html_page.ts";
import { causeOf, checkName, type ListedCase, type Section, STATUS_WORDS } from "./sections.ts";

const MOST_FILES = 50;
const FILE_CHARACTERS = 100_000;
/** The limit for all files together, because a larger page is slow to open. */
const PAGE_CHARACTERS = 10_000_000;

/** Any other kind of entry is labelled with its own name. */
const SPEAKERS: Partial<Record<Entry["kind"], string>> = { assistant: "Model", failure: "Failed" };

/** The files that each trial wrote. The trials that did not pass get the room on the page first. */
function fileLists(trials: HeldResult[]): Map<HeldResult, Content> {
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

  const inOrder = trials.toSorted((a, b) => Number(a.status === "pass") - Number(b.status === "pass"));
  return new Map(inOrder.map((trial) => [trial, listOf(trial)]));
}

const badge = (status: string): Content => markup`<span class="badge ${status}">${status}</span>`;

function fold(classes: string, status: string, title: string, note: string, body: Content): Content {
  const summary = markup`<summary>${badge(status)}${title}<small>${note}</small></summary>`;
  return markup`<details class="${classes}">${summary}<div>${body}</div></details>\n`;
}

function checkLine(check: CheckResult): Content {
  return markup`<p>${badge(check.status)}${checkName(check)} <span class="soft">${check.reason}</span></p>`;
}

function entryBlock({ kind, name, text, delegated }: Entry): Content {
  const classes = `entry ${kind}${delegated ? " delegated" : ""}`;
  const speaker = SPEAKERS[kind] ?? kind[0]!.toUpperCase() + kind.slice(1);
  return markup`<div class="${classes}"><b>${speaker} ${name}</b><pre>${text}</pre></div>`;
}

function trialHtml(trial: HeldResult, files: Content, isAlone: boolean): Content {
  const { checks, duration_ms, usage } = trial;
  const tokens = usage.input_tokens + usage.output_tokens;
  const cost = tokens > 0 && `${(duration_ms / 1000).toFixed(1)} s, ${number(tokens)} tokens`;
  const transcript = trial.readRecord().trace.transcript.map(entryBlock);
  const body = [checks.map(checkLine), files, markup`<h4>Transcript <small>${cost}</small></h4>`, transcript];
  const title = `Run ${trial.attempt}${trial.baseline ? " without skills" : ""}`;
  return isAlone ? body : fold("run", trial.status, title, causeOf(trial), body);
}

function caseFold(item: ListedCase, trials: Content): Content {
  const { status, stage, title, repeats, cause, details } = item;
  const note = [repeats, cause || item.skills_loaded.join(", ")].filter(Boolean).join(" · ");
  const rows = details.map(([label, text]) => [label, markup`<pre class="${label}">${text}</pre>`] as const);
  const shown = item.partly_checked ? "partly" : status;
  return fold(`case ${status}`, shown, title, note, [stage && definitions(rows), trials]);
}

/** The check boxes filter the cases through the style sheet. Without its run, a case shows only its checks. */
export function caseList({ cases, run }: Section, id: string): Content {
  const trials = new Map(run && trialsByCase(run).map((all, at) => [caseKey(run.header.cases[at]!), all]));
  const files = fileLists(cases.flatMap((item) => trials.get(caseKey(item)) ?? []));
  const folds = cases.map((item, index) => {
    const own = trials.get(caseKey(item));
    const runs = own?.map((trial) => trialHtml(trial, files.get(trial), own.length === 1));
    const heading = item.dataset !== cases[index - 1]?.dataset && markup`<h3>${item.dataset}</h3>\n`;
    return [heading, caseFold(item, runs ?? item.checks.map(checkLine))];
  });
  const counts = countStatuses(cases);
  const filters = STATUS_WORDS.filter(([, word]) => counts[word] > 0).map(([status, word]) =>
    markup`<label><input type="checkbox" class="show-${status}" checked> ${counts[word]} ${word}</label>`
  );
  return markup`<section id="${id}"><h2>Cases</h2>${filters}\n${folds}</section>`;
}
