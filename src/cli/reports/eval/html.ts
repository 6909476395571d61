import type { Comparison } from "../../../eval/comparison.ts";
import { type CaseReport, type Report, trialsByCase } from "../../../eval/report.ts";
import type { Entry, Run, Status, TrialResult } from "../../../eval/result.ts";
import { chart, charts, statusBar, table } from "./html_charts.ts";
import { type Markup, markup, page } from "./html_page.ts";
import {
  cause,
  checkName,
  comparisonTables,
  factsOf,
  NO_MODEL,
  number,
  percent,
  range,
  repeatsOf,
  setupLine,
  tally,
} from "./wording.ts";

const NAMES_LISTED = 30;
/** These have a chart or a figure of their own. */
const CHARTED_FACTS = ["Confused", "Disclosure", "Stages", "Baseline", "Pass rate"];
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

function trialBody({ checks, transcript, duration_ms, usage }: TrialResult): Markup {
  const tokens = usage.input_tokens + usage.output_tokens;
  return markup`${
    checks.map((check) =>
      markup`<p>${badge(check.status)}${checkName(check)} <span class="soft">${check.reason}</span></p>`
    )
  }
<h4>Transcript ${
    tokens > 0 && markup`<small>${(duration_ms / 1000).toFixed(1)} s, ${number(tokens)} tokens</small>`
  }</h4>
${
    transcript.map(({ kind, name, text }) =>
      markup`<div class="entry ${kind}"><b>${SPEAKERS[kind]} ${name}</b><pre>${text}</pre></div>`
    )
  }`;
}

function caseDetails(item: CaseReport, trials: TrialResult[], repeat: number): Markup {
  const body = trials.length === 1
    ? trialBody(trials[0]!)
    : trials.map((trial) =>
      markup`<details><summary>${badge(trial.status)}Run ${trial.attempt}${
        trial.baseline && " without skills"
      }<small>${cause(trial)}</small></summary>${trialBody(trial)}</details>`
    );
  const notes = [repeatsOf(item, repeat), cause(item) || item.skills_loaded.join(", ")].filter(Boolean).join(
    " · ",
  );
  return markup`<details class="case ${item.status}"><summary>${
    badge(item.status)
  }${item.name}<small>${notes}</small></summary><div>${body}</div></details>\n`;
}

function statusCounts({ summary }: Report): [status: Status, word: string, count: number][] {
  const { passed, failed, errored, skipped } = summary;
  return [["pass", "passed", passed], ["fail", "failed", failed], ["error", "errored", errored], [
    "skipped",
    "skipped",
    skipped,
  ]];
}

function overview(report: Report): Markup {
  const { pass_rate, interval, summary } = report;
  const figures = statusCounts(report).map(([status, word, count]) =>
    markup`<div class="${count > 0 && status}"><b>${number(count)}</b><small>${word}</small></div>`
  );
  const facts = factsOf(report, NAMES_LISTED).filter(([label]) => !CHARTED_FACTS.includes(label))
    .toReversed();
  return markup`<section><div class="figures"><div><b>${percent(pass_rate)}</b><small>pass rate${
    interval && ` (95% interval ${range(interval)})`
  }</small></div>${figures}</div>
${statusBar(summary)}<dl>${
    facts.map(([label, text]) => markup`<dt>${label}</dt><dd>${text}</dd>`)
  }</dl></section>\n`;
}

function caseList(report: Report, run: Run): Markup {
  const trials = trialsByCase(run);
  const entries = report.cases.map((item, index) => ({ item, trials: trials[index]! }));
  const filters = statusCounts(report).filter(([, , count]) => count > 0)
    .map(([status, word, count]) =>
      markup`<label><input type="checkbox" id="show-${status}" checked> ${count} ${word}</label>`
    );
  const datasets = [...Map.groupBy(entries, ({ item }) => item.dataset)].map(([name, group]) =>
    markup`<h3>${name}</h3>\n${group.map(({ item, trials }) => caseDetails(item, trials, report.repeat))}`
  );
  return markup`<section><h2>Cases</h2>${filters}\n${datasets}</section>`;
}

export function reportHtml(report: Report, run: Run): string {
  return page(
    `agent eval: ${tally(report.summary)}`,
    markup`<h1>Skill evaluation</h1><p class="soft">${setupLine(report)}</p>
${report.model === null && markup`<p class="warning">${NO_MODEL}</p>`}${overview(report)}${charts(report)}${
      caseList(report, run)
    }`,
  );
}

export function comparisonHtml(comparison: Comparison): string {
  const [runs, cases] = comparisonTables(comparison, true);
  const caseRows = comparison.cases.map(({ dataset, name, results, differs }, row) => {
    const outcomes = cases.rows[row]!.slice(2).map((text, column) =>
      markup`<td class="${results[column]?.status}">${text}<br><small>${results[column]?.reason}</small></td>`
    );
    return { differs, cells: markup`<td>${dataset}</td><td>${name}</td>${outcomes}` };
  });
  return page(
    "agent eval: comparison",
    markup`<h1>Comparison</h1>${[
      chart(
        "Pass rate",
        comparison.runs.map((
          { label, summary, pass_rate },
        ) => [label, statusBar(summary), percent(pass_rate)]),
      ),
      table(
        runs.title,
        runs.head,
        runs.rows.map((row) => markup`${row.map((cell) => markup`<td>${cell}</td>`)}`),
      ),
      table(cases.title, cases.head, caseRows.filter(({ differs }) => differs).map(({ cells }) => cells)),
      table(
        "The same in every run",
        cases.head,
        caseRows.filter(({ differs }) => !differs).map(({ cells }) => cells),
      ),
    ]}`,
  );
}
