import { createHash } from "node:crypto";
import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { readChunks } from "../../support/files.ts";
import { sortedEntries } from "../../tools/file_access.ts";
import type { PathChange } from "../trace.ts";

const MAX_PATHS = 200_000;

/** From each path to a signature of what is there. */
export type Snapshot = ReadonlyMap<string, string>;

/** Everything below `folder`, with no exception and through no link. A folder's path ends in a slash. */
function pathsBelow(folder: string): string[] {
  const paths: string[] = [];
  const visit = (prefix: string): void => {
    for (const { name, isDirectory } of sortedEntries(join(folder, prefix))) {
      if (paths.push(prefix + name + (isDirectory ? "/" : "")) > MAX_PATHS) {
        throw new InputError(`The scratch folder holds over ${MAX_PATHS} files.`);
      }
      if (isDirectory) visit(paths.at(-1)!);
    }
  };
  visit("");
  return paths;
}

function signatureOf(path: string): string {
  const { isFile, isSymlink, mode } = Deno.lstatSync(path);
  if (!isFile) return isSymlink ? `link ${Deno.readLinkSync(path)}` : "";
  const hash = createHash("sha256");
  for (const chunk of readChunks(path)) hash.update(chunk);
  return `${(mode ?? 0) & 0o100} ${hash.digest("base64")}`;
}

export function snapshotOf(folder: string): Snapshot {
  return new Map(pathsBelow(folder).map((path) => [path, signatureOf(join(folder, path))]));
}

export function changesSince(before: Snapshot, folder: string): PathChange[] {
  const now = new Set(pathsBelow(folder));
  const changeOf = (path: string): PathChange["change"] => {
    if (!before.has(path)) return "created";
    if (!now.has(path)) return "deleted";
    return before.get(path) === signatureOf(join(folder, path)) ? "unchanged" : "changed";
  };
  return [...new Set([...now, ...before.keys()])].map((path) => ({ path, change: changeOf(path) }));
}
