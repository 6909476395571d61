import type { Comparison, Outcome } from "../../eval/comparison.ts";
import { whyUnchecked } from "../../eval/gate.ts";
import { isPositional } from "../../eval/identity.ts";
import { type CaseReport, type Counts, countStatuses, type Report } from "../../eval/report.ts";
import { type CheckResult, isUndecided, type Stage, STAGES, type Status } from "../../eval/result.ts";
import type { Difference, Interval } from "../../eval/statistics.ts";
import { addUsage } from "../../model/model.ts";
import { OWN_RUNTIME } from "../../runtimes/names.ts";
import { listed } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";

/** What every format says, as plain text. Each format escapes it in its own way. */

export const HOW_TO_SET_MODEL = "Set OPENROUTER_API_KEY or OPENAI_API_KEY, or start Ollama.";

export const NO_MODEL =
  "No model is configured or found, so the offline router chose the skills: this is its score, not a model's.";

const SELF_JUDGED = "judged its own work. For a second opinion, pass --judge-model.";

export const MARKS: Record<Status, string> = { pass: "✓", fail: "✗", error: "!", skipped: "-" };

export const PARTLY = "partly checked";

/** These say all that a failed check of selection would. */
const SELECTION_STAGES: (Stage | null)[] = [
  "not_discovered",
  "not_offered",
  "other_chosen",
  "not_chosen",
  "unwanted_skill",
];

/** How much of an answer's end a failed case shows. */
const END_SHOWN = 300;

export const STATUS_WORDS: [Status, keyof Counts][] = [
  ["pass", "passed"],
  ["fail", "failed"],
  ["error", "errored"],
  ["skipped", "skipped"],
];

/** The command is no part of the JSON, so that a replay gives the same JSON as its recording. */
export type ShownCase = CaseReport & { rerun: string | null };

export interface Table {
  title: string;
  head: string[];
  rows: string[][];
}

export function percent(rate: number | null, decimals = 0): string {
  if (rate === null) return "–";
  const step = 10 ** -decimals;
  // Rounding must not turn one failure in a thousand into 100%.
  const shown = rate > 0 && rate < 1 ? Math.min(100 - step, Math.max(step, rate * 100)) : rate * 100;
  return `${Number(shown.toFixed(decimals))}%`;
}

