import { RUNTIMES } from "../../runtimes/table.ts";
import { counted, listed } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import type { BaselineUse } from "../../validate/baseline/baseline.ts";
import { AUDIT_CAVEAT } from "./audit.ts";
import type { Narrowing, Report } from "./report.ts";

const MOST_STALE_LISTED = 20;

function onNarrowing({ ref, everything, left_out: { skills, datasets, findings } }: Narrowing): string {
  if (everything) return `Since ${ref}, ${everything}, so nothing was left out.`;
  const parts = [[skills, "skill"], [datasets, "dataset"]] as const;
  const what = listed(parts.flatMap(([{ length }, noun]) => length > 0 ? counted(length, noun) : []));
  const older = findings > 0 ? counted(findings, "older finding") : "";
  if (!what && !older) return `The changes since ${ref} can affect all of it, so nothing was left out.`;
  return `Left out, as no change since ${ref} affects them: ${
    [what, older].filter(Boolean).join(", with ")
  }.`;
}

function onBaseline({ file, accepted, stale }: BaselineUse, isBrief: boolean): string[] {
  const lines = accepted > 0 ? [`The baseline ${file} accepts ${counted(accepted, "finding")}.`] : [];
  if (stale.length === 0) return lines;
  const named = isBrief ? [] : stale.slice(0, MOST_STALE_LISTED);
  return [
    ...lines,
    ...named.map(({ file, rule, message }) => `Stale: ${file}: ${message} [${rule}]`),
    `${stale.length === 1 ? "1 entry is" : `${stale.length} entries are`} stale, and no longer needed. ` +
    "Run again with --update-baseline.",
  ];
}

function onUnmeasured({ portability }: Report): string[] {
  return Object.values(RUNTIMES).filter(({ name, version }) =>
    version === null && name in (portability?.[0]?.differences ?? {})
  )
    .map(({ title }) => `${title} has not been measured, so only its folder and its keys were checked.`);
}

/** What every format says after its summary line, as plain lines. None starts with a user's text. */
export function remarksOn(report: Report): string[] {
  const { since, baseline, abilities, byRuleOnly, skillFiles, datasets } = report;
  const isIdle = since && skillFiles.length + datasets.length + report.findings.length === 0;
  return [
    ...isIdle ? ["No skill or dataset is affected."] : [],
    ...since ? [onNarrowing(since)] : [],
    ...baseline ? onBaseline(baseline, byRuleOnly) : [],
    ...onUnmeasured(report),
    ...abilities ? [AUDIT_CAVEAT] : [],
  ].map((line) => oneLine(line));
}
