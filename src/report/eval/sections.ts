/** Chooses the cases that a report lists, and describes each in plain text for the formats to escape. */
import { NEEDS_MODEL } from "../../eval/grading/grade.ts";
import { type CheckResult, type Run, type RunHeader, STAGES, type Status } from "../../eval/log/result.ts";
import { type CaseReport, countStatuses, hasFailed, type Report } from "../../eval/summary/report.ts";
import { isPositional } from "../../eval/trial/identity.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { escapePattern, shellWord } from "../../support/text.ts";
import { range } from "../numbers.ts";

export const MARKS: Record<Status, string> = { pass: "✓", fail: "✗", error: "!", skipped: "-" };
const WORDS = { pass: "passed", fail: "failed", error: "errored", skipped: "skipped" } as const;
export const STATUS_WORDS = Object.entries(WORDS);
export const PARTLY = "partly checked";

/** At these stages, a failed selection check would only repeat the cause. */
const SELECTION_STAGES = ["not_discovered", "not_offered", "other_chosen", "not_chosen", "unwanted_skill"];
/** How many characters from the end of its answer a failed case shows. */
const END_SHOWN = 300;
/** More names would make the command unreadable, and `--record` skips the cases that are up to date anyway. */
const MOST_NAMED = 10;

export type Labelled = [label: string, text: string];

export interface ListedCase extends CaseReport {
  title: string;
  cause: string;
  /** How its repeats went. Empty if it ran once. */
  repeats: string;
  /** What a reader needs in order to look into it. Empty unless it failed or ended in an error. */
  details: Labelled[];
}

/** The part of a report that is about one runtime. */
export interface Section {
  report: Report;
  /** The cases to list. The figures in `report` are always those of the whole run. */
  cases: ListedCase[];
  /** The run behind the report, which has the transcripts, the datasets' paths and the command line. */
  run?: Run;
  recordCommand?: string;
}

export function sectionOf(report: Report, run: Run | undefined, failuresOnly = false): Section {
  const cases = report.cases.filter(({ status }) => status !== "pass" || !failuresOnly).map((item) => ({
    ...item,
    title: titleOf(item),
    cause: causeOf(item),
    repeats: report.repeat > 1 ? repeatsOf(item) : "",
    details: item.stage ? detailsOf(item, run?.header) : [],
  }));
  return { report, cases, run, recordCommand: run && recordCommand(run.header, report) };
}

export const staleCases = ({ cases }: Report): CaseReport[] => cases.filter(({ stale }) => stale);

/** What a reader of a run against a ref looks for, the most pressing first. */
export const STANDINGS = ["regressed", "new and failing", "undecided", "flaky", "known", "fixed"] as const;

/** Undefined for a case that needs no attention, and in a run that is not against a ref. */
export function standingWord(item: CaseReport): typeof STANDINGS[number] | undefined {
  const { change } = item;
  if (change === "new") return hasFailed(item) ? "new and failing" : undefined;
  return change === "same" ? undefined : change === null ? "undecided" : change;
}

export function withText(entries: [label: string, text: string | false | null | undefined][]): Labelled[] {
  return entries.filter((entry): entry is Labelled => !!entry[1]);
}

/** A generated name such as query-2 says nothing by itself, so it is followed by the prompt. */
export function titleOf({ name, prompt }: { name: string; prompt?: string | null }): string {
  return prompt && isPositional(name) ? `${name}: ${oneLine(prompt, 60)}` : name;
}

export function checkName({ evaluator, label }: CheckResult): string {
  return label ? `${evaluator} (${label})` : evaluator;
}

/** Why a case or a trial did not pass. Empty if it passed. */
export function causeOf({ stage, reason, checks }: Pick<CaseReport, "stage" | "reason" | "checks">): string {
  const { passed, skipped } = countStatuses(checks);
  if (!stage && reason && passed > 0 && skipped > 0) {
    return `${PARTLY}: ${skipped} of ${counted(checks.length, "check")} skipped, as ${reason}`;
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

function repeatsOf({ runs: { passed, failed }, interval, flaky }: CaseReport): string {
  return interval ? `${passed}/${passed + failed} (${range(interval)})${flaky ? " flaky" : ""}` : "";
}

function detailsOf(item: CaseReport, { command, files = {} }: Partial<RunHeader> = {}): Labelled[] {
  const { dataset, name, stage, reason, checks, answer } = item;
  const isInCause = (check: CheckResult): boolean =>
    check.reason === reason || (check.group === "selection" && SELECTION_STAGES.includes(stage!));
  const otherFailures = checks.filter((check) => check.status === "fail" && !isInCause(check));
  // A stale recording's answer is hidden, because the case has changed since.
  const isOutdated = item.stale && checks.every((check) => check.status === "error");
  const router = routerNote(item);
  // A run through the library has no command line, and replaying a stale case again would not help.
  const canRerun = command && Object.hasOwn(files, dataset) && stage !== "recording";
  return withText([
    ...otherFailures.map((check): Labelled => ["failed", `${checkName(check)}: ${check.reason}`]),
    ["prompt", item.prompt],
    ["answer", answer && !isOutdated && endOf(answer)],
    ["router", router && `the offline router, not the model, ${router}`],
    ["kept", item.kept],
    ["rerun", canRerun && shellCommand([...command, "--dataset", files[dataset]!, ...filterFor(name)])],
  ]);
}

function recordCommand({ recording }: RunHeader, report: Report): string | undefined {
  const names = [...new Set(staleCases(report).map(({ name }) => name))];
  const needsModel = report.cases.some(({ checks }) => checks.some(({ reason }) => reason === NEEDS_MODEL));
  if (!recording || (names.length === 0 && !needsModel)) return undefined;
  const filter = names.length > MOST_NAMED ? recording.filter : names.flatMap(filterFor);
  return shellCommand([...recording.command, ...filter]);
}

/** A report drops control characters and folds white space, so the pattern writes those as escapes. */
function filterFor(name: string): string[] {
  const code = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return ["--filter", `^${escapePattern(name).replace(/[\p{Cc}\p{Bidi_C}]|[^\S ]| (?= )/gu, code)}$`];
}

/** Quotes for a POSIX shell, even on Windows. */
function shellCommand(words: string[]): string {
  return words.map(shellWord).join(" ");
}
