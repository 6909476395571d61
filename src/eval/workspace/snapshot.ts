import { createHash } from "node:crypto";
import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { isInside, readChunks } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { walk } from "../../support/walk.ts";
import type { PathChange } from "../trial/trace.ts";
import { isByProduct } from "./paths.ts";

const MAX_PATHS = 200_000;
/** Links may form a circle, so a path is followed through only this many. */
const MAX_LINKS = 3;

/** From each path to a signature of what is there. */
export type Snapshot = ReadonlyMap<string, string>;

/** Everything below `folder`, with no exception and through no link. A folder's path ends in a slash. */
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
  const isNew = (path: string): boolean => before?.has(path) === false;
  return new Map(
    pathsBelow(folder).map((path) => [path, isNew(path) ? "" : signatureOf(join(folder, path))]),
  );
}

/** What the links in the folder's `own` snapshot lead to within it, under the paths that go through them. */
export function linkedSnapshotOf(folder: string, own: Snapshot): Snapshot {
  const root = Deno.realPathSync(folder);
  const found = new Map<string, string>();
  const follow = (path: string, depth: number): void => {
    if (depth > MAX_LINKS || isByProduct(path) || !Deno.lstatSync(join(root, path)).isSymlink) return;
    const real = realPathOrNothing(join(root, path));
    if (!real || !isInside(root, real)) return;
    if (!Deno.statSync(real).isDirectory) return void found.set(path, signatureOf(real));
    for (const below of pathsBelow(real)) {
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
