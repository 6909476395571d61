/** Sums up the results of a run, whether they are fresh or read from a log. */
import { modelNameAt } from "../../model/config.ts";
import { addUsage, NO_USAGE, type Usage } from "../../model/model.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { sum } from "../../support/numbers.ts";
import { caseKey, overallStatus } from "../log/result.ts";
import type { Against, HeldResult, RouterResult, Run, RunHeader, Since, Status } from "../log/result.ts";
import { type Change, type Standing, standingOf } from "./change.ts";
import { type Insights, insightsOf } from "./insights.ts";
import { type Difference, differenceOf, type Interval, mean, median, wilson } from "./statistics.ts";

export const REPORT_VERSION = 1;

export type Counts = Record<"passed" | "failed" | "errored" | "skipped", number>;

type FromTrial = "dataset" | "name" | "stage" | "reason" | "skills_loaded" | "checks" | "answer" | "usage";

/** With `--repeat`, the details are those of one run that has the case's status. */
export interface CaseReport extends Pick<HeldResult, FromTrial> {
  /** The prompts of all turns. Null if an older log does not have it. */
  prompt: string | null;
  runtime: string;
  /** A pass only if every run was made and passed. */
  status: Status;
  /** Some of its checks passed, none failed, and some were skipped. Its status is then `skipped`. */
  partly_checked: boolean;
  /** Its planned runs that have no result, those of the baseline included. */
  not_run: number;
  runs: Counts;
  /** The share of passes among the runs that passed or failed. Null if there are none, or if the case is skipped. */
  pass_rate: number | null;
  interval: Interval | null;
  flaky: boolean;
  /** Only with `against`: how it compares with the ref. Null if that is undecided. */
  change?: Change | null;
  /** Only for a `known` case: the checks that passed at the ref and fail now. */
  newly_failing?: CaseReport["checks"];
  /** Pass rates on the checks of the response alone. */
  baseline?: { with_skills: number | null; without_skills: number | null };
  /** The mean of the runs. */
  duration_ms: number;
  /** Where `--keep` put its scratch folder. */
  kept: string | null;
  /** Why a replay found its recording stale. The router's result is not included in any count. */
  stale: { why: string; router: RouterResult | null } | null;
}

/** `eval --format json` prints this as it is, so fields may be added but never changed. */
export interface Report extends Insights {
  version: typeof REPORT_VERSION;
  runtime: string;
  /** The version that another runtime reported. */
  runtime_version: string | null;
  /** What may have affected the results of another runtime. */
  caveats: string[];
  model: string | null;
  provider: string | null;
  judge_model: string | null;
  /** The model under test gave verdicts on its own work. */
  self_judged: boolean;
  /** The traces are those of an earlier run. */
  regraded: boolean;
  /** `runs` counts the runs in which the model saw only a shortlist, of at most `shown` out of `skills` skills. */
  shortlist: { runs: number; shown: number; skills: number } | null;
  /** The mode of selection that the cases ran in. It is `auto` only if none of them ran. */
  select: string;
  repeat: number;
  shard: string | null;
  since: Since | null;
  against?: Against;
  cases: CaseReport[];
  summary: Counts;
  checks: Counts;
  /** How many of the skipped cases were partly checked. */
  partly_checked: number;
  /** Planned runs that have no result. */
  not_run: number;
  /** The mean of the cases' rates. Its interval counts cases, since the repeats of one are not independent. */
  pass_rate: number | null;
  interval: Interval | null;
  baseline: Difference | null;
  /** The same for the cases of each skill. A case that names no skill counts for those that it loaded. */
  baseline_by_skill?: ({ skill: string } & Difference)[];
  /** The time that a graded case took. */
  median_duration_ms: number | null;
  usage: Usage;
  judge_usage: Usage;
}

export function countStatuses(items: { status: Status }[]): Counts {
  const count = (status: Status): number => items.filter((item) => item.status === status).length;
  return { passed: count("pass"), failed: count("fail"), errored: count("error"), skipped: count("skipped") };
}

/** A case that ended in an error may also have failed: in another run, or on a check that could be graded. */
export function hasFailed({ runs, checks }: Pick<CaseReport, "runs" | "checks">): boolean {
  return runs.failed + countStatuses(checks).failed > 0;
}

function passRate(items: { status: Status }[]): number | null {
  const { passed, failed } = countStatuses(items);
  return passed + failed === 0 ? null : passed / (passed + failed);
}

