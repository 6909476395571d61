/** A recording on disk: a folder with the run's settings, and one file for each trial. */
import { join } from "node:path";
import { Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { MANIFEST } from "../../project/dataset_files.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, readText, statOrNothing, writeAtomically } from "../../support/files.ts";
import { EvalSettings, type Trial } from "../solvers/solver.ts";
import { safeName } from "../trial/identity.ts";
import { type Inputs, TrialRecord } from "../trial/record.ts";
import { parseStored } from "../trial/stored.ts";
import { StaleError } from "../trial/trace.ts";
import { type ModelTraffic, readOlderFile } from "./migration/older_formats.ts";

const MANIFEST_VERSION = 1;
const RECORD_VERSION = 7;
const RELEASED_VERSIONS = [1, 5, RECORD_VERSION];
const MAX_FILE_BYTES = 200 * 2 ** 20;

const Versioned = Type.Object({ version: Type.Integer({ minimum: 1, maximum: RECORD_VERSION }) });

/** The settings of the recorded run, which a replay takes over. */
const Manifest = Type.Object({
  ...EvalSettings.properties,
  version: Type.Literal(MANIFEST_VERSION),
  model: Type.String(),
});

function write(file: string, value: object): void {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  if (text.length > MAX_FILE_BYTES) {
    throw new InputError(`This case left over ${formatBytes(MAX_FILE_BYTES)}, which is too much to record.`);
  }
  if (!statOrNothing(file) || Deno.readTextFileSync(file) !== text) writeAtomically(file, text);
}

/** Gives the reason if the file cannot be used. Throws if a newer release wrote it. */
function readTrial(file: string): TrialRecord | ModelTraffic | string {
  const value = parseStored(Versioned, readText(file, MAX_FILE_BYTES), file);
  if (value && !RELEASED_VERSIONS.includes(value.version)) {
    return `${file} has format ${value.version}, which no release wrote`;
  }
  const damaged = `${file} is damaged`;
  if (value?.version !== RECORD_VERSION) return readOlderFile(value) ?? damaged;
  return Check(TrialRecord, value) ? value : damaged;
}

/** Each other runtime has a subfolder of `root`. The `@` keeps its name apart from those of datasets. */
export function runtimeFolder(root: string, runtime?: string): string {
  return runtime === undefined ? root : join(root, `@${runtime}`);
}

/** What decides a trial's file. */
export type TrialName = Pick<Trial, "dataset" | "testCase" | "id" | "attempt" | "baseline">;

/** The path of a case's files, up to the first dot of their names. */
export function trialStem(folder: string, dataset: string, name: string): string {
  return join(folder, ...dataset.split("/").map(safeName), safeName(name));
}

function trialFile(stem: string, attempt: number, baseline = false): string {
  return `${stem}${baseline ? ".baseline" : ""}${attempt > 1 ? `.${attempt}` : ""}.json`;
}

/** What each recorded run of a case read, repeats included. A file that cannot be used has no inputs. */
export function recordedInputs(stem: string): Inputs[] {
  const all: Inputs[] = [];
  for (let attempt = 1; statOrNothing(trialFile(stem, attempt)); attempt++) {
    const stored = readTrial(trialFile(stem, attempt));
    all.push(typeof stored === "string" ? {} : stored.inputs);
  }
  return all;
}

export class Recording {
  readonly folder: string;

  constructor(readonly root: string, readonly runtime?: string) {
    this.folder = runtimeFolder(root, runtime);
  }

  /** Returns undefined if there is no readable manifest. Throws if a newer release wrote it. */
  findSettings(): EvalSettings | undefined {
    const file = join(this.folder, MANIFEST);
    const manifest = statOrNothing(file) && parseStored(Manifest, readText(file, MAX_FILE_BYTES), file);
    if (!manifest) return undefined;
    const { version: _, ...settings } = manifest;
    return settings;
  }

  writeSettings(settings: EvalSettings): void {
    write(join(this.folder, MANIFEST), { version: MANIFEST_VERSION, ...settings });
  }

  /** Throws a `StaleError` if the trial has no record that can be used. */
  load(trial: TrialName): TrialRecord | ModelTraffic {
    const file = this.find(trial);
    const stored = file && readTrial(file);
    if (typeof stored === "object") return stored;
    const run = trial.attempt > 1 ? `run ${trial.attempt} of ` : "";
    const baseline = trial.baseline ? "the baseline of " : "";
    throw new StaleError(stored ?? `${run}${baseline}the case ${trial.testCase.name} is not in it`);
  }

  /** What the trial left in its workspace is not stored, since a replay makes it again. */
  save(trial: Trial, { inputs, trace, effects, verdicts, timeout }: TrialRecord): void {
    const work = { ...trace, files: [], paths: undefined, commands: undefined };
    write(this.#fileOf(trial), { version: RECORD_VERSION, inputs, trace: work, effects, verdicts, timeout });
  }

  #fileOf({ dataset, id, attempt, baseline }: TrialName, name = id): string {
    return trialFile(trialStem(this.folder, dataset, name), attempt, baseline);
  }

  /** The first release stored a case with no name of its own under its position. */
  find(trial: TrialName): string | undefined {
    return [this.#fileOf(trial), this.#fileOf(trial, trial.testCase.name)].find(statOrNothing);
  }
}
