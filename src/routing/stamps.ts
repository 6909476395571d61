import { statOrNothing } from "../support/files.ts";

/** Devices that have shown times finer than a second. */
const fineDevices = new Set<number>();

/** A text that changes whenever a file's content or a folder's list of names does. */
export function stampOf(path: string): string {
  const info = statOrNothing(path);
  if (!info) return "missing";
  const modified = info.mtime?.getTime() ?? 0;
  if (modified % 1000 !== 0) fineDevices.add(info.dev);
  // A second edit within one tick of the file system's clock would leave the time as it is.
  const tickMs = fineDevices.has(info.dev) ? 20 : 2000;
  if (Math.abs(Date.now() - modified) < tickMs) return crypto.randomUUID();
  // `ctime` comes in whole seconds, but cannot be set back, as unpacking an archive does to `mtime`.
  return `${modified} ${(info.ctime?.getTime() ?? 0) / 1000} ${info.size} ${info.ino}`;
}
