/** Skills in `.zip` and `.skill` files. Each is unpacked to a temporary folder, which the rest of the code reads. */
import { resolve, sep } from "node:path";
import { InputError } from "../support/errors.ts";
import { displayPath, isInside, statOrNothing } from "../support/files.ts";
import type { ArchivePlace, SkillRoot, Unpacked } from "./skill.ts";

const ZIP = /\.(zip|skill)$/i;
const OTHER_ARCHIVE = /\.(tar|t[gx]z|tbz2?|tzst|gz|bz2|xz|zst|7z|rar|zipx)$/i;

export function isZipName(path: string): boolean {
  return ZIP.test(path);
}

/** True for an archive of any kind, whether or not it can be read. */
export function hasArchiveName(path: string): boolean {
  return ZIP.test(path) || OTHER_ARCHIVE.test(path);
}

export function isArchive(path: string): boolean {
  return hasArchiveName(path) && statOrNothing(path)?.isFile === true;
}

/** The archives that one run has unpacked. Their folders are removed when the process ends. */
export class Archives {
  /** Maps an archive's absolute path to its latest unpacked copy, or to the error from unpacking it. */
  readonly #opened = new Map<string, Unpacked | InputError>();
  readonly #unpacked: Unpacked[] = [];

  /** Unpacks those of `paths` that are archives. A failure is kept, and thrown by `rootOf`. */
  async unpack(paths: string[]): Promise<void> {
    for (const archive of new Set(paths.filter(isArchive).map((path) => resolve(path)))) {
      try {
        if (!ZIP.test(archive)) {
          throw new InputError("Only .zip and .skill archives are read. Unpack it, and give the folder.");
        }
        const result = await (await import("./unpack.ts")).unpack(archive);
        this.#opened.set(archive, result);
        this.#unpacked.push(result);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const message = `${displayPath(archive)} cannot be opened. ${error.message}`;
        this.#opened.set(archive, new InputError(message, { cause: error }));
      }
    }
  }

  /** The folder to search for an archive's skills. Throws an `InputError` if the archive could not be unpacked. */
  rootOf(path: string): SkillRoot {
    const archive = this.#opened.get(resolve(path)) ?? new Error(`${path} has not been unpacked.`);
    if (archive instanceof Error) throw archive;
    return { path: archive.folder, source: "custom", archive };
  }

  /** The unpacked archive that holds an absolute path, if any does. */
  around(path: string): Unpacked | undefined {
    return this.#unpacked.find(({ folder }) => isInside(folder, path));
  }

  /** Applies `asArchived` for each of the archives. */
  readonly asArchived = (text: string): string => this.#unpacked.reduce(asArchived, text);
}

/**
 * Rewrites an unpacked path, or each one in a text, as `/absolute/ARCHIVE/inner/path`. A path from the working
 * folder, as `displayPath` gives, is rewritten too. Make a path relative to any other folder only afterwards.
 */
export function asArchived(text: string, archive: ArchivePlace | undefined): string {
  if (!archive) return text;
  const { folder, origin } = archive;
  const rewritten = text.replaceAll(folder, () => origin);
  if (!isInside(Deno.cwd(), folder)) return rewritten;
  return rewritten.replaceAll(displayPath(folder) + sep, () => displayPath(origin) + sep);
}
