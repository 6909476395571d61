import { join } from "node:path";
import type { TSchema } from "@sinclair/typebox";
import { MANIFEST } from "../../project/dataset_files.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, readText, statOrNothing, writeAtomically } from "../../support/files.ts";
import { safeName } from "../identity.ts";
import type { EvalSettings, Task, Trial } from "../solver.ts";
import { parseStored } from "../stored.ts";
import { CASE, type Dependencies, describeChanges, givenDependencies, stale } from "./dependencies.ts";
import { AnyTape, Manifest, MANIFEST_VERSION } from "./tape.ts";

const MAX_TAPE_BYTES = 200 * 2 ** 20;

function store(file: string, value: unknown): void {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  if (text.length > MAX_TAPE_BYTES) {
    throw new InputError(`This case left over ${formatBytes(MAX_TAPE_BYTES)}, which is too much to record.`);
  }
  if (!statOrNothing(file) || Deno.readTextFileSync(file) !== text) writeAtomically(file, text);
}

/** Another runtime has a subfolder of `root`, with a name that no dataset gets. */
export function runtimeFolder(root: string, runtime?: string): string {
  return runtime === undefined ? root : join(root, `@${runtime}`);
}

/** The path of a case's tapes, up to the first dot of their names. */
export function tapeStem(folder: string, dataset: string, name: string): string {
  return join(folder, ...dataset.split("/").map(safeName), safeName(name));
}

/** What each tape of a case rested on, repeats included. A damaged one rested on nothing. */
export function dependenciesAt(stem: string): Dependencies[] {
  const files: string[] = [];
  for (let file = `${stem}.json`; statOrNothing(file); file = `${stem}.${files.length + 1}.json`) {
    files.push(file);
  }
  return files.map((file) => parseStored(AnyTape, readText(file, MAX_TAPE_BYTES), file)?.depends_on ?? {});
}

/** A folder with the run's settings, and one tape for each trial. */
export class Recording<T extends AnyTape> {
  readonly folder: string;

  constructor(readonly root: string, private readonly schema: TSchema & { static: T }, runtime?: string) {
    this.folder = runtimeFolder(root, runtime);
  }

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
    return this.#find(trial) !== undefined;
  }

  /** Throws if there is no tape, or one of another case or other settings. */
  load(trial: Task): T {
    const file = this.#find(trial);
    const which = `${trial.baseline ? "the baseline of " : ""}the case ${trial.testCase.name}`;
    if (!file) {
      throw stale(`${trial.attempt > 1 ? `run ${trial.attempt} of ` : ""}${which} is not in it`);
    }
    const tape = parseStored(this.schema, readText(file, MAX_TAPE_BYTES), file);
    if (!tape) throw stale(`${file} is damaged`);
    if (tape.selection_only && !trial.selectionOnly) {
      throw stale(`${which} was ended once its selection was known`);
    }
    // A case with no name of its own may have moved, and so go by another.
    const depends_on = Object.fromEntries(
      Object.entries(tape.depends_on).map((
        [key, value],
      ) => [key.startsWith(CASE) ? CASE + trial.testCase.name : key, value]),
    );
    const given = givenDependencies(trial);
    // Only a replay can tell whether the model would see the edit to a fixture or a mock.
    if (tape.shown) delete given[CASE + trial.testCase.name];
    const changes = describeChanges(depends_on, given, true);
    if (changes) throw stale(changes);
    return { ...tape, depends_on };
  }

  save(trial: Trial, tape: T): void {
    store(this.#fileOf(trial, trial.id), tape);
  }

  /** Before version 3, a case with no name of its own was stored under its position. */
  #find(trial: Trial): string | undefined {
    return [trial.id, trial.testCase.name].map((name) => this.#fileOf(trial, name)).find(statOrNothing);
  }

  #fileOf({ dataset, attempt, baseline }: Trial, name: string): string {
    const suffix = `${baseline ? ".baseline" : ""}${attempt > 1 ? `.${attempt}` : ""}.json`;
    return tapeStem(this.folder, dataset, name) + suffix;
  }
}
