/** Skills in `.zip` and `.skill` files. Each is unpacked to a temporary folder, which the rest of the code reads. */
import { resolve, sep } from "node:path";
import { InputError } from "../support/errors.ts";
import { displayPath, isInside, removeFolder, statOrNothing } from "../support/files.ts";
import type { Unpacked } from "./unpack.ts";

const ZIP = /\.(zip|skill)$/i;
const OTHER_ARCHIVE = /\.(tar|t[gx]z|tbz2?|tzst|gz|bz2|xz|zst|7z|rar|zipx)$/i;

/** By the archive's absolute path: its latest unpacking, or why there is none. */
const opened = new Map<string, Unpacked | InputError>();
const unpacked: Unpacked[] = [];

export function isZipName(path: string): boolean {
  return ZIP.test(path);
}

/** Of any kind, whether or not it can be read. */
export function hasArchiveName(path: string): boolean {
  return ZIP.test(path) || OTHER_ARCHIVE.test(path);
}

export function isArchive(path: string): boolean {
  return hasArchiveName(path) && statOrNothing(path)?.isFile === true;
}

/** Unpacks those of `paths` that are archives, until the process ends. A failure waits for `folderOfArchive`. */
export async function unpackArchives(paths: string[]): Promise<void> {
  for (const archive of new Set(paths.filter(isArchive).map((path) => resolve(path)))) {
    try {
      if (!ZIP.test(archive)) {
        throw new InputError("Only .zip and .skill archives are read. Unpack it, and give the folder.");
      }
      const { unpack } = await import("./unpack.ts");
      const temporary = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-archive-" }));
      addEventListener("unload", () => removeFolder(temporary));
      const result = await unpack(archive, temporary);
      opened.set(archive, result);
      unpacked.push(result);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const message = `${displayPath(archive)} cannot be opened. ${error.message}`;
      opened.set(archive, new InputError(message, { cause: error }));
    }
  }
}

/** Where `unpackArchives` put an archive. Throws the `InputError` that says why it could not. */
export function folderOfArchive(archive: string): string {
  const result = opened.get(resolve(archive)) ?? new Error(`${archive} has not been unpacked.`);
  if (result instanceof Error) throw result;
  return result.folder;
}

/** The unpacked archive that holds an absolute path, if any does. */
export function unpackedAround(path: string): Unpacked | undefined {
  return unpacked.find(({ folder }) => isInside(folder, path));
}

/** Whether an absolute path is a temporary copy, so that a change to it would be lost. */
export function isUnpacked(path: string): boolean {
  return unpackedAround(path) !== undefined;
}

/**
 * Rewrites an unpacked path, or each one in a text, as `/absolute/ARCHIVE/inner/path`. A path from the working
 * folder, as `displayPath` gives, is rewritten too. Make a path relative to any other folder only afterwards.
 */
export function asArchived(text: string): string {
  for (const { folder, origin } of unpacked) {
    text = text.replaceAll(folder, () => origin);
    if (!isInside(Deno.cwd(), folder)) continue;
    text = text.replaceAll(displayPath(folder) + sep, () => displayPath(origin) + sep);
  }
  return text;
}
