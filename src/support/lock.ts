/** Locks between processes. The system frees one whose process is killed. */
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { statOrNothing, targetOf } from "./files.ts";

/** It is removed afterwards, so it must not be named like one of the user's files, such as yarn.lock. */
export function lockFileOf(path: string): string {
  return `${targetOf(path)}.agent.lock`;
}

/** Takes the lock for `path`, and gives the function that frees it. Unless it `waits`, undefined if another has it. */
export function takeLock(path: string, waits: boolean): (() => void) | undefined {
  const file = lockFileOf(path);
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

/** Runs `change` while no other process does so for `path`. */
export function whileLocked<T>(path: string, change: () => T): T {
  const release = takeLock(path, true)!;
  try {
    return change();
  } finally {
    release();
  }
}
