/** Locks between processes. The system frees one whose process is killed. */
import { rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { statOrNothing } from "./files.ts";

/** Takes the lock for `path`, and gives the function that frees it. Unless it `waits`, undefined if another has it. */
export function takeLock(path: string, waits: boolean): (() => void) | undefined {
  const target = statOrNothing(path) ? Deno.realPathSync(path) : path;
  // It is hidden, so that it is not taken for a skill's file, and named like nothing that a user keeps.
  const file = join(dirname(target), `.${basename(target)}.agent-lock`);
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