export function number(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function range([low, high]: Interval): string {
  return `${percent(low).slice(0, -1)}–${percent(high)}`;
}

export function tally(counts: Counts): string {
  return STATUS_WORDS.map(([, word]) => `${counts[word]} ${word}`).join(", ");
}

export function runtimeOf({ runtime, runtime_version }: Report): string {
  return runtime_version ? `${runtime} ${runtime_version}` : runtime;
}

export function setupLine(report: Report): string {
  const { runtime, model, provider, select, judge_model, repeat, shard, regraded } = report;
  return [
    ...runtime === OWN_RUNTIME
      ? [`Model: ${model === null ? "none" : `${model} (${provider})`}`, `selection: ${select}`]
      : [`Runtime: ${runtimeOf(report)}`, `model: ${model}`],
    judge_model && `judge: ${judge_model}`,
    repeat > 1 && `${repeat} runs a case`,
    shard && `shard ${shard}`,
    regraded && "a saved run, graded again",
  ].filter(Boolean).join(" · ");
}

/** A name such as query-2 says nothing by itself. */
export function titleOf({ name, prompt }: Pick<CaseReport, "name" | "prompt">): string {
  return prompt && isPositional(name) ? `${name}: ${oneLine(prompt, 60)}` : name;
}

export function checkName({ evaluator, label }: CheckResult): string {
  return label ? `${evaluator} (${label})` : evaluator;
}

export function headline({ cases, summary, partly_checked }: Report): string {
  const partly = partly_checked > 0 ? ` (${number(partly_checked)} of them ${PARTLY})` : "";
  return `${plural(cases.length, "case")}: ${tally(summary)}${partly}`;
}

export function cause({ stage, reason, checks }: Pick<CaseReport, "stage" | "reason" | "checks">): string {
  const { passed, skipped } = countStatuses(checks);
  if (stage || !reason || passed === 0 || skipped === 0) {
    return [stage && STAGES[stage], reason].filter(Boolean).join(": ");
  }
  return `${PARTLY}: ${skipped} of ${plural(checks.length, "check")} skipped, as ${reason}`;
}

function endOf(answer: string): string {
  const text = answer.trim();
  return text.length > END_SHOWN ? `…${text.slice(-END_SHOWN).toWellFormed()}` : text;
}

/** Of a stale case; empty if the router had nothing to try. It never says "pass". */
export function routerNote({ stale }: CaseReport): string {
  if (!stale?.router) return "";
  const { status, checks, skills_loaded } = stale.router;
  if (status === "pass") return `chose ${skills_loaded.join(", ") || "no skill"}, which suits the case`;
  const { reason } = checks.find((check) => check.status === status)!;
  return `${status === "fail" ? "chose wrongly" : "could not tell"}: ${reason}`;
}

/** What it takes to act on a case that failed or ended in an error. */
export function cluesOf(item: ShownCase): [label: string, text: string][] {
  const { prompt, answer, kept, rerun, stale, stage, checks } = item;
  // The stage gives the first cause, which need not be the words of any check.
  const failed = checks.filter(({ status, group, reason }) =>
    status === "fail" && reason !== item.reason &&
    !(group === "selection" && SELECTION_STAGES.includes(stage))
  );
  const router = routerNote(item);
  const clues = {
    prompt,
    // What a stale tape says answers another question.
    answer: answer && !(stale && checks.every((check) => check.status === "error")) && endOf(answer),
    router: router && `the offline router, not the model, ${router}`,
    kept,
    rerun,
  };
  return [
    ...failed.map((check): [string, string] => ["failed", `${checkName(check)}: ${check.reason}`]),
    ...Object.entries(clues).filter((clue): clue is [string, string] => !!clue[1]),
  ];
}

/** How much stands behind the pass rate. */
export function basisOf({ cases, checks, partly_checked }: Report): string {
  const [graded, ran] = [
    cases.filter(({ pass_rate }) => pass_rate !== null).length,
    checks.passed + checks.failed,
  ];
  const all = ran + checks.errored + checks.skipped;
  const partly = partly_checked > 0 ? `, leaving out ${number(partly_checked)} ${PARTLY}` : "";
  return `from ${number(graded)} of ${plural(cases.length, "case")}${partly}; ${number(ran)} of ${
    plural(all, "check")
  } decided`;
}

/** Whose score the checks of selection are. */
export function chooserOf({ model, select, runtime }: Report): string {
  if (model === null) return NO_MODEL;
  if (select === "router") return `The offline router chose the skills, and ${model} answered.`;
  return `${runtime === OWN_RUNTIME ? `The model ${model}` : `The runtime ${runtime}`} chose the skills.`;
}

/** The cases that left a check undecided, by cause, since one cause usually holds for many. */
export function skipsOf({ cases }: Report, most: number): string[] {
  const skipped = cases.filter((item) => item.status !== "error" && item.not_run === 0 && whyUnchecked(item));
  return [...Map.groupBy(skipped, whyUnchecked)].map(([why, same]) => {
    const evaluators = same.flatMap(({ checks }) => checks.filter(isUndecided)).filter(({ reason }) =>
      reason === why
    );
    const names = firstOf([...new Set(evaluators.map(({ evaluator, label }) => label ?? evaluator))], most);
    return `${names && `${names} in `}${plural(same.length, "case")}, as ${why}: ${
      firstOf(same.map(titleOf), most)
    }`;
  });
}

/** What makes the verdicts say less than they seem to. */
export function caveatsOf({ self_judged, shortlist, caveats }: Report): string[] {
  return [
    ...caveats,
    self_judged && `The model under test ${SELF_JUDGED}`,
    shortlist &&
    `In ${
        plural(shortlist.runs, "run")
      } the model saw a shortlist, at most ${shortlist.shown} of ${shortlist.skills} skills, ` +
      "so the router's ranking was tested too. --catalogue full shows them all.",
  ].filter((caveat) => typeof caveat === "string");
}

export function comparisonCaveats({ runs }: Comparison): string[] {
  const selfJudged = runs.filter(({ self_judged }) => self_judged).map(({ label }) => label);
  return selfJudged.length > 0 ? [`In ${listed(selfJudged)}, the model under test ${SELF_JUDGED}`] : [];
}

/** How the repeats of a case went; empty if it ran once. */
export function repeatsOf({ runs: { passed, failed }, interval, flaky }: CaseReport, repeat: number): string {
  return repeat > 1 && interval
    ? `${passed}/${passed + failed} (${range(interval)})${flaky ? " flaky" : ""}`
    : "";
}

export function changeOf({ lift, better, worse, p_value }: Difference): string {
  const points = `${lift >= 0 ? "+" : ""}${Number((lift * 100).toFixed(1))} points`;
  return `${points} (${better} better, ${worse} worse; p ${
    p_value < 0.001 ? "< 0.001" : `= ${p_value.toFixed(3)}`
  })`;
}

export function firstOf(names: string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

function usageFact({ usage, judge_usage: judge }: Report): string | false {
  const judged = judge.input_tokens + judge.output_tokens;
  const { cost } = addUsage(usage, judge);
  return usage.input_tokens > 0 && [
    `${number(usage.input_tokens)} tokens in, ${number(usage.output_tokens)} out`,
    judged > 0 && `${number(judged)} for the judge`,
    cost !== undefined && `$${Number(cost.toPrecision(3))}`,
  ].filter(Boolean).join(", ");
}

function disclosureFact({ disclosure }: Report): string | false {
  if (!disclosure?.everything) return false;
  const { catalogue, instructions, files, everything } = disclosure;
  const used = catalogue + instructions + files;
  return `${number(used)} tokens a run, against ${number(everything)} to load everything ` +
    `(catalogue ${number(catalogue)}, instructions ${number(instructions)}, files ${number(files)})`;
}

export function stageCounts({ cases }: Report): [stage: string, count: number][] {
  return Object.entries(STAGES)
    .map(([stage, words]): [string, number] => [words, cases.filter((item) => item.stage === stage).length])
    .filter(([, count]) => count > 0);
}

function baselineFact({ baseline }: Report): string | null {
  if (!baseline) return null;
  const rates = `${percent(baseline.after)} with skills, ${percent(baseline.before)} without`;
  return `${rates}, on the answers of ${plural(baseline.cases, "case")}: lift ${changeOf(baseline)}`;
}

export function confusionCounts({ confusions }: Report): [pair: string, count: number][] {
  const named = (skill: string | null): string => skill ?? "no skill";
  return confusions.map(({ expected, loaded, count }) => [`${named(expected)} → ${named(loaded)}`, count]);
}

/** The findings of a run, as labelled lines. Lists of names stop after `most`. */
export function factsOf(report: Report, most: number): [label: string, text: string][] {
  const { pass_rate, interval, checks, coverage, not_run, since } = report;
  const gap = (names: string[] | null, all: string): string | false =>
    !since && pass_rate !== null && !!names?.length && `${names.length} of ${all}: ${firstOf(names, most)}`;
  const facts: [string, string | false | null][] = [
    ["Confused", firstOf(confusionCounts(report).map(([pair, count]) => `${pair} (${count})`), most)],
    ["Disclosure", disclosureFact(report)],
    ["Not reached", gap(coverage.unreached_skills, plural(coverage.skills, "skill"))],
    ["Not read", gap(coverage.unread_references, plural(coverage.references, "reference file"))],
    ["Usage", usageFact(report)],
    ["Stages", stageCounts(report).map(([stage, count]) => `${stage} (${count})`).join(", ")],
    ["Flaky", firstOf(report.cases.filter(({ flaky }) => flaky).map(({ name }) => name), most)],
    ["Baseline", baselineFact(report)],
    ...skipsOf(report, most).map((text): [string, string] => ["Not checked", text]),
    ["Not run", not_run > 0 && `${plural(not_run, "run")}; --resume goes on`],
    ["Checks", tally(checks)],
    ["Pass rate", interval && `${percent(pass_rate)} (95% interval ${range(interval)}), ${basisOf(report)}`],
  ];
  return facts.filter((fact): fact is [string, string] => !!fact[1]);
}

/** Unless `showAll`, it has only the skills that were missed or wrongly chosen. */
export function skillTable({ skills }: Report, showAll = true): Table {
  return {
    title: "Selection by skill",
    head: ["Skill", "Precision", "Recall", "Right", "Missed", "Wrong"],
    rows: skills.filter(({ missed, wrong }) => showAll || missed + wrong > 0).map((
      { skill, precision, recall, right, missed, wrong },
    ) => [skill, percent(precision), percent(recall), ...[right, missed, wrong].map(number)]),
  };
}

export function outcomeOf(outcome: Outcome | null): string {
  if (!outcome) return "absent";
  const { status, pass_rate, partly_checked } = outcome;
  if (partly_checked) return `${MARKS.skipped} ${PARTLY}`;
  return `${MARKS[status]} ${status}${
    pass_rate !== null && pass_rate > 0 && pass_rate < 1 ? ` (${percent(pass_rate)})` : ""
  }`;
}

/** For each case that differs: its prompt, and under each run the end of its answer, or else why it has none. */
export function changedAnswers({ runs, cases }: Comparison): Table {
  return {
    title: "Answers that changed",
    head: ["Case", ...runs.map(({ label }) => label)],
    rows: cases.filter(({ differs, results }) =>
      differs && new Set(results.flatMap((result) => result ? [result.answer] : [])).size > 1
    )
      .map(({ name, prompt, results }) => [
        prompt ? `${name}: ${oneLine(prompt, 100)}` : name,
        ...results.map((result) =>
          `${outcomeOf(result)}: ${result?.answer ? endOf(result.answer) : "no answer"}`
        ),
      ]),
  };
}

export function comparisonTables({ runs, cases, left_out }: Comparison, showAll = false): [Table, Table] {
  const shown = cases.filter(({ differs }) => differs || showAll);
  return [{
    title: "Runs",
    head: ["Run", "Model", "Selection", "Pass rate", "Cases", "Change in pass rate"],
    rows: runs.map((
      { label, model, select, pass_rate, summary, change },
    ) => [
      label,
      model ?? "none",
      select,
      percent(pass_rate),
      tally(summary),
      change ? `${changeOf(change)}, on the ${plural(change.cases, "case")} graded in both` : "",
    ]),
  }, {
    title: `${cases.filter(({ differs }) => differs).length} of ${plural(cases.length, "case")} differ` +
      (left_out > 0 ? `; --since left out ${number(left_out)} more` : ""),
    head: ["Dataset", "Case", ...runs.map(({ label }) => label)],
    rows: shown.map((
      { dataset, name, prompt, results },
    ) => [dataset, titleOf({ name, prompt }), ...results.map(outcomeOf)]),
  }];
}