/** The pass rate on the checks of the answer alone, which are all that a baseline runs. */
function responseRate(trials: HeldResult[]): number | null {
  const responses = trials.map(({ checks }) => checks.filter(({ group }) => group === "response"));
  return passRate(responses.map((checks) => ({ status: overallStatus(checks) })));
}

/** The trials of each planned case, in a fixed order whatever order they finished in. */
export function trialsByCase({ header, trials }: Run): HeldResult[][] {
  const inOrder = trials.toSorted((a, b) => Number(a.baseline) - Number(b.baseline) || a.attempt - b.attempt);
  const grouped = Map.groupBy(inOrder, caseKey);
  return header.cases.map((planned) => grouped.get(caseKey(planned)) ?? []);
}

function isSelfJudged(header: RunHeader, { judges, judge_usage }: HeldResult): boolean {
  const { provider, model, judge_model } = header;
  // An older log does not name the judges.
  if (!judges) return judge_usage.input_tokens > 0 && (judge_model ?? model) === model;
  return judges.some((judge) => judge === model || modelNameAt(provider, judge) === model);
}

function shortlistOf(trials: HeldResult[]): Report["shortlist"] {
  const lists = trials.flatMap(({ shortlist }) => shortlist ?? []);
  const most = (key: "shown" | "skills") => lists.reduce((found, list) => Math.max(found, list[key]), 0);
  return lists.length > 0 ? { runs: lists.length, shown: most("shown"), skills: most("skills") } : null;
}

/** How each planned case stands against the ref. It is empty without `against`. */
export function standingsOf(run: Run): Standing[] {
  const { header: { against, since, cases }, rounds = [] } = run;
  if (!against) return [];
  const affected = new Map(since?.affected.map((item) => [caseKey(item), item]));
  const later = Map.groupBy(rounds, caseKey);
  return trialsByCase(run).map((trials, at) => {
    const key = caseKey(cases[at]!);
    return standingOf(trials.filter(({ baseline }) => !baseline), later.get(key) ?? [], affected.get(key));
  });
}

/** An error outside the case's own trials says where it happened. */
function placed(error: HeldResult, { against }: RunHeader): Pick<HeldResult, "stage" | "reason"> {
  const { baseline, round, stage, reason, why_stale } = error;
  if (!round) return baseline ? { stage, reason: `In the baseline: ${reason}` } : error;
  if (round === "rerun") return { stage, reason: `When it was run again: ${reason}` };
  const { ref } = against!;
  const unknown = `It fails now, and the recording at ${ref} cannot say whether it did then: ${why_stale}. ` +
    "Make it pass, or first merge a change that records it and edits no skill.";
  return { stage, reason: why_stale ? unknown : `At ${ref}: ${reason}` };
}

function reportCase(
  planned: RunHeader["cases"][number],
  all: HeldResult[],
  header: RunHeader,
  standing?: Standing,
): CaseReport {
  const { runtime = OWN_RUNTIME, repeat, baseline } = header;
  const trials = all.filter((trial) => !trial.baseline);
  const baselines = all.filter((trial) => trial.baseline);
  // An error in the baseline or at the ref is an error of the case, because the two cannot be compared.
  const otherError = baselines.find((trial) => trial.status === "error") ?? standing?.error;
  const hasBaseline = baseline &&
    trials.some(({ checks }) => checks.some(({ group, requested }) => group === "response" && !requested));
  const notRun = Math.max(0, repeat * (hasBaseline ? 2 : 1) - all.length);
  const status = overallStatus(notRun > 0 ? [...trials, { status: "skipped" }] : trials);
  const alike = trials.filter((trial) => trial.status === status);
  const shown = alike.find(({ checks }) => countStatuses(checks).failed > 0) ?? alike[0];
  const { checks = [] } = shown ?? {};
  // The user may allow stale recordings, so a stale run must not hide an error in another run.
  const errors = all.filter((trial) => trial.status === "error");
  const stale = errors.find(({ stage }) => stage === "recording");
  const error = [...errors, standing?.error].find((trial) => trial && trial.stage !== "recording") ?? stale ??
    otherError;
  const cause = error ? placed(error, header) : shown;
  const runs = countStatuses(trials);
  const rate = status === "skipped" ? null : passRate(trials);
  const whyUnfinished = trials.length > 0 ? "not all of its runs were made" : "it was not run";
  const compared = { with_skills: responseRate(trials), without_skills: passRate(baselines) };
  return {
    dataset: planned.dataset,
    name: planned.name,
    prompt: planned.prompt ?? null,
    runtime,
    status: otherError ? "error" : status,
    partly_checked: status === "skipped" && !otherError && countStatuses(checks).passed > 0,
    not_run: notRun + repeat * (standing?.due?.length ?? 0),
    stage: cause?.stage ?? null,
    reason: cause ? cause.reason : whyUnfinished,
    skills_loaded: shown?.skills_loaded ?? [],
    checks,
    answer: shown?.answer ?? null,
    runs,
    pass_rate: rate,
    interval: rate === null ? null : wilson(rate, runs.passed + runs.failed),
    flaky: runs.passed > 0 && runs.failed > 0,
    change: standing?.change,
    newly_failing: standing?.newlyFailing,
    baseline: baselines.length > 0 ? compared : undefined,
    duration_ms: Math.round(mean(trials.map((trial) => trial.duration_ms))),
    usage: trials.map((trial) => trial.usage).reduce(addUsage, NO_USAGE),
    kept: shown?.kept ?? null,
    stale: stale ? { why: stale.why_stale ?? stale.reason!, router: stale.router ?? null } : null,
  };
}

