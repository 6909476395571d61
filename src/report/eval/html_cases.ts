import { countStatuses, type Report, trialsByCase } from "../../eval/report.ts";
import { caseKey, type CheckResult, type HeldResult, type Run, type Status } from "../../eval/result.ts";
import type { Entry } from "../../eval/trace.ts";
import { fileLists } from "./html_files.ts";
import { type Content, type Markup, markup } from "./html_page.ts";
import {
  cause,
  checkName,
  cluesOf,
  number,
  repeatsOf,
  type ShownCase,
  STATUS_WORDS,
  titleOf,
} from "./wording.ts";

const SPEAKERS: Record<Entry["kind"], string> = {
  user: "User",
  assistant: "Model",
  skill: "Skill",
  call: "Call",
  result: "Result",
  failure: "Failed",
  notice: "Notice",
};

function badge(status: Status | "partly"): Markup {
  return markup`<span class="badge ${status}">${status}</span>`;
}

function fold(
  classes: string,
  status: Status | "partly",
  title: string,
  note: string,
  body: Content,
): Markup {
  const summary = markup`<summary>${badge(status)}${title}<small>${note}</small></summary>`;
  return markup`<details class="${classes}">${summary}<div>${body}</div></details>\n`;
}

function checkLine(check: CheckResult): Markup {
  return markup`<p>${badge(check.status)}${checkName(check)} <span class="soft">${check.reason}</span></p>`;
}

function entryBlock({ kind, name, text, delegated }: Entry): Markup {
  return markup`<div class="entry ${kind}${delegated && " delegated"}"><b>${
    SPEAKERS[kind]
  } ${name}</b><pre>${text}</pre></div>`;
}

function trialBody({ checks, readDetails, duration_ms, usage }: HeldResult, files: Content): Content {
  const tokens = usage.input_tokens + usage.output_tokens;
  const cost = tokens > 0 && `${(duration_ms / 1000).toFixed(1)} s, ${number(tokens)} tokens`;
  return [
    checks.map(checkLine),
    files,
    markup`<h4>Transcript <small>${cost}</small></h4>`,
    readDetails().transcript.map(entryBlock),
  ];
}

function caseFold(
  item: ShownCase,
  trials: HeldResult[],
  repeat: number,
  files: Map<HeldResult, Content>,
): Markup {
  const notes = [repeatsOf(item, repeat), cause(item) || item.skills_loaded.join(", ")].filter(
    Boolean,
  );
  const clues = cluesOf(item).map(([label, text]) =>
    markup`<dt>${label}</dt><dd><pre class="${label}">${text}</pre></dd>`
  );
  const runs = trials.map((trial) => {
    const body = trialBody(trial, files.get(trial));
    const title = `Run ${trial.attempt}${trial.baseline ? " without skills" : ""}`;
    return trials.length === 1 ? body : fold("run", trial.status, title, cause(trial), body);
  });
  const body = [item.stage && markup`<dl>${clues}</dl>`, runs];
  return fold(
    `case ${item.status}`,
    item.partly_checked ? "partly" : item.status,
    titleOf(item),
    notes.join(" · "),
    body,
  );
}

/** The cases with their transcripts and files. The style sheet makes the check boxes filter them. */
export function caseList({ repeat }: Report, cases: ShownCase[], run: Run, id: string): Markup {
  const grouped = trialsByCase(run);
  const trials = new Map(run.header.cases.map((planned, index) => [caseKey(planned), grouped[index]!]));
  const files = fileLists(cases.flatMap((item) => trials.get(caseKey(item))!));
  const folds = cases.map((item, index) => [
    item.dataset !== cases[index - 1]?.dataset && markup`<h3>${item.dataset}</h3>\n`,
    caseFold(item, trials.get(caseKey(item))!, repeat, files),
  ]);
  const counts = countStatuses(cases);
  const filters = STATUS_WORDS.filter(([, word]) => counts[word] > 0).map(([status, word]) =>
    markup`<label><input type="checkbox" class="show-${status}" checked> ${counts[word]} ${word}</label>`
  );
  return markup`<section id="${id}"><h2>Cases</h2>${filters}\n${folds}</section>`;
}
