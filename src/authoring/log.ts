/** Keeps what an authoring command has paid for, so that the command can be resumed. */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "../eval/trial/hash.ts";
import { InputError } from "../support/errors.ts";
import { removeFolder, statOrNothing, takeLock, textOrNothing } from "../support/files.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { option } from "../support/options.ts";

const MAX_NOTES_BYTES = 100 * 2 ** 20;

/** A resumed command starts again from the top, and finds here the result of each step that it has taken before. */
export class AuthoringLog implements Disposable {
  readonly #release: () => void;
  readonly #notesFile: string;
  readonly #notes = new Map<string, string>();

  constructor(readonly folder: string, resume = false) {
    if (resume && !statOrNothing(folder)) {
      throw new InputError(`No saved run has this skill and these settings. Leave out ${option("resume")}.`);
    }
    const release = takeLock(folder, false);
    if (!release) throw new InputError("The same command is already running for this skill. Wait for it.");
    this.#release = release;
    if (!resume) removeFolder(folder);
    // The folder is private, because it holds whole conversations.
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#notesFile = join(folder, "notes");
    for (const line of textOrNothing(this.#notesFile, MAX_NOTES_BYTES)?.split("\n") ?? []) {
      const note = parseJson(line);
      if (isRecord(note)) this.#notes.set(String(note.key), String(note.text));
    }
  }

  /** The result log of one step. */
  fileFor(step: unknown): string {
    return join(this.folder, `${hashOf(step)}.jsonl`);
  }

  get(step: unknown): string | undefined {
    return this.#notes.get(hashOf(step));
  }

  set(step: unknown, text: string): void {
    this.#notes.set(hashOf(step), text);
    // A kill may have cut the last line short, so each note starts a new one.
    appendFileSync(this.#notesFile, `\n${JSON.stringify({ key: hashOf(step), text })}`);
  }

  [Symbol.dispose](): void {
    this.#release();
  }
}