function distinct(texts: (string | null | undefined)[]): string[] {
  return [...new Set(texts.flatMap((text) => text ?? []))].sort();
}

function liftOf(cases: CaseReport[]): Difference | null {
  return differenceOf(cases.flatMap(({ baseline }): [number, number][] => {
    const { with_skills = null, without_skills = null } = baseline ?? {};
    return with_skills === null || without_skills === null ? [] : [[without_skills, with_skills]];
  }));
}

function liftBySkill(cases: CaseReport[], header: RunHeader): Report["baseline_by_skill"] {
  const skills = header.cases.map(({ skills }, at) => skills?.length ? skills : cases[at]!.skills_loaded);
  return distinct(skills.flat()).flatMap((skill) => {
    const lift = liftOf(cases.filter((_, at) => skills[at]!.includes(skill)));
    return lift ? { skill, ...lift } : [];
  });
}

export function buildReport(run: Run): Report {
  const { header, header: { runtime = OWN_RUNTIME, against } } = run;
  const grouped = trialsByCase(run);
  const standings = standingsOf(run);
  const cases = header.cases.map((planned, at) => reportCase(planned, grouped[at]!, header, standings[at]));
  const all = [...grouped.flat(), ...run.rounds ?? []];
  const trials = all.filter(({ baseline, round }) => !baseline && !round);
  const rates = cases.flatMap((item) => item.pass_rate ?? []);
  const durations = cases.flatMap(({ pass_rate, duration_ms }) => pass_rate === null ? [] : duration_ms);
  const facts = grouped.flat().flatMap((trial) => trial.runtime ?? []);
  // A case that does not name a skill covers it all the same, if it loaded it.
  const loaded = new Set(trials.flatMap((trial) => trial.skills_loaded));
  return {
    version: REPORT_VERSION,
    runtime,
    runtime_version: distinct(facts.map(({ version }) => version)).join(", ") || null,
    caveats: distinct(facts.flatMap(({ caveats }) => caveats)),
    model: distinct(facts.map(({ model }) => model)).join(", ") || header.model,
    provider: header.provider,
    judge_model: header.judge_model,
    self_judged: all.some((trial) => isSelfJudged(header, trial)),
    regraded: header.regraded ?? false,
    shortlist: shortlistOf(trials),
    select: distinct(trials.map((trial) => trial.select)).join(", ") || header.select,
    repeat: header.repeat,
    shard: header.shard && `${header.shard.index}/${header.shard.count}`,
    since: header.since ?? null,
    against: against && { ...against, uncovered: against.uncovered.filter((skill) => !loaded.has(skill)) },
    cases,
    summary: countStatuses(cases),
    checks: countStatuses(cases.flatMap((item) => item.checks)),
    partly_checked: cases.filter((item) => item.partly_checked).length,
    not_run: sum(cases.map((item) => item.not_run)),
    pass_rate: rates.length === 0 ? null : mean(rates),
    interval: rates.length === 0 ? null : wilson(mean(rates), rates.length),
    baseline: liftOf(cases),
    baseline_by_skill: header.baseline ? liftBySkill(cases, header) : undefined,
    median_duration_ms: durations.length > 0 ? Math.round(median(durations)) : null,
    ...insightsOf(header, trials),
    usage: all.map((trial) => trial.usage).reduce(addUsage, NO_USAGE),
    judge_usage: all.map((trial) => trial.judge_usage).reduce(addUsage, NO_USAGE),
  };
}
