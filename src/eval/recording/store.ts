import { join } from "node:path";
import { readText, statOrNothing, writeAtomically } from "../../support/files.ts";
import { hashOf } from "../hash.ts";
import type { EvalSettings, Task, Trial } from "../solver.ts";
import { parseStored } from "../stored.ts";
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
  constructor(private readonly folder: string) {}

  /** Undefined if there are none. A newer format is refused. */
  findSettings(): EvalSettings | undefined {
    const file = join(this.folder, MANIFEST);
    const manifest = statOrNothing(file) && parseStored(Manifest, readText(file, MAX_TAPE_BYTES), file);
    if (!manifest) return undefined;
    const { version: _, ...settings } = manifest;
    return settings;
  }

  writeSettings(settings: EvalSettings): void {
    store(join(this.folder, MANIFEST), { version: MANIFEST_VERSION, ...settings });
  }

  has(trial: Trial): boolean {
    return statOrNothing(this.#fileOf(trial)) !== undefined;
  }

  /** Throws if there is no tape, or one of another case or other settings. */
  load(trial: Task): Tape {
    const file = this.#fileOf(trial);
    const which = `${trial.baseline ? "the baseline of " : ""}the case ${trial.testCase.name}`;
    if (!this.has(trial)) {
      throw stale(`${trial.attempt > 1 ? `run ${trial.attempt} of ` : ""}${which} is not in it`);
    }
    const tape = parseStored(Tape, readText(file, MAX_TAPE_BYTES), file);
    if (!tape) throw stale(`${file} is damaged`);
    const changes = describeChanges(tape.depends_on, givenDependencies(trial), true);
    if (changes) throw stale(changes);
    return tape;
  }

  save(trial: Trial, tape: Tape): void {
    store(this.#fileOf(trial), tape);
  }

  #fileOf({ dataset, testCase, attempt, baseline }: Trial): string {
    const suffix = `${baseline ? ".baseline" : ""}${attempt > 1 ? `.${attempt}` : ""}.json`;
    return join(this.folder, ...dataset.split("/").map(fileName), fileName(testCase.name) + suffix);
  }
}
