/** Compares runs case by case, or combines the runs of several runtimes into one report. */
import { type Static, Type } from "@sinclair/typebox";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { caseKey, CheckResult, type HeldResult, type Run, Since, Stage, Status } from "../log/result.ts";
import { identities, isPositional } from "../trial/identity.ts";
import { nullable } from "../trial/stored.ts";
import { UsageSchema } from "../trial/trace.ts";
import { decide, type DecideOptions, type Decision, type GatedCase } from "./gate.ts";
import { type CaseReport, countStatuses, type Report, REPORT_VERSION, trialsByCase } from "./report.ts";
import { type Difference, differenceOf, mean } from "./statistics.ts";

const Text = nullable(Type.String());
const Outcome = Type.Object({
  status: Status,
  reason: Text,
  pass_rate: nullable(Type.Number()),
  answer: Type.Optional(Text),
  partly_checked: Type.Optional(Type.Boolean()),
});
export type Outcome = Static<typeof Outcome>;

const Counts = Type.Object({
  passed: Type.Number(),
  failed: Type.Number(),
  errored: Type.Number(),
  skipped: Type.Number(),
});

/** What a model is chosen by, beside its pass rate. An older report, or one of several runtimes, lacks some. */
const Figures = Type.Partial(Type.Object({
  interval: nullable(Type.Tuple([Type.Number(), Type.Number()])),
  usage: UsageSchema,
  median_duration_ms: nullable(Type.Number()),
  judge_model: Text,
}));
export type Figures = Static<typeof Figures>;

/** The part of a JSON report that a comparison needs. */
export const Comparable = Type.Object({
  version: Type.Literal(REPORT_VERSION),
  model: Text,
  select: Type.String(),
  cases: Type.Array(
    Type.Object({
      dataset: Type.String(),
      name: Type.String(),
      prompt: Type.Optional(Text),
      runtime: Type.Optional(Type.String()),
      stage: nullable(Stage),
      checks: Type.Array(CheckResult),
      runs: Counts,
      not_run: Type.Optional(Type.Number()),
      ...Outcome.properties,
    }),
  ),
  summary: Counts,
  pass_rate: nullable(Type.Number()),
  ...Figures.properties,
  self_judged: Type.Optional(Type.Boolean()),
  shard: Type.Optional(Text),
  since: Type.Optional(nullable(Since)),
});
export type Comparable = Static<typeof Comparable>;

export type ComparedCase = Comparable["cases"][number] & { trials?: HeldResult[] };

export interface Comparison {
  version: typeof REPORT_VERSION;
  /** `change` is the difference from the first run, over the cases that passed or failed in both. */
  runs: (Omit<Comparable, "version" | "cases" | "shard" | "since"> & {
    label: string;
    change: Difference | null;
  })[];
  /** How many cases are not compared because `since` found them unaffected. */
  left_out: number;
  /** A case has one result for each run, which is null if the run lacks it. Its name and prompt are the latest. */
  cases: {
    dataset: string;
    name: string;
    prompt: string | null;
    differs: boolean;
    results: (Outcome | null)[];
  }[];
}

export interface Pairing {
  runs: { label: string; report: Comparable }[];
  /** There is a row for each case, and a column for each run. */
  rows: (ComparedCase | undefined)[][];
  leftOut: number;
}

/** Gives each case of a report its trials, from the runs that the report was built from. */
export function withTrials<T extends Comparable>(report: T, runs: Run[]): T {
  const trials = runs.flatMap((run) => {
    const reruns = run.rounds?.filter(({ round }) => round === "rerun") ?? [];
    return trialsByCase({ ...run, trials: [...run.trials, ...reruns] });
  });
  return { ...report, cases: report.cases.map((item, at) => ({ ...item, trials: trials[at] })) };
}

/** An older JSON report has no prompts, so its cases can be paired only by name. */
export function hasPrompts({ cases }: Comparable): boolean {
  return cases.every(({ prompt }) => prompt !== undefined);
}

/** Whether a narrowed run should have had a case. That is unknown for an unnamed case, whose number may have shifted. */
function shouldHave({ left_out }: Since): (item: ComparedCase) => boolean {
  const leftOut = new Set(left_out.map(caseKey));
  return (item) => !isPositional(item.name) && !leftOut.has(caseKey(item));
}

