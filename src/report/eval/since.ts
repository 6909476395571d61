/** What every format says of a run that `--since` narrowed. */
import type { Since } from "../../eval/result.ts";
import { firstOf, number, plural } from "./wording.ts";

const MOST_REASONS = 10;
const MOST_DATASETS = 5;

export function sinceSummary({ ref, affected, left_out, why_left_out }: Since): string {
  const all = plural(affected.length + left_out.length, "case");
  const start = `The changes since ${ref} affect ${
    affected.length > 0 ? number(affected.length) : "none"
  } of ${all}.`;
  if (left_out.length === 0) return start;
  const datasets = [...Map.groupBy(left_out, ({ dataset }) => dataset)].map(([name, { length }]) =>
    `${name} (${length})`
  );
  return `${start} Left out, as ${why_left_out}: ${firstOf(datasets, MOST_DATASETS)}.`;
}

/** Why the cases run, commonest first. */
export function sinceReasons({ affected }: Since): string[] {
  const groups = [...Map.groupBy(affected, ({ why }) => why)].sort(([, a], [, b]) => b.length - a.length);
  const rest = groups.slice(MOST_REASONS).flatMap(([, cases]) => cases).length;
  return [
    ...groups.slice(0, MOST_REASONS).map(([why, { length }]) => `${plural(length, "case")}: ${why}`),
    ...rest > 0 ? [`${plural(rest, "case")}: other reasons, which the JSON report gives`] : [],
  ];
}

export function sinceLines(since: Since): string[] {
  return [sinceSummary(since), ...sinceReasons(since).map((reason) => `  ${reason}`)];
}
