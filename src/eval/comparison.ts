import { type Static, Type } from "@sinclair/typebox";
import { REPORT_VERSION } from "./report.ts";
import { caseKey, Status } from "./result.ts";
import { type Difference, differenceOf } from "./statistics.ts";
import { nullable } from "./stored.ts";

const Outcome = { status: Status, reason: nullable(Type.String()), pass_rate: nullable(Type.Number()) };

/** The part of a JSON report that a comparison needs. */
export const Comparable = Type.Object({
  version: Type.Literal(REPORT_VERSION),
  model: nullable(Type.String()),
  select: Type.String(),
  cases: Type.Array(Type.Object({ dataset: Type.String(), name: Type.String(), ...Outcome })),
  summary: Type.Object({
    passed: Type.Number(),
    failed: Type.Number(),
    errored: Type.Number(),
    skipped: Type.Number(),
  }),
  pass_rate: nullable(Type.Number()),
});
export type Comparable = Static<typeof Comparable>;
export type Outcome = Omit<Comparable["cases"][number], "dataset" | "name">;

export interface Comparison {
  version: typeof REPORT_VERSION;
  /** `change` is from the first run, over the cases that passed or failed in both. */
  runs: (Omit<Comparable, "version" | "cases"> & { label: string; change: Difference | null })[];
  /** One result for each run; null where it lacks the case. */
  cases: { dataset: string; name: string; differs: boolean; results: (Outcome | null)[] }[];
}

export function compareRuns(runs: { label: string; report: Comparable }[]): Comparison {
  const lookups = runs.map(({ report }) => new Map(report.cases.map((item) => [caseKey(item), item])));
  const cases = [...new Map(lookups.flatMap((lookup) => [...lookup]))].map(([key, { dataset, name }]) => {
    const results = lookups.map((lookup) => lookup.get(key))
      .map((item) => item ? { status: item.status, reason: item.reason, pass_rate: item.pass_rate } : null);
    const differs = new Set(results.map((result) => `${result?.status} ${result?.pass_rate}`)).size > 1;
    return { dataset, name, differs, results };
  });
  const changeTo = (index: number): Difference | null =>
    differenceOf(cases.flatMap(({ results }): [number, number][] => {
      const [before, after] = [results[0]?.pass_rate, results[index]?.pass_rate];
      return typeof before === "number" && typeof after === "number" ? [[before, after]] : [];
    }));
  return {
    version: REPORT_VERSION,
    runs: runs.map(({ label, report: { model, select, summary, pass_rate } }, index) => (
      { label, model, select, summary, pass_rate, change: index === 0 ? null : changeTo(index) }
    )),
    cases,
  };
}
