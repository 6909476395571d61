/** Locks between processes. The system frees one whose process is killed. */
import { lstatSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { InputError } from "./errors.ts";
import { statOrNothing, targetOf } from "./files.ts";

/** It is removed afterwards, so it must not be named like one of the user's files, such as yarn.lock. */
export function lockFileOf(path: string): string {
  return `${targetOf(path)}.agent.lock`;
}

/**
 * Takes the lock for `path`, and gives the function that frees it. If another process has the lock, it either
 * `waits` or gives undefined.
 */
export function takeLock(path: string, waits: boolean): (() => void) | undefined {
  const file = lockFileOf(path);
  Deno.mkdirSync(dirname(file), { recursive: true });
  // Opening a link would make a file wherever it leads.
  if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new InputError(`${file} is a link. Remove it.`);
  }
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
