import { existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { readText, statOrNothing } from "../../support/files.ts";

export const MAX_DATASET_BYTES = 20 * 2 ** 20;

const EXTENSIONS = [".yaml", ".yml", ".json"];
const WELL_KNOWN_NAMES = ["evals.json", "eval_queries.json"];
const YAML_MARKERS = /^["']?(cases|evaluators)["']?\s*:|^[\s-]*(inputs|should_trigger)\s*:/m;
const JSON_MARKERS = [
  /"cases"\s*:\s*\[[^]*"inputs"\s*:/,
  /"query"\s*:[^]*"should_trigger"\s*:\s*(true|false)/,
];

/** Every YAML and JSON file directly in `folder`, sorted; none if it does not exist. */
export function dataFilesIn(folder: string): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return [...Deno.readDirSync(folder)]
    .filter(({ name, isDirectory }) => !isDirectory && !name.startsWith("."))
    .map(({ name }) => join(folder, name))
    .filter((file) => EXTENSIONS.includes(extname(file).toLowerCase()))
    .sort();
}

/** The datasets directly in an `evals` folder. Other tools keep their settings there too: those are left out. */
export function datasetFilesIn(folder: string): string[] {
  return dataFilesIn(folder).filter(looksLikeDataset);
}

function looksLikeDataset(file: string): boolean {
  if (WELL_KNOWN_NAMES.includes(basename(file))) return true;
  try {
    const text = readText(file, MAX_DATASET_BYTES);
    return isJsonFile(file) ? JSON_MARKERS.some((marker) => marker.test(text)) : YAML_MARKERS.test(text);
  } catch {
    // Reading it as a dataset says what is wrong; leaving it out would hide that.
    return !isJsonFile(file);
  }
}

export function isJsonFile(file: string): boolean {
  return extname(file).toLowerCase() === ".json";
}

export function stemOf(file: string): string {
  return basename(file, extname(file));
}

/** The folder of the skill that holds a dataset, beside its SKILL.md or up to two levels below. */
export function owningSkillFolder(file: string): string | undefined {
  const folder = dirname(file);
  return [folder, dirname(folder), dirname(dirname(folder))]
    .find((candidate) => existsSync(join(candidate, "SKILL.md")));
}
