import { type Static, Type } from "@sinclair/typebox";
import { OWN_RUNTIME } from "../runtimes/table.ts";
import { decide, type Decision, type GatedCase, type GateOptions } from "./gate.ts";
import { identities, isPositional } from "./identity.ts";
import { countStatuses, REPORT_VERSION } from "./report.ts";
import { caseKey, CheckResult, Since, Stage, Status } from "./result.ts";
import { type Difference, differenceOf } from "./statistics.ts";
import { nullable } from "./stored.ts";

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
  self_judged: Type.Optional(Type.Boolean()),
  shard: Type.Optional(Text),
  since: Type.Optional(nullable(Since)),
});
export type Comparable = Static<typeof Comparable>;

type ComparedCase = Comparable["cases"][number];

export interface Comparison {
  version: typeof REPORT_VERSION;
  /** `change` is from the first run, over the cases that passed or failed in both. */
  runs: (Omit<Comparable, "version" | "cases" | "shard" | "since"> & {
    label: string;
    change: Difference | null;
  })[];
  /** How many cases are not compared, since the changes that a run was narrowed to cannot affect them. */
  left_out: number;
  /** One result for each run; null where it lacks the case. The name and the prompt are the latest. */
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
  /** For each case, what each run has of it. */
  rows: (ComparedCase | undefined)[][];
  leftOut: number;
}

/** An older JSON report has no prompts, so beside one only names can pair the cases. */
export function hasPrompts({ cases }: Comparable): boolean {
  return cases.every(({ prompt }) => prompt !== undefined);
}

/** Whether a narrowed run owes a result for a case that it lacks. The name of an unnamed case may have shifted. */
function owes({ left_out }: Since): (item: ComparedCase) => boolean {
  const spared = new Set(left_out.map(caseKey));
  return (item) => !isPositional(item.name) && !spared.has(caseKey(item));
}

/** `isWanted` narrows the comparison. So does a run that was itself narrowed. */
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
  const narrowed = runs.flatMap(({ report: { since } }, index) => since ? { index, owes: owes(since) } : []);
  const rows = all.filter((row) => {
    const items = row.filter((item) => item !== undefined);
    return items.some(isWanted) &&
      (narrowed.length === 0 || narrowed.some(({ index, owes }) => row[index] || items.some(owes)));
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
    runs: runs.map(({ label, report: { model, select, summary, pass_rate, self_judged } }, index) => (
      { label, model, select, summary, pass_rate, self_judged, change: index === 0 ? null : changeTo(index) }
    )),
    left_out: leftOut,
    cases,
  };
}

/** A case that a run should have had. One that the user removed counts as skipped, and one of another shard as not run. */
function absentCase(name: string, isShard: boolean): GatedCase {
  const [runs, reason] = [countStatuses([]), "the run lacks it"];
  return {
    name,
    status: "skipped",
    stage: null,
    reason,
    checks: [],
    runs,
    pass_rate: null,
    not_run: Number(isShard),
  };
}

/** Each run must be complete, and counts as failed where a case did worse than in the first. */
export function decideComparison({ runs, rows }: Pairing, options: GateOptions): Decision[] {
  return runs.map(({ report: { shard } }, index) => {
    const worse = new Set<GatedCase>();
    const cases = rows.flatMap((row) => {
      const [first, own] = [row[0], row[index]];
      // A later run may have a new case, but beside a shard it is not known to be new.
      if (!own) return first || shard ? absentCase(row.find(Boolean)!.name, Boolean(shard)) : [];
      // Even a skip that was asked for hides whether a check that the first run decided got worse.
      const isWider = first && countStatuses(first.checks).skipped < countStatuses(own.checks).skipped;
      const checks = isWider ? own.checks.map((check) => ({ ...check, requested: false })) : own.checks;
      const item = { ...own, checks, not_run: own.not_run ?? 0 };
      if ((own.pass_rate ?? 1) < (first?.pass_rate ?? 0)) worse.add(item);
      return item;
    });
    return decide(cases, { ...options, isFailure: (item) => worse.has(item) });
  });
}
