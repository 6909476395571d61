/** Paths as rules and reports use them. */
import { dirname, isAbsolute, relative, sep } from "node:path";
import { upwardsFrom } from "../support/paths.ts";

/** The nearest folder named `skills` above a skill, whose skills are installed together, or "". */
export function collectionOf(folder: string): string {
  const marker = `${sep}skills${sep}`;
  const index = folder.lastIndexOf(marker);
  return index === -1 ? "" : folder.slice(0, index + marker.length - 1);
}

/** A relative path with forward slashes, so that reports read alike on every platform. */
export function routeBetween(folder: string, path: string): string {
  const route = path.startsWith(folder + sep) ? path.slice(folder.length + 1) : relative(folder, path);
  return route.replaceAll(sep, "/");
}

/** A path as reports show it: relative if it is inside the working folder. */
export function shownFrom(workingFolder: string, path: string): string {
  const route = routeBetween(workingFolder, path);
  return route.startsWith("../") || isAbsolute(route) ? path.replaceAll(sep, "/") : route || ".";
}

/** A pattern for the placeholders that stand for the skill's own folder, with the slash after them. */
export const SKILL_FOLDER = /(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\//.source;

/** A pattern for what precedes a path that stands alone, and so is neither part of a longer path nor a link. */
export const BEFORE_PATH = /(?:^|[\s`"'*]|(?<!\])\()/.source;

/**
 * Makes a function that gives a file's unit, which is what a run takes in or leaves out as a whole: the dataset
 * that the file is, the SKILL.md of the skill that holds it, or else the file itself.
 */
export function unitsOf(run: { skillFiles: string[]; datasets: string[] }): (file: string) => string {
  const units = new Map(run.skillFiles.map((file) => [dirname(file), file]));
  for (const file of run.datasets) units.set(file, file);
  return (file) => units.get(upwardsFrom(file).find((path) => units.has(path)) ?? "") ?? file;
}
