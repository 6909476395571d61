import { type CaseReport, type Report, trialsByCase } from "../../../eval/report.ts";
import type { CheckResult, Run, Status, TrialResult } from "../../../eval/result.ts";
import type { Entry } from "../../../eval/trace.ts";
import { type Content, type Markup, markup } from "./html_page.ts";
import { cause, checkName, number, repeatsOf, STATUS_WORDS } from "./wording.ts";

const SPEAKERS: Record<Entry["kind"], string> = {
  user: "User",
  assistant: "Model",
  skill: "Skill",
  call: "Call",
  result: "Result",
  failure: "Failed",
  notice: "Notice",
};

function badge(status: Status): Markup {
  return markup`<span class="badge ${status}">${status}</span>`;
}

function fold(classes: string, status: Status, title: string, note: string, body: Content): Markup {
  const summary = markup`<summary>${badge(status)}${title}<small>${note}</small></summary>`;
  return markup`<details class="${classes}">${summary}<div>${body}</div></details>\n`;
}

function checkLine(check: CheckResult): Markup {
  return markup`<p>${badge(check.status)}${checkName(check)} <span class="soft">${check.reason}</span></p>`;
}

function entryBlock({ kind, name, text }: Entry): Markup {
  return markup`<div class="entry ${kind}"><b>${SPEAKERS[kind]} ${name}</b><pre>${text}</pre></div>`;
}

function trialBody({ checks, transcript, duration_ms, usage }: TrialResult): Content {
  const tokens = usage.input_tokens + usage.output_tokens;
  const cost = tokens > 0 && `${(duration_ms / 1000).toFixed(1)} s, ${number(tokens)} tokens`;
  return [
    checks.map(checkLine),
    markup`<h4>Transcript <small>${cost}</small></h4>`,
    transcript.map(entryBlock),
  ];
}

function trialFold(trial: TrialResult): Markup {
  const title = `Run ${trial.attempt}${trial.baseline ? " without skills" : ""}`;
  return fold("run", trial.status, title, cause(trial), trialBody(trial));
}

function caseFold(item: CaseReport, trials: TrialResult[], repeat: number): Markup {
  const notes = [repeatsOf(item, repeat), cause(item) || item.skills_loaded.join(", ")].filter(Boolean);
  const body = trials.map(trials.length === 1 ? trialBody : trialFold);
  return fold(`case ${item.status}`, item.status, item.name, notes.join(" · "), body);
}

/** Every case with its transcripts. The style sheet makes the check boxes filter them. */
export function caseList({ cases, summary, repeat }: Report, run: Run): Markup {
  const trials = trialsByCase(run);
  const folds = cases.map((item, index) => [
    item.dataset !== cases[index - 1]?.dataset && markup`<h3>${item.dataset}</h3>\n`,
    caseFold(item, trials[index]!, repeat),
  ]);
  const filters = STATUS_WORDS.filter(([, word]) => summary[word] > 0).map(([status, word]) =>
    markup`<label><input type="checkbox" id="show-${status}" checked> ${summary[word]} ${word}</label>`
  );
  return markup`<section id="cases"><h2>Cases</h2>${filters}\n${folds}</section>`;
}
