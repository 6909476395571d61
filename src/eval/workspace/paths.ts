/** Looks up the workspace's paths in a trace. A look-up throws where the trace cannot say, since a guess could be a false pass. */
import { isAbsolute, posix } from "node:path";
import picomatch from "picomatch";
import { InputError } from "../../support/errors.ts";
import { JUNK_FOLDERS } from "../../support/paths.ts";
import type { PathChange, Trace, TracedFile } from "../trial/trace.ts";

/** A path as traces spell it, or undefined if it leads out of the scratch folder. */
export function scratchPath(written: string): string | undefined {
  const path = posix.normalize(written.replaceAll("\\", "/"));
  return isAbsolute(path) || path.split("/")[0] === ".." ? undefined : path;
}

/** Tests paths against a name or a glob. With `deep`, a folder stands for all that it holds, and `[ch]` is a class too. */
export function pathMatcher(written: string, deep = true): (path: string) => boolean {
  const name = (scratchPath(written) ?? written).replace(/\/$/, "").replace(/^\.$/, "**");
  const globs = deep ? [name, `${name}/**`] : name;
  const fitsGlob = picomatch(globs, { dot: true, nonegate: true, nobracket: !deep });
  // A name such as `pages/[id].js` is also matched literally.
  return (path) =>
    path === name || (deep && path.startsWith(`${name}/`)) || fitsGlob(path.replace(/\/$/, ""));
}

/** What tools leave behind: caches, installed packages and version control. */
export function isByProduct(path: string): boolean {
  return path.split("/").some((part) => JUNK_FOLDERS.has(part) || /^\.\w+_cache$/.test(part));
}

export function pathsOf({ paths }: Trace): PathChange[] {
  if (paths) return paths;
  throw new InputError("The list of the scratch folder was not saved. Run the case again.");
}

export function pathsMatching(trace: Trace, pattern: string): PathChange[] {
  const isMatch = pathMatcher(pattern);
  return pathsOf(trace).filter(({ path }) => isMatch(path));
}

export function isFile({ path, change }: PathChange): boolean {
  return change !== "deleted" && !path.endsWith("/");
}

/** A folder's name alone matches no file. */
export function filesMatching(trace: Trace, pattern: string): string[] {
  const isMatch = pathMatcher(pattern, false);
  return pathsOf(trace).filter((entry) => isFile(entry) && isMatch(entry.path)).map(({ path }) => path);
}

/** What the trial changed, without by-products or second paths through symlinks. */
export function ownChanges(paths: PathChange[]): PathChange[] {
  return paths.filter(({ path, change, isLinked }) =>
    change !== "unchanged" && !isLinked && !isByProduct(path)
  );
}

/** The files that the trial made or changed. */
export function writtenFiles(paths: PathChange[]): string[] {
  return ownChanges(paths).filter(isFile).map(({ path }) => path);
}

/** Each file that is returned has its text or is opaque. Throws for any other. */
export function contentsOf({ files }: Trace, paths: string[]): TracedFile[] {
  const traced = new Map(files.map((file) => [file.path, file]));
  return paths.map((path) => {
    const file = traced.get(path);
    if (file && (file.text !== undefined || file.isOpaque)) return file;
    throw new InputError(
      file?.problem ?? `The trace does not hold ${path}. Name it, and run the case again.`,
    );
  });
}
