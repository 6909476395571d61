import { Buffer } from "node:buffer";
import { documentReader, isPdf } from "../../support/documents.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, readChunks, statOrNothing, whileLocked, writeAtomically } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { JUNK_FOLDERS } from "../../support/paths.ts";
import { walk } from "../../support/walk.ts";

/** Reading and writing, after the policy has agreed. `shown` is the path as the caller wrote it. */

export interface Piece {
  text: string;
  /** Where the next piece starts; absent after the last. */
  next?: number;
  size: number;
}

export function requireFile(path: string, shown: string, maxBytes = Infinity): Deno.FileInfo {
  const info = statOrNothing(path);
  if (!info) throw new InputError(`There is no file ${shown}. Check the path, or list its folder.`);
  if (!info.isFile) throw new InputError(`${shown} is ${info.isDirectory ? "a folder, " : ""}not a file.`);
  if (info.size > maxBytes) {
    throw new InputError(
      `${shown} is ${formatBytes(info.size)}; the limit is ${formatBytes(maxBytes)}. Split it.`,
    );
  }
  return info;
}

export function requireFolder(path: string, shown: string): void {
  const info = statOrNothing(path);
  if (!info?.isDirectory) {
    throw new InputError(info ? `${shown} is not a folder.` : `There is no folder ${shown}.`);
  }
}

/** Up to `maxBytes` of a UTF-8 file from a byte offset, in whole characters. */
export function readPiece(path: string, shown: string, offset: number, maxBytes: number): Piece {
  const { size } = requireFile(path, shown);
  if (offset > size) throw new InputError(`The offset is past the end of ${shown}, which has ${size} bytes.`);
  using file = Deno.openSync(path);
  file.seekSync(offset, Deno.SeekMode.Start);
  // One byte more shows whether the cut would split a character.
  const buffer = new Uint8Array(Math.min(maxBytes, size - offset) + 1);
  const bytes = buffer.subarray(0, file.readSync(buffer) ?? 0);
  const continues = (index: number): boolean => ((bytes[index] ?? 0) & 0xc0) === 0x80;
  let [start, end] = [0, Math.min(bytes.length, maxBytes)];
  while (offset > 0 && start < 3 && continues(start)) start++;
  while (end > maxBytes - 3 && continues(end)) end--;
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: offset > 0 }).decode(
      bytes.subarray(start, end),
    );
    return { text, size, next: end > 0 && offset + end < size ? offset + end : undefined };
  } catch {
    throw new InputError(
      `${shown} is not UTF-8 text. If it is a text file, save it with the UTF-8 encoding.`,
    );
  }
}

/** `check` may throw. It runs while no other agent can write the file, so what it finds still holds for the write. */
export function writeText(
  path: string,
  shown: string,
  content: string | Uint8Array,
  check?: () => void,
): void {
  if (statOrNothing(path)) {
    const { mode } = requireFile(path, shown);
    // Root may write to any file, whatever its mode.
    if ((mode !== null && (mode & 0o222) === 0) || !mayWrite(path)) {
      throw new InputError(`${shown} is read-only.`);
    }
    // A model reads a document as text, and may think that it can write it back so.
    const [start] = readChunks(path);
    if (
      start && typeof content === "string" && documentReader(path, start) &&
      !isPdf(Buffer.from(content.slice(0, 16)))
    ) {
      throw new InputError(`${shown} is a document, which plain text would destroy. Write to another file.`);
    }
  }
  whileLocked(path, () => {
    check?.();
    writeAtomically(path, content);
  });
}

function mayWrite(path: string): boolean {
  try {
    Deno.openSync(path, { write: true }).close();
    return true;
  } catch (error) {
    return !(error instanceof Deno.errors.PermissionDenied);
  }
}

/** Files and symlinks below a folder, relative and with forward slashes. Follows no link and skips junk folders. */
export function filesIn(folder: string): string[] {
  const paths: string[] = [];
  for (const entry of walk(folder)) {
    if (entry.isDirectory) entry.enter = !JUNK_FOLDERS.has(entry.name);
    else if (paths.push(entry.path) > LIMITS.walkedFiles) {
      throw new InputError(`${folder} holds over ${LIMITS.walkedFiles} files. Name a smaller folder.`);
    }
  }
  return paths.sort();
}
