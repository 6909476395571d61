/** Reading and writing files, with limits and with errors that name the file. */
import { lstatSync, rmSync } from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";
import { InputError, messageOf, orNothing } from "./errors.ts";
import { realPath } from "./symlinks.ts";

type Content = string | Uint8Array | Iterable<Uint8Array>;

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function formatBytes(bytes: number): string {
  if (bytes >= 2 ** 20) return `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
  return bytes >= 2 ** 10 ? `${Math.round(bytes / 2 ** 10)} KB` : `${bytes} bytes`;
}

/** Reads a UTF-8 file, without its byte order mark. Throws an `InputError` if it is too large or not text. */
export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes), path);
}

export function textOrNothing(path: string, maxBytes: number): string | undefined {
  return orNothing(() => readText(path, maxBytes));
}

export function readBytes(path: string, maxBytes: number): Uint8Array {
  const info = Deno.statSync(path);
  if (!info.isFile) throw new InputError(`${path} is not a file.`);
  if (info.size > maxBytes) {
    throw new InputError(`${path} is ${formatBytes(info.size)}; the limit is ${formatBytes(maxBytes)}.`);
  }
  return Deno.readFileSync(path);
}

/** Reads a file in chunks. If a `buffer` is passed, each chunk overwrites the previous one. */
export function* readChunks(path: string, buffer?: Uint8Array): Generator<Uint8Array> {
  using file = Deno.openSync(path);
  while (true) {
    const chunk = buffer ?? new Uint8Array(2 ** 16);
    const length = file.readSync(chunk);
    if (length === null) return;
    yield chunk.subarray(0, length);
  }
}

/** The first chunk of a file, which is enough to detect its type. */
export function readStart(path: string): Uint8Array {
  const [start = new Uint8Array()] = readChunks(path);
  return start;
}

export function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new InputError(`${path} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}

export function statOrNothing(path: string): Deno.FileInfo | undefined {
  return orNothing(() => Deno.statSync(path));
}

/** The file that a write to `path` reaches, even through a symlink whose target does not exist yet. */
function targetOf(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    return lstatSync(path, { throwIfNoEntry: false }) ? realPath(path) : path;
  }
}

function writePieces(path: string, pieces: Iterable<Uint8Array>, mode?: number): void {
  let append = false;
  for (const piece of pieces) {
    Deno.writeFileSync(path, piece, { mode, append });
    append = true;
  }
  if (!append) Deno.writeFileSync(path, new Uint8Array(), { mode });
}

/**
 * Creates `copy` with the owner, mode, access list and extended attributes of `file`, and says whether that worked.
 * It uses GNU cp, because Deno cannot read access lists or extended attributes.
 */
function copyAttributes(file: string, copy: string, { uid, gid }: Deno.FileInfo): boolean {
  if (Deno.build.os !== "linux" || !statOrNothing("/bin/cp")) return false;
  const args = ["--attributes-only", "--preserve=mode,ownership,xattr", "--", file, copy];
  const { success } = new Deno.Command("/bin/cp", { args, clearEnv: true }).outputSync();
  // The owner is checked, because cp reports success even when it could not preserve it.
  const made = statOrNothing(copy);
  return success && made?.uid === uid && made.gid === gid;
}

/** A write, or a change of owner, clears the setuid and setgid bits. */
function restoreMode(path: string, mode: number | undefined): void {
  if (mode === undefined || Deno.build.os === "windows") return;
  if ((Deno.statSync(path).mode! ^ mode) & 0o7777) Deno.chmodSync(path, mode & 0o7777);
}

/**
 * Replaces a file's content and nothing else. A finished copy is renamed over the file, so a reader or a kill never
 * sees half of it. Where that would lose a hard link or an attribute, the copy is written into the file instead.
 * Pass a `mode` for the agent's own files. Such a file is always replaced by a new one with that mode.
 */
export function writeAtomically(path: string, content: Content, mode?: number): void {
  const existing = statOrNothing(path);
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  const pieces = bytes instanceof Uint8Array ? [bytes] : bytes;
  // Renaming over a device or a pipe, such as /dev/stdout, would replace it.
  if (existing && !existing.isFile) return writePieces(path, pieces);
  const finalMode = mode ?? existing?.mode ?? undefined;
  let temporary = "";
  let isOverwriting = false;
  try {
    const target = targetOf(path);
    temporary = `${target}.${crypto.randomUUID().slice(0, 8)}.tmp`;
    Deno.mkdirSync(dirname(target), { recursive: true });
    const canRename = !existing || mode !== undefined ||
      (existing.nlink === 1 && copyAttributes(target, temporary, existing));
    writePieces(temporary, pieces, canRename ? finalMode : 0o600);
    if (canRename) {
      // In a container, root often writes another user's files. Some file systems do not support chown.
      const keepsOwner = existing && mode !== undefined && Deno.uid() === 0;
      if (keepsOwner) orNothing(() => Deno.chownSync(temporary, existing.uid, existing.gid));
      restoreMode(temporary, finalMode);
      return Deno.renameSync(temporary, target);
    }
    // Opening it first makes a read-only file fail before any of it is overwritten.
    Deno.openSync(target, { write: true }).close();
    isOverwriting = true;
    writePieces(target, readChunks(temporary));
    restoreMode(target, finalMode);
    Deno.removeSync(temporary);
  } catch (error) {
    if (!isOverwriting && statOrNothing(temporary)) Deno.removeSync(temporary);
    if (error instanceof InputError) throw error;
    const state = isOverwriting ? `may be incomplete, and its content is in ${temporary}` : "was not written";
    // The system's message ends with the temporary file's name, which would confuse the user.
    throw new Error(`${messageOf(error).split(": ")[0]}: ${path} ${state}`, { cause: error });
  }
}

/** Errors are ignored, because a script may have left a file locked and the system cleans up temporary folders. */
export function removeFolder(folder: string): void {
  orNothing(() => Deno.removeSync(folder, { recursive: true }));
}

/** Whether `path` is `folder` or lies below it. Compares text: pass real paths to see through symlinks. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export function displayPath(path: string): string {
  return isInside(Deno.cwd(), path) ? relative(Deno.cwd(), path) || "." : path;
}

/** The lock file is removed afterwards, so it must not be named like one of the user's files, such as yarn.lock. */
export function lockFileOf(path: string): string {
  return `${targetOf(path)}.agent.lock`;
}

/**
 * Takes an inter-process lock on `path` and returns the function that releases it. If another process holds it,
 * this blocks when `waits` is true and returns undefined otherwise. A killed process loses its lock.
 */
export function takeLock(path: string, waits: boolean): (() => void) | undefined {
  const file = lockFileOf(path);
  Deno.mkdirSync(dirname(file), { recursive: true });
  // Opening a symlink would create a file at its target.
  if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new InputError(`${file} is a link. Remove it.`);
  }
  while (true) {
    const lock = Deno.openSync(file, { create: true, write: true, mode: 0o600 });
    if (waits) lock.lockSync(true);
    const isLocked = waits || lock.tryLockSync(true);
    // The previous holder may have deleted the file. A lock on a deleted file is useless, so the loop retries.
    if (isLocked && statOrNothing(file)?.ino === lock.statSync().ino) {
      return () => {
        rmSync(file, { force: true });
        lock.close();
      };
    }
    lock.close();
    if (!isLocked) return undefined;
  }
}

export function whileLocked<T>(path: string, change: () => T): T {
  const release = takeLock(path, true)!;
  try {
    return change();
  } finally {
    release();
  }
}
