import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { readText, statOrNothing, writeAtomically } from "../../support/files.ts";
import { hashOf } from "../hash.ts";
import { parseStored } from "../stored.ts";
import type { EvalSettings, Trial } from "../trial.ts";
import { describeChanges, givenDependencies, stale } from "./dependencies.ts";
import { Manifest, MANIFEST_VERSION, Tape } from "./tape.ts";

const MANIFEST = "recording.json";
const MAX_TAPE_BYTES = 200 * 2 ** 20;

/** A name that every file system takes and keeps apart from others, even one that ignores letter case. */
function fileName(name: string): string {
  const safe = name.toLowerCase().replace(/[^a-z0-9_-]+/g, "-").slice(0, 60);
  return safe === name && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(name)
    ? name
    : `${safe}+${hashOf(name).slice(0, 8)}`;
}

function store(file: string, value: unknown): void {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  if (!statOrNothing(file) || Deno.readTextFileSync(file) !== text) writeAtomically(file, text);
}

/** A folder with the run's settings, and one tape for each trial. */
export class Recording {
  readonly counts = { recorded: 0, kept: 0 };

  constructor(readonly folder: string, readonly mode: "record" | "replay") {}

  readSettings(): EvalSettings {
    const file = join(this.folder, MANIFEST);
    const manifest = statOrNothing(file) && parseStored(Manifest, readText(file, MAX_TAPE_BYTES), file);
    if (!manifest) {
      throw new InputError(`${this.folder} holds no recording. Make one with --record ${this.folder}.`);
    }
    const { version: _, ...settings } = manifest;
    return settings;
  }

  writeSettings(settings: EvalSettings): void {
    const file = join(this.folder, MANIFEST);
    // This refuses to write over a newer format.
    if (statOrNothing(file)) parseStored(Manifest, readText(file, MAX_TAPE_BYTES), file);
    store(file, { version: MANIFEST_VERSION, ...settings });
  }

  has(trial: Trial): boolean {
    return statOrNothing(this.#fileOf(trial)) !== undefined;
  }

  /** Throws if there is no tape, or one of another case or other settings. */
  load(trial: Trial, settings: EvalSettings): Tape {
    const file = this.#fileOf(trial);
    const which = `${trial.baseline ? "the baseline of " : ""}the case ${trial.testCase.name}`;
    if (!this.has(trial)) {
      throw stale(`${trial.attempt > 1 ? `run ${trial.attempt} of ` : ""}${which} is not in it`);
    }
    const tape = parseStored(Tape, readText(file, MAX_TAPE_BYTES), file);
    if (!tape) throw stale(`${file} is damaged`);
    const changes = describeChanges(tape.depends_on, givenDependencies(trial, settings), true);
    if (changes) throw stale(changes);
    return tape;
  }

  save(trial: Trial, tape: Tape, how: "recorded" | "kept"): void {
    store(this.#fileOf(trial), tape);
    this.counts[how]++;
  }

  #fileOf({ dataset, testCase, attempt, baseline }: Trial): string {
    const suffix = `${baseline ? ".baseline" : ""}${attempt > 1 ? `.${attempt}` : ""}.json`;
    return join(this.folder, ...dataset.split("/").map(fileName), fileName(testCase.name) + suffix);
  }
}
