/**
 * A run on disk, in JSON lines: the header, then each result as it comes. A kill can tear only the last.
 * The runs of several runtimes follow one another, and the last of a runtime counts.
 */
import { Buffer } from "node:buffer";
import { appendFileSync, closeSync, openSync, readSync } from "node:fs";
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
/** A log holds whole conversations. */
const OWNER_ONLY = 0o600;

/** Where a result lies in a log, and the header that it comes under. */
interface Place {
  file: string;
  offset: number;
  length: number;
  header: RunHeader;
}

/** With no log, only the transcript is kept for the report, so that memory does not grow with the files. */
export function held(result: TrialResult, place?: Place): HeldResult {
  const { inputs, trace, effects: _, verdicts: __, ...grade } = result;
  const source = place ?? emptyRecord({ transcript: trace.transcript });
  return { ...grade, caseHash: inputs.case, readRecord: readerOf(source) };
}

/** A closure inside `held` would keep the whole result in memory. */
function readerOf(source: Place | TrialRecord): () => TrialRecord {
  return () => "file" in source ? readAt(source) : source;
}

function readAt({ file, offset, length, header }: Place): TrialRecord {
  const [descriptor, line] = [openSync(file, "r"), Buffer.alloc(length)];
  try {
    readSync(descriptor, line, 0, length, offset);
  } finally {
    closeSync(descriptor);
  }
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
  /** As /dev/null, which cannot be read back. */
  readonly #isDevice: boolean;
  readonly #header: RunHeader;
  #size: number;

  constructor(readonly file: string, run: Run, isAdded = false) {
    const info = statOrNothing(file);
    this.#header = run.header;
    this.#isDevice = info?.isFile === false;
    this.#size = isAdded ? info?.size ?? 0 : 0;
    // The results of the runs before it must stay where they are.
    if (this.#size > 0) { for (const line of this.#firstLines(run)) appendFileSync(file, line); }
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
    // The line before may be torn.
    const first = Buffer.from(`${this.#size > 0 ? "\n" : ""}${JSON.stringify(header)}\n`);
    this.#size += first.length;
    yield first;
    for (const { readRecord, caseHash: _, ...grade } of trials) {
      const [line, kept] = this.#next({ ...grade, ...readRecord() });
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
  const sections = new Map<RunHeader["runtime"], [RunHeader, Map<string, HeldResult>]>();
  const decoder = new TextDecoder();
  let results: Map<string, HeldResult> | undefined;
  let current: RunHeader | undefined;
  let offset = 0;
  for (const line of byteLinesOf(file, MAX_LINE_BYTES)) {
    const text = decoder.decode(line);
    const result = current && parseResult(text, current);
    const header = result ? undefined : parseStored(RunHeader, text, file);
    if (result) {
      results!.set(
        trialKey(result),
        held(result, { file, offset, length: line.length, header: current! }),
      );
    } else if (header) sections.set(header.runtime, [current = header, results = new Map()]);
    else if (!results) return undefined;
    // What follows a damaged header is not of the run before it.
    else if (text.startsWith('{"version"')) results = new Map();
    offset += line.length;
  }
  return [...sections.values()].map(([header, results]) => (
    { header: withPrompts(header, results), trials: [...results.values()] }
  ));
}

/** An older header has no prompts, but its transcripts do. */
function withPrompts(header: RunHeader, results: Map<string, HeldResult>): RunHeader {
  const cases = header.cases.map((planned) => {
    if (planned.prompt !== undefined) return planned;
    const result = results.get(trialKey({ ...planned, attempt: 1, baseline: false }));
    const transcript = result?.readRecord().trace.transcript ?? [];
    const turns = transcript.filter(({ kind }) => kind === "user").map(({ text }) => text);
    return { ...planned, prompt: turns.length > 0 ? promptOf({ turns }) : undefined };
  });
  return { ...header, cases };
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
  throw new InputError(
    `${file} is not a result log of agent eval. A run writes one with ${option("log", "FILE")}.`,
  );
}
