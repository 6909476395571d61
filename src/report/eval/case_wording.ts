/** What every format says about one case, as plain text. Each format escapes it in its own way. */
import { type CheckResult, type Stage, STAGES, type Status } from "../../eval/log/result.ts";
import type { Outcome } from "../../eval/summary/comparison.ts";
import { type CaseReport, countStatuses } from "../../eval/summary/report.ts";
import { isPositional } from "../../eval/trial/identity.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { percent, plural, range } from "../numbers.ts";
import type { ListedCase } from "./sections.ts";

export const MARKS: Record<Status, string> = { pass: "✓", fail: "✗", error: "!", skipped: "-" };
export const PARTLY = "partly checked";

/** These stages already say all that a failed check of selection would. */
const SELECTION_STAGES: (Stage | null)[] = [
  "not_discovered",
  "not_offered",
  "other_chosen",
  "not_chosen",
  "unwanted_skill",
];
/** How many characters from the end of its answer a failed case shows. */
const END_SHOWN = 300;

export type Labelled = [label: string, text: string];

/** Drops the entries that have no text. */
export function withText(entries: [label: string, text: string | false | null | undefined][]): Labelled[] {
  return entries.filter((entry): entry is Labelled => !!entry[1]);
}

/** A generated name such as query-2 says nothing by itself, so it is followed by the prompt. */
export function titleOf({ name, prompt }: Pick<CaseReport, "name" | "prompt">): string {
  return prompt && isPositional(name) ? `${name}: ${oneLine(prompt, 60)}` : name;
}

export function checkName({ evaluator, label }: CheckResult): string {
  return label ? `${evaluator} (${label})` : evaluator;
}

/** Why a case or a trial did not pass. Empty if it passed. */
export function causeOf({ stage, reason, checks }: Pick<CaseReport, "stage" | "reason" | "checks">): string {
  const { passed, skipped } = countStatuses(checks);
  if (!stage && reason && passed > 0 && skipped > 0) {
    return `${PARTLY}: ${skipped} of ${plural(checks.length, "check")} skipped, as ${reason}`;
  }
  return [stage && STAGES[stage], reason].filter(Boolean).join(": ");
}

export function endOf(answer: string): string {
  const text = answer.trim();
  return text.length > END_SHOWN ? `…${text.slice(-END_SHOWN).toWellFormed()}` : text;
}

/** What the offline router chose for a stale case. It avoids the word "pass", because the model was not asked. */
export function routerNote({ stale }: CaseReport): string {
  if (!stale?.router) return "";
  const { status, checks, skills_loaded } = stale.router;
  if (status === "pass") return `chose ${skills_loaded.join(", ") || "no skill"}, which suits the case`;
  const { reason } = checks.find((check) => check.status === status)!;
  return `${status === "fail" ? "chose wrongly" : "could not tell"}: ${reason}`;
}

/** The failed checks that `causeOf` does not cover, since it gives only the first cause. */
export function otherFailures({ checks, stage, reason }: CaseReport): Labelled[] {
  const isCovered = (check: CheckResult): boolean =>
    check.reason === reason || (check.group === "selection" && SELECTION_STAGES.includes(stage));
  return checks.filter((check) => check.status === "fail" && !isCovered(check))
    .map((check) => ["failed", `${checkName(check)}: ${check.reason}`]);
}

/** What a reader needs in order to look into a case that failed or ended in an error. */
export function contextOf(item: ListedCase): Labelled[] {
  const { prompt, answer, kept, rerun, stale, checks } = item;
  const router = routerNote(item);
  // The answer in a stale recording was given to another question.
  const isOutdated = stale && checks.every((check) => check.status === "error");
  return withText([
    ["prompt", prompt],
    ["answer", answer && !isOutdated && endOf(answer)],
    ["router", router && `the offline router, not the model, ${router}`],
    ["kept", kept],
    ["rerun", rerun],
  ]);
}

export function detailsOf(item: ListedCase): Labelled[] {
  return [...otherFailures(item), ...contextOf(item)];
}

/** How the repeats of a case went. Empty if it ran once. */
export function repeatsOf({ runs: { passed, failed }, interval, flaky }: CaseReport, repeat: number): string {
  if (repeat <= 1 || !interval) return "";
  return `${passed}/${passed + failed} (${range(interval)})${flaky ? " flaky" : ""}`;
}

/** A case's result in one cell of a table. */
export function outcomeOf(outcome: Outcome | null): string {
  if (!outcome) return "absent";
  const { status, pass_rate, partly_checked } = outcome;
  if (partly_checked) return `${MARKS.skipped} ${PARTLY}`;
  const isMixed = pass_rate !== null && pass_rate > 0 && pass_rate < 1;
  return `${MARKS[status]} ${status}${isMixed ? ` (${percent(pass_rate)})` : ""}`;
}
