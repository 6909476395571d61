/** Prepares a report for every format: which cases to list, and the commands that run or record them again. */
import type { Run, RunHeader } from "../../eval/log/result.ts";
import type { CaseReport, Report } from "../../eval/summary/report.ts";

/** More names would make the command unreadable, and `--record` skips the cases that are up to date anyway. */
const MOST_NAMED = 10;

/** The command is kept out of the JSON report, so that a replay gives the same JSON as its recording. */
export type ListedCase = CaseReport & { rerun: string | null };

/** The part of a report that is about one runtime. */
export interface Section {
  report: Report;
  /** The cases to list. The figures in `report` are always those of the whole run. */
  cases: ListedCase[];
  /** The run behind the report, which has the transcripts, the datasets' paths and the command line. */
  run?: Run;
  /** The command that records the stale cases, if there are any. */
  recordCommand: string | null;
}

export function sectionOf(report: Report, run: Run | undefined, failuresOnly = false): Section {
  const cases = report.cases.filter(({ status }) => status !== "pass" || !failuresOnly).map((item) => ({
    ...item,
    // A stale case gets no command, because another replay would only be stale again.
    rerun: run && item.stage && item.stage !== "recording" ? rerunCommand(run.header, item) : null,
  }));
  return { report, cases, run, recordCommand: run ? recordCommand(run.header, staleCases(report)) : null };
}

export function staleCases({ cases }: Pick<Report, "cases">): CaseReport[] {
  return cases.filter(({ stale }) => stale);
}

/** Null if the run was started by a program, which has no command line. */
function rerunCommand({ command, files }: RunHeader, { dataset, name }: CaseReport): string | null {
  if (!command || !files || !Object.hasOwn(files, dataset)) return null;
  return shellCommand([...command, "--dataset", files[dataset]!, ...filterFor(name)]);
}

function recordCommand({ recording }: RunHeader, cases: CaseReport[]): string | null {
  if (!recording || cases.length === 0) return null;
  const names = [...new Set(cases.map(({ name }) => name))];
  const filter = names.length > MOST_NAMED ? recording.filter : names.flatMap(filterFor);
  return shellCommand([...recording.command, ...filter]);
}

/** A report drops control characters and folds white space, so the pattern writes those as escapes. */
function filterFor(name: string): string[] {
  const code = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const literal = name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return ["--filter", `^${literal.replace(/[\p{Cc}\p{Bidi_C}]|[^\S ]| (?= )/gu, code)}$`];
}

/** Quotes the words for a POSIX shell. */
function shellCommand(words: string[]): string {
  return words.map((word) => /^[\w./:=,@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)
    .join(" ");
}
