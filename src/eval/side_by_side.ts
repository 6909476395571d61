import { type CaseReport, countStatuses, type Report, REPORT_VERSION } from "./report.ts";
import { mean } from "./statistics.ts";

/** The same cases on several runtimes. `eval --format json` prints this as it is, so fields may only be added. */
export interface SideBySide extends
  Pick<
    Report,
    "version" | "model" | "select" | "summary" | "pass_rate" | "self_judged" | "shard" | "since"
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
    runs: reports.map(({ cases: _, ...run }) => run),
    cases,
    summary: countStatuses(cases),
    pass_rate: rates.length > 0 ? mean(rates) : null,
  };
}
