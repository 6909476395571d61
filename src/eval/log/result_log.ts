/**
 * A run on disk, in JSON lines: the header, then each result as it comes. A kill can truncate only the last line.
 * The runs of several runtimes follow one another, and only the last run of each counts.
 */
import { Buffer } from "node:buffer";
import { appendFileSync, closeSync, openSync } from "node:fs";
import { Check } from "@sinclair/typebox/value";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing, takeLock, writeAtomically } from "../../support/files.ts";
import { parseJson } from "../../support/json.ts";
import { byteLinesOf } from "../../support/lines.ts";
import { option } from "../../support/options.ts";
import { promptOf } from "../trial/identity.ts";
import { emptyRecord, type TrialRecord } from "../trial/record.ts";
import { parseStored } from "../trial/stored.ts";
import { migrateResult } from "./older_formats.ts";
import { type HeldResult, LOG_VERSION, type Run, RunHeader, trialKey, TrialResult } from "./result.ts";

const MAX_LINE_BYTES = 500 * 2 ** 20;
/** A log is private, because it holds whole conversations. */
const OWNER_ONLY = 0o600;

/** Where a result lies in a log, and the header that it comes under. */
type Place = { file: string; offset: number; length: number; header: RunHeader };

/** With no log, only the transcript is kept for the report, so that memory does not grow with the files. */
export function held(result: TrialResult, place?: Place): HeldResult {
  const { inputs, trace, effects: _, verdicts: __, ...grade } = result;
  // A closure would keep the whole result in memory.
  const readRecord = place
    ? readAt.bind(null, place)
    : emptyRecord.bind(null, { transcript: trace.transcript });
  return { ...grade, caseHash: inputs.case, readRecord };
}

export function unheld({ readRecord, caseHash: _, ...grade }: HeldResult): TrialResult {
  return { ...grade, ...readRecord() };
}

function readAt({ file, offset, length, header }: Place): TrialRecord {
  using log = Deno.openSync(file);
  const line = Buffer.alloc(length);
  log.seekSync(offset, Deno.SeekMode.Start);
  log.readSync(line);
  const { inputs, trace, effects, verdicts, timeout } = parseResult(line.toString(), header) ?? emptyRecord();
  return { inputs, trace, effects, verdicts, timeout };
}

function parseResult(line: string, header: RunHeader): TrialResult | undefined {
  const value = header.version < LOG_VERSION ? migrateResult(parseJson(line), header) : parseJson(line);
  return Check(TrialResult, value) ? value : undefined;
}

/** Keeps other runs from writing or pruning the log, until the function that it gives is called. */
export function claimLog(file: string): () => void {
  let release;
  try {
    if (statOrNothing(file)?.isFile === false) return () => {};
    release = takeLock(file, false);
  } catch {
    // Opening the log reports a folder that cannot be written.
    return () => {};
  }
  if (release) return release;
  throw new InputError(`Another run is writing the log ${file}. Wait for it, or name another file.`);
}

export class ResultLog implements Disposable {
  /** The results that it started with. */
  readonly kept: HeldResult[] = [];
  readonly #descriptor: number;
  /** A device such as /dev/null cannot be read back. */
  readonly #isDevice: boolean;
  readonly #header: RunHeader;
  #size: number;

  constructor(readonly file: string, run: Run, isAdded = false) {
    const info = statOrNothing(file);
    this.#header = run.header;
    this.#isDevice = info?.isFile === false;
    this.#size = isAdded ? info?.size ?? 0 : 0;
    // The results of the runs before it must stay where they are.
    if (this.#size > 0) this.#firstLines(run).forEach((line) => appendFileSync(file, line));
    else writeAtomically(file, this.#firstLines(run), OWNER_ONLY);
    this.#descriptor = openSync(file, "a");
  }

  append(result: TrialResult): HeldResult {
    const [line, kept] = this.#next(result);
    appendFileSync(this.#descriptor, line);
    return kept;
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }

  *#firstLines({ header, trials }: Run): Generator<Uint8Array> {
    // The previous line may be truncated, so the header starts a new one.
    const first = Buffer.from(`${this.#size > 0 ? "\n" : ""}${JSON.stringify(header)}\n`);
    this.#size += first.length;
    yield first;
    for (const trial of trials) {
      const [line, kept] = this.#next(unheld(trial));
      this.kept.push(kept);
      yield line;
    }
  }

  #next(result: TrialResult): [Buffer, HeldResult] {
    const [line, offset] = [Buffer.from(`${JSON.stringify(result)}\n`), this.#size];
    this.#size += line.length;
    const place = { file: this.file, offset, length: line.length, header: this.#header };
    return [line, held(result, this.#isDevice ? undefined : place)];
  }
}

/** One run for each runtime; undefined if the file is not a result log. A line that cannot be read costs that result only. */
export function readLog(file: string): Run[] | undefined {
  if (!statOrNothing(file)?.isFile) throw new InputError(`There is no file ${file}.`);
  const sections = new Map<RunHeader["runtime"], Section>();
  const decoder = new TextDecoder();
  let section: Section | undefined;
  let offset = 0;
  for (const line of byteLinesOf(file, MAX_LINE_BYTES)) {
    const text = decoder.decode(line);
    const result = section && parseResult(text, section.header);
    const header = result ? section!.header : parseStored(RunHeader, text, file);
    const place = { file, offset, length: line.length, header: header! };
    if (result) section!.results.set(trialKey(result) + (result.round ?? ""), held(result, place));
    else if (header) sections.set(header.runtime, section = { header, results: new Map() });
    else if (!section) return undefined;
    // The results after a damaged header do not belong to the previous run.
    else if (text.startsWith('{"version"')) section = { ...section, results: new Map() };
    offset += line.length;
  }
  return [...sections.values()].map(runOf);
}

type Section = { header: RunHeader; results: Map<string, HeldResult> };

function runOf({ header, results }: Section): Run {
  const cases = header.cases.map((planned) => {
    if (planned.prompt !== undefined) return planned;
    // An older header has no prompts, but its transcripts do.
    const record = results.get(trialKey({ ...planned, attempt: 1, baseline: false }))?.readRecord();
    const turns = record?.trace.transcript.filter(({ kind }) => kind === "user").map(({ text }) => text);
    return { ...planned, prompt: turns?.length ? promptOf({ turns }) : undefined };
  });
  const { trials = [], rounds } = Object.groupBy(
    results.values(),
    ({ round }) => round ? "rounds" : "trials",
  );
  return { header: { ...header, cases }, trials, rounds };
}

/** A log of several runtimes lacks the later ones if the run was stopped. */
export function requireAllRuntimes(runs: Run[], file: string): Run[] {
  const present = runs.map(({ header }) => header.runtime ?? OWN_RUNTIME);
  const missing = runs.flatMap(({ header }) => header.runtimes ?? []).find((name) => !present.includes(name));
  if (missing === undefined) return runs;
  throw new InputError(`${file} lacks the run on ${missing}. Finish it with ${option("resume")}.`);
}

export function requireLog(file: string): Run[] {
  const runs = readLog(file);
  if (runs) return runs;
  const remedy = `A run writes one with ${option("log", "FILE")}.`;
  throw new InputError(`${file} is not a result log of agent eval. ${remedy}`);
}
