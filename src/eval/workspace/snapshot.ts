/** Finds what a program changed in a workspace, and makes the same changes in a replay, without the program. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { lstatSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { InputError } from "../../support/errors.ts";
import { isInside, readBytes, readChunks, writeAtomically } from "../../support/files.ts";
import { realPath, realPathOrNothing } from "../../support/paths.ts";
import { walk } from "../../support/walk.ts";
import type { LeftFiles } from "../trial/record.ts";
import type { Scrubber } from "../trial/scrubber.ts";
import type { PathChange } from "../trial/trace.ts";
import { isByProduct } from "./paths.ts";

const MAX_PATHS = 200_000;
const MAX_FILE_BYTES = 20 * 2 ** 20;
/** Symlinks may form a cycle, so a path is followed through only this many. */
const MAX_LINKS = 3;

/** From each path to a signature of what is there. */
export type Snapshot = ReadonlyMap<string, string>;

/** Every path below `folder`, without following symlinks. A folder's path ends in a slash. */
function pathsBelow(folder: string): string[] {
  const paths: string[] = [];
  for (const { path, isDirectory } of walk(folder)) {
    if (paths.length >= MAX_PATHS) throw new InputError(`The scratch folder holds over ${MAX_PATHS} files.`);
    paths.push(isDirectory ? `${path}/` : path);
  }
  return paths;
}

function signatureOf(path: string): string {
  const { isFile, isSymlink, mode } = Deno.lstatSync(path);
  if (!isFile) return isSymlink ? `link ${Deno.readLinkSync(path)}` : "";
  const hash = createHash("sha256");
  for (const chunk of readChunks(path)) hash.update(chunk);
  return `${(mode ?? 0) & 0o100} ${hash.digest("base64")}`;
}

/** A snapshot that is only to be compared with `before` need not read the files that are new. */
export function snapshotOf(folder: string, before?: Snapshot): Snapshot {
  const sign = (path: string): string => before?.has(path) === false ? "" : signatureOf(join(folder, path));
  return new Map(pathsBelow(folder).map((path) => [path, sign(path)]));
}

/** The files that the symlinks in `own` lead to within the folder, listed under their paths through those symlinks. */
export function linkedSnapshotOf(folder: string, own: Snapshot): Snapshot {
  const root = Deno.realPathSync(folder);
  const found = new Map<string, string>();
  const follow = (path: string, depth: number): void => {
    if (depth > MAX_LINKS || isByProduct(path) || !Deno.lstatSync(join(root, path)).isSymlink) return;
    const real = realPathOrNothing(join(root, path));
    if (!real || !isInside(root, real)) return;
    const { isDirectory } = Deno.statSync(real);
    if (!isDirectory) found.set(path, signatureOf(real));
    for (const below of isDirectory ? pathsBelow(real) : []) {
      found.set(`${path}/${below}`, signatureOf(join(real, below)));
      if (found.size > MAX_PATHS) {
        throw new InputError(`The scratch folder links to over ${MAX_PATHS} files.`);
      }
      if (!below.endsWith("/")) follow(`${path}/${below}`, depth + 1);
    }
  };
  for (const path of own.keys()) if (!path.endsWith("/")) follow(path, 1);
  return found;
}

export function changesBetween(before: Snapshot, now: Snapshot): PathChange[] {
  return [...new Set([...now.keys(), ...before.keys()])].map((path) => {
    if (!before.has(path)) return { path, change: "created" };
    if (!now.has(path)) return { path, change: "deleted" };
    return { path, change: before.get(path) === now.get(path) ? "unchanged" : "changed" };
  });
}

type Scratch = { folder: string; scrubber: Scrubber };

/** Undefined if nothing has changed. */
export function filesLeft(before: Snapshot, { folder, scrubber }: Scratch): LeftFiles | undefined {
  const changes = changesBetween(before, snapshotOf(folder, before))
    .filter(({ change }) => change !== "unchanged");
  const contents = changes
    .map(({ path, change }) => change === "deleted" ? null : describe(join(folder, path), scrubber));
  // The text is masked a second time, because a later file may label a secret that an earlier one holds.
  const entries = contents.map((file, at) => [
    scrubber.hide(changes[at]!.path),
    file?.text ? { ...file, text: scrubber.hide(file.text) } : file,
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function describe(path: string, scrubber: Scrubber): LeftFiles[string] {
  const info = lstatSync(path);
  if (info.isSymbolicLink()) return { link: scrubber.hide(Deno.readLinkSync(path)) };
  if (!info.isFile()) return {};
  const hidden = scrubber.hideInBytes(Buffer.from(readBytes(path, MAX_FILE_BYTES)));
  const content = typeof hidden === "string" ? { text: hidden } : { base64: hidden.toString("base64") };
  return { ...content, executable: (info.mode & 0o100) > 0 || undefined };
}

export function restoreFiles(files: LeftFiles = {}, { folder, scrubber }: Scratch): void {
  // What was removed comes first, since a file may have taken the place of a folder.
  for (const [name, file] of Object.entries(files).toSorted(([, a], [, b]) => Number(!!a) - Number(!!b))) {
    const path = resolve(folder, scrubber.restore(name));
    // A recording is untrusted, so it may not write outside the folder.
    if (!isInside(realPath(folder), realPath(dirname(path)))) continue;
    if (file && name.endsWith("/")) Deno.mkdirSync(path, { recursive: true });
    else rmSync(path, { recursive: true, force: true });
    if (!file || name.endsWith("/")) continue;
    const { link, text = "", base64, executable } = file;
    const content = base64 ? Buffer.from(base64, "base64") : scrubber.restore(text);
    if (link !== undefined) Deno.symlinkSync(scrubber.restore(link), path);
    else writeAtomically(path, content, executable ? 0o755 : undefined);
  }
}
