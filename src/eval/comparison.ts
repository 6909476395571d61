import { type Static, Type } from "@sinclair/typebox";
import { OWN_RUNTIME } from "../runtimes/names.ts";
import { identities } from "./identity.ts";
import { REPORT_VERSION } from "./report.ts";
import { caseKey, Since, Status } from "./result.ts";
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
      ...Outcome.properties,
    }),
  ),
  summary: Type.Object({
    passed: Type.Number(),
    failed: Type.Number(),
    errored: Type.Number(),
    skipped: Type.Number(),
  }),
  pass_rate: nullable(Type.Number()),
  since: Type.Optional(nullable(Since)),
});
export type Comparable = Static<typeof Comparable>;

export interface Comparison {
  version: typeof REPORT_VERSION;
  /** `change` is from the first run, over the cases that passed or failed in both. */
  runs: (Omit<Comparable, "version" | "cases" | "since"> & { label: string; change: Difference | null })[];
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

/** An older JSON report has no prompts, so beside one only names can pair the cases. */
export function hasPrompts({ cases }: Comparable): boolean {
  return cases.every(({ prompt }) => prompt !== undefined);
}

/** `isWanted` narrows the comparison. So does a run that was itself narrowed. */
export function compareRuns(
  runs: { label: string; report: Comparable }[],
  isWanted: (item: Comparable["cases"][number]) => boolean = () => true,
): Comparison {
  const byPrompt = runs.every(({ report }) => hasPrompts(report));
  // A run on several runtimes has each case once for each.
  const byRuntime = runs.some(({ report }) => new Set(report.cases.map(({ runtime }) => runtime)).size > 1);
  const wanted = new Set<string>();
  const lookups = runs.map(({ report }) => {
    const cases = report.cases.map((item) =>
      byRuntime ? { ...item, dataset: `${item.dataset} on ${item.runtime ?? OWN_RUNTIME}` } : item
    );
    const names = byPrompt ? identities(cases) : cases.map(({ name }) => name);
    const keys = cases.map(({ dataset }, at) => caseKey({ dataset, name: names[at]! }));
    for (const [at, key] of keys.entries()) if (isWanted(report.cases[at]!)) wanted.add(key);
    return new Map(cases.map((item, at) => [keys[at]!, item]));
  });
  const all = [...new Map(lookups.flatMap((lookup) => [...lookup]))];
  const narrowed = lookups.filter((_, index) => runs[index]!.report.since);
  const isCompared = (key: string): boolean =>
    wanted.has(key) && (narrowed.length === 0 || narrowed.some((lookup) => lookup.has(key)));
  const cases = all.filter(([key]) => isCompared(key)).map(
    ([key, { dataset, name, prompt = null }]) => {
      const results = lookups.map((lookup): Outcome | null => {
        if (!lookup.has(key)) return null;
        const { status, reason, pass_rate, answer = null, partly_checked = false } = lookup.get(key)!;
        return { status, reason, pass_rate, answer, partly_checked };
      });
      const differs =
        new Set(results.map((result) => `${result?.status} ${result?.pass_rate} ${result?.partly_checked}`))
          .size > 1;
      return { dataset, name, prompt, differs, results };
    },
  );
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
    left_out: all.length - cases.length,
    cases,
  };
}
