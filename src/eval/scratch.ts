import { join } from "node:path";

function remove(folder: string): void {
  try {
    Deno.removeSync(folder, { recursive: true });
  } catch {
    // A script may have left something locked. The system clears temporary folders in time.
  }
}

/** Hands out empty working folders. */
export class ScratchFolders implements Disposable {
  readonly root: string = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-eval-" }));
  readonly #untouched: string[] = [];
  #made = 0;

  take(): string {
    const spare = this.#untouched.pop();
    if (spare) return spare;
    const folder = join(this.root, `case-${++this.#made}`);
    Deno.mkdirSync(folder);
    return folder;
  }

  /** A folder that nothing could have touched is as good as new, and removing one is a sixth of a short case. */
  release(folder: string, isUntouched: boolean): void {
    if (isUntouched) this.#untouched.push(folder);
    else remove(folder);
  }

  [Symbol.dispose](): void {
    remove(this.root);
  }
}
