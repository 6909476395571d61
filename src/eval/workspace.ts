import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { filesBelow } from "../skill/files.ts";
import { messageOf } from "../support/errors.ts";
import { readText, statOrNothing } from "../support/files.ts";
import type { CaseFile } from "./dataset/dataset.ts";
import type { Scrubber } from "./scrub.ts";
import { MAX_TRACED_TEXT, type Trace } from "./trace.ts";

const MAX_CHECKED_BYTES = 50 * 2 ** 20;
const MAX_TRACED_FILES = 1000;

/** The folder in which one trial runs, and the variables that its tools may read. */
export class Workspace implements Disposable {
  #isMade = false;

  constructor(
    private readonly path: string,
    private readonly fixtures: CaseFile[],
    readonly env: Record<string, string | undefined>,
    readonly scrubber: Scrubber,
  ) {}

  /** It holds the case's files. It is made on first use, as some solvers need none. */
  get folder(): string {
    if (this.#isMade) return this.path;
    this.#isMade = true;
    Deno.mkdirSync(this.path, { recursive: true });
    for (const file of this.fixtures) {
      const path = join(this.path, file.path);
      Deno.mkdirSync(dirname(path), { recursive: true });
      // Not a copy: that would keep a read-only mode, and cannot read from inside the binary.
      Deno.writeFileSync(path, bytesOf(file));
    }
    return this.path;
  }

  /** The files that checks name, then those that the trial wrote or changed. */
  files(named: string[]): Trace["files"] {
    const { folder } = this;
    const written = filesBelow(folder).filter((path) => !this.#isUnchanged(path)).slice(0, MAX_TRACED_FILES);
    let room = MAX_TRACED_TEXT;
    return [...new Set([...named, ...written])].flatMap((path): Trace["files"] => {
      const file = join(folder, path);
      const { isFile, size = 0 } = statOrNothing(file) ?? {};
      if (!isFile) return [];
      try {
        const text = readText(file, named.includes(path) ? MAX_CHECKED_BYTES : Math.max(0, room));
        room -= size;
        return [{ path, size, text }];
      } catch (error) {
        return [{ path, size, problem: messageOf(error).replace(file, path) }];
      }
    });
  }

  /** Undoes whatever was done here. */
  reset(): void {
    if (this.#isMade) removeFolder(this.path);
    this.#isMade = false;
  }

  [Symbol.dispose](): void {
    this.reset();
  }

  #isUnchanged(path: string): boolean {
    const fixture = this.fixtures.find((file) => file.path === path);
    if (!fixture) return false;
    const [file, placed] = [join(this.path, path), bytesOf(fixture)];
    return statOrNothing(file)?.size === placed.length && placed.equals(Deno.readFileSync(file));
  }
}

function bytesOf(file: CaseFile): Buffer {
  return Buffer.from("from" in file ? Deno.readFileSync(file.from) : new TextEncoder().encode(file.text));
}

export function removeFolder(folder: string): void {
  try {
    Deno.removeSync(folder, { recursive: true });
  } catch {
    // A script may have left something locked. The system clears temporary folders in time.
  }
}
