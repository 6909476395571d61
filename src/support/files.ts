import { dirname, isAbsolute, relative, sep } from "node:path";
import { InputError, messageOf } from "./errors.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function formatBytes(bytes: number): string {
  if (bytes >= 2 ** 20) return `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
  return bytes >= 2 ** 10 ? `${Math.round(bytes / 2 ** 10)} KB` : `${bytes} bytes`;
}

/** Reads a UTF-8 file, without its byte order mark. Throws an `InputError` if it is too large or not text. */
export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes), path);
}

export function readBytes(path: string, maxBytes: number): Uint8Array {
  const info = Deno.statSync(path);
  if (!info.isFile) throw new InputError(`${path} is not a file.`);
  if (info.size > maxBytes) {
    throw new InputError(`${path} is ${formatBytes(info.size)}; the limit is ${formatBytes(maxBytes)}.`);
  }
  return Deno.readFileSync(path);
}

/** A file of any size, piece by piece. With a `buffer`, each piece lasts only until the next is read into it. */
export function* readChunks(path: string, buffer?: Uint8Array): Generator<Uint8Array> {
  const file = Deno.openSync(path);
  try {
    while (true) {
      const chunk = buffer ?? new Uint8Array(2 ** 16);
      const length = file.readSync(chunk);
      if (length === null) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    file.close();
  }
}

export function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new InputError(`${path} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}

/** `undefined` when nothing readable is there. */
export function statOrNothing(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}

function writePieces(path: string, pieces: Iterable<Uint8Array>, mode?: number): void {
  let append = false;
  for (const piece of pieces) {
    Deno.writeFileSync(path, piece, { mode, append });
    append = true;
  }
}

function keepOwner(path: string, { uid, gid }: Deno.FileInfo): void {
  try {
    Deno.chownSync(path, uid, gid);
  } catch {
    // Some file systems have no owners to give.
  }
}

/** Replaces a file in one step, so a reader or a kill never sees half of it. Keeps its mode, owner and symlinks. */
export function writeAtomically(
  path: string,
  content: string | Uint8Array | Iterable<Uint8Array>,
  mode?: number,
): void {
  const existing = statOrNothing(path);
  const pieces = typeof content === "string"
    ? [new TextEncoder().encode(content)]
    : content instanceof Uint8Array
    ? [content]
    : content;
  // Renaming over a device or a pipe, such as /dev/stdout, would replace it.
  if (existing && !existing.isFile) return writePieces(path, pieces);
  const target = existing ? Deno.realPathSync(path) : path;
  const temporary = `${target}.${crypto.randomUUID().slice(0, 8)}.tmp`;
  try {
    Deno.mkdirSync(dirname(target), { recursive: true });
    writePieces(temporary, pieces, mode ?? existing?.mode ?? undefined);
    // Only root may give a file away, and in a container it often edits the files of others.
    if (existing && Deno.uid() === 0) keepOwner(temporary, existing);
    Deno.renameSync(temporary, target);
  } catch (error) {
    if (statOrNothing(temporary)) Deno.removeSync(temporary);
    // After the cause, the system names the temporary file, which means nothing to the user.
    throw new Error(`${messageOf(error).split(": ")[0]}: ${path} was not written`, { cause: error });
  }
}

/** Runs `change` while no other process does so for `path`. The system frees the lock if this one is killed. */
export function whileLocked<T>(path: string, change: () => T): T {
  Deno.mkdirSync(dirname(path), { recursive: true });
  // Not `using`: the minifier would inline it, and the binary would never unlock.
  const lock = Deno.openSync(`${path}.lock`, { create: true, write: true, mode: 0o600 });
  try {
    lock.lockSync(true);
    return change();
  } finally {
    lock.close();
  }
}

export function removeFolder(folder: string): void {
  try {
    Deno.removeSync(folder, { recursive: true });
  } catch {
    // A script may have left something locked. The system clears temporary folders in time.
  }
}

/** Whether `path` is `folder` or lies below it. Compares text: pass real paths to see through symlinks. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** Relative to the working folder when it lies inside. */
export function displayPath(path: string): string {
  return isInside(Deno.cwd(), path) ? relative(Deno.cwd(), path) || "." : path;
}
