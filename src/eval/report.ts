import { addUsage, NO_USAGE, type Usage } from "../model/model.ts";
import {
  type Confusion,
  confusions,
  type Coverage,
  coverageOf,
  disclosureOf,
  type SkillScore,
  skillScores,
} from "./insights.ts";
import {
  caseKey,
  type CheckResult,
  overallStatus,
  type Run,
  type Stage,
  type Status,
  type TrialResult,
} from "./result.ts";
import { type Difference, differenceOf, type Interval, mean, wilson } from "./statistics.ts";

export const REPORT_VERSION = 1;

export interface Counts {
  passed: number;
  failed: number;
  errored: number;
  skipped: number;
}

/** With `--repeat`, the details are those of the first run that has the case's status. */
export interface CaseReport {
  dataset: string;
  name: string;
  /** A pass only if every run passed. */
  status: Status;
  stage: Stage | null;
  reason: string | null;
  skills_loaded: string[];
  checks: CheckResult[];
  answer: string | null;
  runs: Counts;
  /** Of the runs that passed or failed; null if none did. */
  pass_rate: number | null;
  interval: Interval | null;
  flaky: boolean;
  /** Pass rates on the checks of the response alone. */
  baseline?: { with_skills: number | null; without_skills: number | null };
  /** The mean of the runs. */
  duration_ms: number;
  usage: Usage;
}

/** `eval --format json` prints this as it is, so fields may be added but never changed. */
export interface Report {
  version: typeof REPORT_VERSION;
  model: string | null;
  provider: string | null;
  judge_model: string | null;
  /** The mode that the cases ran in, so never `auto` once one has. */
  select: string;
  repeat: number;
  shard: string | null;
  cases: CaseReport[];
  summary: Counts;
  checks: Counts;
  /** Planned runs that have no result. */
  not_run: number;
  /** The mean of the cases' rates. Its interval counts cases, since the repeats of one are not independent. */
  pass_rate: number | null;
  interval: Interval | null;
  baseline: Difference | null;
  skills: SkillScore[];
  confusions: Confusion[];
  disclosure: ReturnType<typeof disclosureOf> | null;
  coverage: Coverage;
  usage: Usage;
  judge_usage: Usage;
}

export function countStatuses(items: { status: Status }[]): Counts {
  const count = (status: Status): number => items.filter((item) => item.status === status).length;
  return { passed: count("pass"), failed: count("fail"), errored: count("error"), skipped: count("skipped") };
}

function passRate(items: { status: Status }[]): number | null {
  const { passed, failed } = countStatuses(items);
  return passed + failed === 0 ? null : passed / (passed + failed);
}

function responseRate(trials: TrialResult[]): number | null {
  return passRate(
    trials.map(({ checks }) => ({
      status: overallStatus(checks.filter(({ group }) => group === "response")),
    })),
  );
}

/** The trials of each planned case, in a fixed order whatever order they finished in. */
export function trialsByCase({ header, trials }: Run): TrialResult[][] {
  const grouped = Map.groupBy(trials, caseKey);
  return header.cases.map((planned) =>
    (grouped.get(caseKey(planned)) ?? []).sort((a, b) =>
      Number(a.baseline) - Number(b.baseline) || a.attempt - b.attempt
    )
  );
}

function reportCase({ dataset, name }: { dataset: string; name: string }, all: TrialResult[]): CaseReport {
  const [trials, bare] = [all.filter((trial) => !trial.baseline), all.filter((trial) => trial.baseline)];
  // Without its baseline a case cannot give the lift that was asked for.
  const lost = bare.find((trial) => trial.status === "error");
  const status = overallStatus(trials);
  const shown = trials.find((trial) => trial.status === status);
  const cause = lost && status !== "error" ? { ...lost, reason: `In the baseline: ${lost.reason}` } : shown;
  const runs = countStatuses(trials);
  const rate = passRate(trials);
  return {
    dataset,
    name,
    status: lost ? "error" : status,
    stage: cause?.stage ?? null,
    reason: cause ? cause.reason : "it was not run",
    skills_loaded: shown?.skills_loaded ?? [],
    checks: shown?.checks ?? [],
    answer: shown?.answer ?? null,
    runs,
    pass_rate: rate,
    interval: rate === null ? null : wilson(rate, runs.passed + runs.failed),
    flaky: runs.passed > 0 && runs.failed > 0,
    baseline: bare.length > 0
      ? { with_skills: responseRate(trials), without_skills: passRate(bare) }
      : undefined,
    duration_ms: Math.round(mean(trials.map((trial) => trial.duration_ms))),
    usage: trials.map((trial) => trial.usage).reduce(addUsage, NO_USAGE),
  };
}

export function buildReport(run: Run): Report {
  const { header } = run;
  const grouped = trialsByCase(run);
  const cases = header.cases.map((planned, index) => reportCase(planned, grouped[index]!));
  const all = grouped.flat();
  const trials = all.filter((trial) => !trial.baseline);
  const sound = trials.filter((trial) => trial.status !== "error" || trial.stage === "judge");
  const rates = cases.flatMap((item) => item.pass_rate ?? []);
  const pairs = cases.flatMap(({ baseline }): [number, number][] => {
    const { with_skills = null, without_skills = null } = baseline ?? {};
    return with_skills === null || without_skills === null ? [] : [[without_skills, with_skills]];
  });
  return {
    version: REPORT_VERSION,
    model: header.model,
    provider: header.provider,
    judge_model: header.judge_model,
    select: [...new Set(trials.flatMap((trial) => trial.select ?? []))].sort().join(", ") || header.select,
    repeat: header.repeat,
    shard: header.shard && `${header.shard.index}/${header.shard.count}`,
    cases,
    summary: countStatuses(cases),
    checks: countStatuses(cases.flatMap((item) => item.checks)),
    not_run: cases.length * header.repeat - trials.length,
    pass_rate: rates.length === 0 ? null : mean(rates),
    interval: rates.length === 0 ? null : wilson(mean(rates), rates.length),
    baseline: differenceOf(pairs),
    skills: skillScores(sound),
    confusions: confusions(sound),
    disclosure: header.model === null || sound.length === 0 ? null : disclosureOf(header, sound),
    coverage: coverageOf(header, sound),
    usage: all.map((trial) => trial.usage).reduce(addUsage, NO_USAGE),
    judge_usage: all.map((trial) => trial.judge_usage).reduce(addUsage, NO_USAGE),
  };
}
