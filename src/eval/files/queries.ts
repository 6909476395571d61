/** Questions about a trace's files. Each throws where the trace cannot say, since a guess could be a false pass. */
import { InputError } from "../../support/errors.ts";
import type { PathChange, Trace, TracedFile } from "../trace.ts";
import { isByProduct, pathMatcher } from "./paths.ts";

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

/** What the trial did, with each file under one path only. */
export function ownChanges(paths: PathChange[]): PathChange[] {
  return paths.filter(({ path, change, isLinked }) =>
    change !== "unchanged" && !isLinked && !isByProduct(path)
  );
}

/** The files that the trial made or changed. */
export function writtenFiles(paths: PathChange[]): string[] {
  return ownChanges(paths).filter(isFile).map(({ path }) => path);
}

/** Each has its text, or has none to give. */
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
