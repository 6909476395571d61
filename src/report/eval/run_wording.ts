/** What every format says about a whole run, as plain text. Each format escapes it in its own way. */
import { type Against, caseKey, isUndecided, type Since, STAGES } from "../../eval/log/result.ts";
import type { Comparison } from "../../eval/summary/comparison.ts";
import { whyUnchecked } from "../../eval/summary/gate.ts";
import type { Counts, Report } from "../../eval/summary/report.ts";
import type { Difference } from "../../eval/summary/statistics.ts";
import { addUsage } from "../../model/model.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { counted, dollars, listed, number } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { firstOf, percent, range } from "../numbers.ts";
import {
  checkName,
  type Labelled,
  PARTLY,
  staleCases,
  STANDINGS,
  standingWord,
  STATUS_WORDS,
  titleOf,
  withText,
} from "./sections.ts";

export const HOW_TO_RECORD = "A maintainer with a model can record what is missing with this command:";
export const NO_MODEL =
  "No model is configured or found, so the offline router chose the skills: this is its score, not a model's.";
const SELF_JUDGED = "judged its own work. For a second opinion, pass --judge-model.";
const MOST_REASONS = 10;
const MOST_FOR_REVIEW = 50;
const MOST_SINCE_DATASETS = 5;

export function tally(counts: Counts): string {
  return STATUS_WORDS.map(([, word]) => `${counts[word]} ${word}`).join(", ");
}

/** A whole commit id, as CI gives it, is shortened. */
export function refName({ ref, commit }: Against): string {
  return ref === commit ? commit.slice(0, 7) : ref;
}

/** As in "1 regression against main, 2 known". Empty if the run is not against a ref. */
export function againstSummary({ against, cases }: Report): string {
  if (!against) return "";
  const [regressed, ...others] = STANDINGS
    .map((word) => ({ word, count: cases.filter((item) => standingWord(item) === word).length }));
  const rest = others.flatMap(({ word, count }) => count > 0 ? `${number(count)} ${word}` : []);
  return [`${counted(regressed!.count, "regression")} against ${refName(against)}`, ...rest].join(", ");
}

