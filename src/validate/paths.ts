/** Paths as rules and reports use them. */
import { dirname, isAbsolute, relative, sep } from "node:path";
import { upwardsFrom } from "../support/paths.ts";

/** The nearest folder named `skills` above a skill, whose skills are installed together, or "". */
export function collectionOf(folder: string): string {
  const marker = `${sep}skills${sep}`;
  const index = folder.lastIndexOf(marker);
  return index === -1 ? "" : folder.slice(0, index + marker.length - 1);
}

/** A relative path with forward slashes, so that reports are the same on every platform. */
export function relativePosixPath(folder: string, path: string): string {
  const rest = path.startsWith(folder + sep) ? path.slice(folder.length + 1) : relative(folder, path);
  return rest.replaceAll(sep, "/");
}

/** A path as reports show it: relative if it is inside the working folder. */
export function shownFrom(workingFolder: string, path: string): string {
  const shown = relativePosixPath(workingFolder, path);
  return shown.startsWith("../") || isAbsolute(shown) ? path.replaceAll(sep, "/") : shown || ".";
}

/** A pattern for the placeholders that stand for the skill's own folder, with the slash after them. */
export const SKILL_FOLDER = /(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\//.source;

/** A pattern for what precedes a path that stands alone, and so is neither part of a longer path nor a link. */
export const BEFORE_PATH = /(?:^|[\s`"'*]|(?<!\])\()/.source;

/**
 * Returns a function that gives a file's owner, which is the SKILL.md of the skill that contains it.
 * A dataset, or a file outside every skill, owns itself. A run includes or skips all files of an owner together.
 */
export function ownerFinder(run: { skillFiles: string[]; datasets: string[] }): (file: string) => string {
  const owners = new Map(run.skillFiles.map((file) => [dirname(file), file]));
  for (const file of run.datasets) owners.set(file, file);
  return (file) => owners.get(upwardsFrom(file).find((path) => owners.has(path)) ?? "") ?? file;
}
