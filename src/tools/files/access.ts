/** Checks, writes and listings for a path that the policy has allowed. `shown` is the path as the caller wrote it. */
import { Buffer } from "node:buffer";
import { documentReader, isPdf } from "../../support/documents.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, readStart, statOrNothing, whileLocked, writeAtomically } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { JUNK_FOLDERS } from "../../support/paths.ts";
import { walk } from "../../support/walk.ts";
import { encodingOfStart } from "./text.ts";

export function requireFile(path: string, shown: string, maxBytes = Infinity): Deno.FileInfo {
  const info = statOrNothing(path);
  if (!info) throw new InputError(`There is no file ${shown}. Check the path, or list its folder.`);
  if (!info.isFile) throw new InputError(`${shown} is ${info.isDirectory ? "a folder, " : ""}not a file.`);
  if (info.size <= maxBytes) return info;
  const sizes = `${formatBytes(info.size)}; the limit is ${formatBytes(maxBytes)}`;
  throw new InputError(`${shown} is ${sizes}. Split it.`);
}

export function requireFolder(path: string, shown: string): void {
  const info = statOrNothing(path);
  if (!info) throw new InputError(`There is no folder ${shown}.`);
  if (!info.isDirectory) throw new InputError(`${shown} is not a folder.`);
}

/** `check` may throw to cancel the write. It runs under the file's lock, so no other agent can write in between. */
export function writeText(path: string, shown: string, content: string | Uint8Array, check = () => {}): void {
  if (statOrNothing(path)) {
    const { mode, size } = requireFile(path, shown);
    if (isReadOnly(path, mode)) throw new InputError(`${shown} is read-only.`);
    // A model sees a PDF or Office file as text, and may try to write that text back.
    const isPlainText = typeof content === "string" && !isPdf(Buffer.from(content.slice(0, 16)));
    if (isPlainText && size > 0 && documentReader(path, readStart(path))) {
      throw new InputError(`${shown} is a document, which plain text would destroy. Write to another file.`);
    }
    if (isPlainText && !encodingOfStart(readStart(path))) {
      throw new InputError(`${shown} is not a text file, and text would destroy it. Write to another file.`);
    }
  }
  whileLocked(path, () => {
    check();
    writeAtomically(path, content);
  });
}

function isReadOnly(path: string, mode: number | null): boolean {
  try {
    Deno.openSync(path, { write: true }).close();
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return true;
  }
  // Root may open any file, whatever its mode.
  return mode !== null && (mode & 0o222) === 0;
}

/** The relative paths of the files and links below a folder, sorted. It follows no link and skips junk folders. */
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