/** Leaves out the cases that `isWanted` rejects, and those that a run narrowed by `since` left out. */
export function pairCases(
  runs: Pairing["runs"],
  isWanted: (item: ComparedCase) => boolean = () => true,
): Pairing {
  const byPrompt = runs.every(({ report }) => hasPrompts(report));
  // A run on several runtimes has each case once for each.
  const byRuntime = runs.some(({ report }) => new Set(report.cases.map(({ runtime }) => runtime)).size > 1);
  const labelled = (item: ComparedCase): ComparedCase =>
    byRuntime ? { ...item, dataset: `${item.dataset} on ${item.runtime ?? OWN_RUNTIME}` } : item;
  const lookups = runs.map(({ report: { cases } }) => {
    const keyed = cases.map(labelled);
    const names = byPrompt ? identities(keyed) : keyed.map(({ name }) => name);
    return new Map(cases.map((item, at) => [caseKey({ ...keyed[at]!, name: names[at]! }), item]));
  });
  const all = [...new Set(lookups.flatMap((lookup) => [...lookup.keys()]))]
    .map((key) => lookups.map((lookup) => lookup.get(key)));
  const narrowed = runs.flatMap(({ report: { since } }, index) =>
    since ? { index, expects: shouldHave(since) } : []
  );
  const rows = all.filter((row) => {
    const items = row.filter((item) => item !== undefined);
    return items.some(isWanted) &&
      (narrowed.length === 0 || narrowed.some(({ index, expects }) => row[index] || items.some(expects)));
  });
  return {
    runs,
    rows: rows.map((row) => row.map((item) => item && labelled(item))),
    leftOut: all.length - rows.length,
  };
}

function outcomeOf(item?: ComparedCase): Outcome | null {
  if (!item) return null;
  const { status, reason, pass_rate, answer = null, partly_checked = false } = item;
  return { status, reason, pass_rate, answer, partly_checked };
}

export function compareRuns({ runs, rows, leftOut }: Pairing): Comparison {
  const cases = rows.map((row) => {
    const { dataset, name, prompt = null } = row.findLast(Boolean)!;
    const results = row.map(outcomeOf);
    const kinds = results.map((result) => `${result?.status} ${result?.pass_rate} ${result?.partly_checked}`);
    return { dataset, name, prompt, differs: new Set(kinds).size > 1, results };
  });
  const changeTo = (index: number): Difference | null =>
    differenceOf(rows.flatMap((row): [number, number][] => {
      const [before, after] = [row[0]?.pass_rate, row[index]?.pass_rate];
      return typeof before === "number" && typeof after === "number" ? [[before, after]] : [];
    }));
  return {
    version: REPORT_VERSION,
    runs: runs.map(({ label, report }, index) => {
      const { model, select, summary, pass_rate, self_judged } = report;
      const { interval, usage, median_duration_ms, judge_model } = report;
      const figures = { pass_rate, interval, usage, median_duration_ms, judge_model };
      return {
        label,
        model,
        select,
        summary,
        ...figures,
        self_judged,
        change: index ? changeTo(index) : null,
      };
    }),
    left_out: leftOut,
    cases,
  };
}

/** A placeholder for a case that a run lacks. It counts as skipped, or as not run if the run is a shard. */
function absentCase(name: string, isShard: boolean): GatedCase {
  return {
    name,
    status: "skipped",
    stage: null,
    reason: "the run lacks it",
    checks: [],
    runs: countStatuses([]),
    pass_rate: null,
    not_run: Number(isShard),
  };
}

/** Applies the gate to each run. A case counts as a failure only if it did worse than in the first run. */
export function decideComparison({ runs, rows }: Pairing, options: DecideOptions): Decision[] {
  return runs.map(({ report: { shard } }, index) => {
    const worse = new Set<GatedCase>();
    const cases = rows.flatMap((row) => {
      const [first, own] = [row[0], row[index]];
      // A case that is also missing from the first run is ignored, unless this run is a shard.
      if (!own) return first || shard ? absentCase(row.find(Boolean)!.name, Boolean(shard)) : [];
      // If the first run decided a check, skipping it could hide a regression, even if the user asked for the skip.
      const skipsMore = first && countStatuses(first.checks).skipped < countStatuses(own.checks).skipped;
      const checks = skipsMore ? own.checks.map((check) => ({ ...check, requested: false })) : own.checks;
      const item = { ...own, checks, not_run: own.not_run ?? 0 };
      if ((own.pass_rate ?? 1) < (first?.pass_rate ?? 0)) worse.add(item);
      return item;
    });
    return decide(cases, { ...options, isFailure: (item) => worse.has(item) });
  });
}

/** The same cases on several runtimes. `eval --format json` prints this as it is, so fields may only be added. */
export interface SideBySide extends
  Pick<
    Report,
    "version" | "model" | "select" | "summary" | "pass_rate" | "self_judged" | "shard" | "since" | "against"
  > {
  /** One for each runtime. */
  runs: Omit<Report, "cases">[];
  /** Each case once for each runtime. */
  cases: CaseReport[];
}

export function sideBySide(reports: Report[]): SideBySide {
  const cases = reports.flatMap((report) => report.cases);
  const rates = cases.flatMap(({ pass_rate }) => pass_rate ?? []);
  const all = (key: "model" | "select"): string =>
    [...new Set(reports.flatMap((run) => run[key] ?? []))].join(", ");
  return {
    version: REPORT_VERSION,
    model: all("model") || null,
    select: all("select"),
    self_judged: reports.some((report) => report.self_judged),
    shard: reports[0]?.shard ?? null,
    since: reports[0]?.since ?? null,
    against: reports[0]?.against,
    runs: reports.map(({ cases: _, ...run }) => run),
    cases,
    summary: countStatuses(cases),
    pass_rate: rates.length > 0 ? mean(rates) : null,
  };
}
