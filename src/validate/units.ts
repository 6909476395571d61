/** A unit is what a run takes in or leaves out as a whole: a skill, a dataset, or a file that is neither's. */
import { dirname } from "node:path";

/** A path, and each folder above it, nearest first. */
export function upwardsFrom(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...upwardsFrom(dirname(path))];
}

/** Gives a file's unit: the dataset that it is, the SKILL.md of the skill that holds it, or else itself. */
export function unitsOf(
  { skillFiles, datasets }: { skillFiles: string[]; datasets: string[] },
): (file: string) => string {
  const units = new Map([
    ...skillFiles.map((file) => [dirname(file), file] as const),
    ...datasets.map((file) => [file, file] as const),
  ]);
  return (file) => units.get(upwardsFrom(file).find((path) => units.has(path)) ?? "") ?? file;
}