export function headline(report: Report): string {
  const { cases, summary, partly_checked, against } = report;
  const partly = partly_checked > 0 ? ` (${number(partly_checked)} of them ${PARTLY})` : "";
  const counts = `${counted(cases.length, "case")}: ${tally(summary)}${partly}`;
  return against ? `${againstSummary(report)} · ${counts}` : counts;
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

/** Says what chose the skills, because that is what the selection checks measure. */
export function chooserOf({ model, select, runtime }: Report): string {
  if (model === null) return NO_MODEL;
  if (select === "router") return `The offline router chose the skills, and ${model} answered.`;
  if (runtime !== OWN_RUNTIME) return `The runtime ${runtime} chose the skills.`;
  return `The model ${model} chose the skills${select === "preselect" ? ", with the router's help" : ""}.`;
}

/** What a run against a ref lets through, and a reviewer should look at. */
export function againstCaveats({ against, since, cases }: Report): string[] {
  if (!against) return [];
  // Such a case may have passed at the ref as it was written then.
  const edited = new Set(since?.affected.filter(({ is_edited }) => is_edited).map(caseKey));
  const known = cases.filter((item) => item.change === "known" && edited.has(caseKey(item))).map(titleOf);
  const broken = cases.flatMap((item) =>
    item.newly_failing?.map((check) =>
      `${checkName(check)} in ${titleOf(item)} (${oneLine(check.reason, 100)})`
    ) ?? []
  );
  const titles = (list: Against["edited_cases"]) => list.map((item) => `${titleOf(item)} (${item.dataset})`);
  const ref = refName(against);
  const lists: [string, string[]][] = [
    [`Checks that passed at ${ref} and fail now, in known failures`, broken],
    [`Datasets removed since ${ref}`, against.removed_datasets],
    [`Cases removed since ${ref}`, titles(against.removed_cases)],
    [`Cases edited since ${ref}`, titles(against.edited_cases)],
    [`New or edited, but known, as the skills of ${ref} fail them too`, known],
  ];
  return [
    ...against.uncovered.length > 0 ? [`No case covers the change to ${listed(against.uncovered)}.`] : [],
    ...lists.flatMap(([what, names]) =>
      names.length > 0 ? `${what}: ${firstOf(names, MOST_FOR_REVIEW)}.` : []
    ),
  ];
}

/** The reasons why the verdicts may mean less than they seem to. */
export function caveatsOf(report: Report): string[] {
  const { self_judged, shortlist, caveats } = report;
  const all = [...againstCaveats(report), ...caveats];
  if (self_judged) all.push(`The model under test ${SELF_JUDGED}`);
  if (!shortlist) return all;
  const { runs, shown, skills } = shortlist;
  const seen = `In ${counted(runs, "run")} the model saw a shortlist, at most ${shown} of ${skills} skills`;
  return [...all, `${seen}, so the router's ranking was tested too. --catalogue full shows them all.`];
}

export function warningsOf(report: Report): string[] {
  return [...report.model === null ? [NO_MODEL] : [], ...caveatsOf(report)];
}

export function comparisonCaveats({ runs }: Comparison): string[] {
  const selfJudged = runs.filter(({ self_judged }) => self_judged).map(({ label }) => label);
  const judges = new Set(
    runs.flatMap((run) => run.judge_model ?? (run.self_judged ? run.model : null) ?? []),
  );
  return [
    ...selfJudged.length > 0 ? [`In ${listed(selfJudged)}, the model under test ${SELF_JUDGED}`] : [],
    ...judges.size > 1
      ? [`The runs had different judges, ${listed(judges)}. --regrade can give them one.`]
      : [],
  ];
}

export function sinceSummary({ ref, affected, left_out, why_left_out }: Since): string {
  const all = counted(affected.length + left_out.length, "case");
  const some = affected.length > 0 ? number(affected.length) : "none";
  const start = `The changes since ${ref} affect ${some} of ${all}.`;
  if (left_out.length === 0) return start;
  const datasets = [...Map.groupBy(left_out, ({ dataset }) => dataset)]
    .map(([name, { length }]) => `${name} (${length})`);
  return `${start} Left out, as ${why_left_out}: ${firstOf(datasets, MOST_SINCE_DATASETS)}.`;
}

/** Why the affected cases run, with the commonest reason first. */
export function sinceReasons({ affected }: Since): string[] {
  const groups = [...Map.groupBy(affected, ({ why }) => why)].sort(([, a], [, b]) => b.length - a.length);
  const rest = groups.slice(MOST_REASONS).flatMap(([, cases]) => cases).length;
  const lines = groups.slice(0, MOST_REASONS).map(([why, same]) => `${counted(same.length, "case")}: ${why}`);
  return rest > 0
    ? [...lines, `${counted(rest, "case")}: other reasons, which the JSON report gives`]
    : lines;
}

export function changeOf({ lift, better, worse, p_value }: Difference): string {
  const points = `${lift >= 0 ? "+" : ""}${Number((lift * 100).toFixed(1))} points`;
  const chance = p_value < 0.001 ? "< 0.001" : `= ${p_value.toFixed(3)}`;
  return `${points} (${better} better, ${worse} worse; p ${chance})`;
}

/** Says how many cases and checks the pass rate is based on. */
function basisOf({ cases, checks, partly_checked }: Report): string {
  const graded = cases.filter(({ pass_rate }) => pass_rate !== null).length;
  const decided = checks.passed + checks.failed;
  const partly = partly_checked > 0 ? `, leaving out ${number(partly_checked)} ${PARTLY}` : "";
  return `from ${number(graded)} of ${counted(cases.length, "case")}${partly}; ` +
    `${number(decided)} of ${counted(decided + checks.errored + checks.skipped, "check")} decided`;
}

/** Whether some cases were never graded, so that the rate of the rest says little about the whole run. */
export function isIncomplete({ summary, not_run }: Report): boolean {
  return summary.errored + not_run > 0;
}

function passRateFact(report: Report): string | null {
  const { pass_rate, interval } = report;
  const gap = isIncomplete(report) ? "unknown, as some cases were not graded. So far " : "";
  return interval && `${gap}${percent(pass_rate)} (95% interval ${range(interval)}), ${basisOf(report)}`;
}

/** The cases that left a check undecided. They are grouped by cause, since one cause usually holds for many. */
export function skipsOf({ cases }: Report, most: number): string[] {
  const skipped = cases.filter((item) => item.status !== "error" && item.not_run === 0 && whyUnchecked(item));
  return [...Map.groupBy(skipped, whyUnchecked)].map(([why, same]) => {
    const checks = same.flatMap((item) => item.checks).filter(isUndecided);
    const named = checks.filter(({ reason }) => reason === why).map((one) => one.label ?? one.evaluator);
    const names = firstOf([...new Set(named)], most);
    const titles = firstOf(same.map(titleOf), most);
    return `${names && `${names} in `}${counted(same.length, "case")}, as ${why}: ${titles}`;
  });
}

export type Count = [label: string, count: number];

export function stageCounts({ cases }: Report): Count[] {
  return Object.entries(STAGES)
    .map(([stage, words]): Count => [words, cases.filter((item) => item.stage === stage).length])
    .filter(([, count]) => count > 0);
}

export function confusionCounts({ confusions }: Report): Count[] {
  const named = (skill: string | null): string => skill ?? "no skill";
  return confusions.map(({ expected, loaded, count }) => [`${named(expected)} → ${named(loaded)}`, count]);
}

function usageFact({ usage, judge_usage: judge }: Report): string | undefined {
  if (usage.input_tokens === 0) return undefined;
  const judged = judge.input_tokens + judge.output_tokens;
  const { cost } = addUsage(usage, judge);
  return [
    `${number(usage.input_tokens)} tokens in, ${number(usage.output_tokens)} out`,
    judged > 0 && `${number(judged)} for the judge`,
    cost !== undefined && dollars(cost),
  ].filter(Boolean).join(", ");
}

function disclosureFact({ disclosure }: Report): string | undefined {
  if (!disclosure?.everything) return undefined;
  const { catalogue, instructions, files, everything } = disclosure;
  const used = catalogue + instructions + files;
  return `${number(used)} tokens a run, against ${number(everything)} to load everything ` +
    `(catalogue ${number(catalogue)}, instructions ${number(instructions)}, files ${number(files)})`;
}

function baselineFact({ baseline }: Report): string | undefined {
  if (!baseline) return undefined;
  const rates = `${percent(baseline.after)} with skills, ${percent(baseline.before)} without`;
  return `${rates}, on the answers of ${counted(baseline.cases, "case")}: lift ${changeOf(baseline)}`;
}

/** The figures of a run, with the most important last. A list of names stops after `most`. */
export function factsOf(report: Report, most: number): Labelled[] {
  const { pass_rate, checks, coverage, not_run, since } = report;
  const withCounts = (counts: Count[]): string[] => counts.map(([label, count]) => `${label} (${count})`);
  // Coverage would be meaningless with --since, which leaves out most skills, and where cases wait for a recording.
  const showsCoverage = !since && pass_rate !== null && staleCases(report).length === 0;
  const gap = (names: string[] | null, all: string): string | undefined =>
    showsCoverage && names?.length ? `${names.length} of ${all}: ${firstOf(names, most)}` : undefined;
  return withText([
    ["Confused", firstOf(withCounts(confusionCounts(report)), most)],
    ["Disclosure", disclosureFact(report)],
    ["Not reached", gap(coverage.unreached_skills, counted(coverage.skills, "skill"))],
    ["Not read", gap(coverage.unread_references, counted(coverage.references, "reference file"))],
    ["Usage", usageFact(report)],
    ["Stages", withCounts(stageCounts(report)).join(", ")],
    ["Flaky", firstOf(report.cases.filter(({ flaky }) => flaky).map(({ name }) => name), most)],
    ["Baseline", baselineFact(report)],
    ...skipsOf(report, most).map((text): Labelled => ["Not checked", text]),
    ["Not run", not_run > 0 && `${counted(not_run, "run")}; continue with --resume`],
    ["Checks", tally(checks)],
    ["Pass rate", passRateFact(report)],
  ]);
}
