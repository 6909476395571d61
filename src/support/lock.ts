/** Locks between processes. The system frees one whose process is killed. */
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { statOrNothing } from "./files.ts";

/** Takes the lock for `path`, and gives the function that frees it. Unless it `waits`, undefined if another has it. */
export function takeLock(path: string, waits: boolean): (() => void) | undefined {
  // The file is removed afterwards, so it must not be named like one of the user's, such as yarn.lock.
  const file = `${statOrNothing(path) ? Deno.realPathSync(path) : path}.agent-lock`;
  Deno.mkdirSync(dirname(file), { recursive: true });
  while (true) {
    const lock = Deno.openSync(file, { create: true, write: true, mode: 0o600 });
    if (waits) lock.lockSync(true);
    else if (!lock.tryLockSync(true)) return void lock.close();
    // The process before this one removes the file, and a lock on a removed file keeps nobody out.
    if (statOrNothing(file)?.ino === lock.statSync().ino) {
      return () => {
        rmSync(file, { force: true });
        lock.close();
      };
    }
    lock.close();
  }
}
