import { existsSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { readFolder } from "../../skill/folders.ts";
import { isInside, readText, statOrNothing } from "../../support/files.ts";

export const MAX_DATASET_BYTES = 20 * 2 ** 20;
export const MANIFEST = "recording.json";

/** How many levels of subfolders are searched. */
const MAX_DEPTH = 4;
const FIXTURE_FOLDER = /^(\.|(files|fixtures?|test-?data)$)/i;
const EXTENSIONS = [".yaml", ".yml", ".json"];
const WELL_KNOWN_NAMES = ["evals.json", "eval_queries.json"];
const YAML_MARKERS = /^["']?(cases|evaluators)["']?\s*:|^[\s-]*(inputs|should_trigger)\s*:/m;
/** Other tools keep a task with `inputs` in each file of a subfolder, so there it takes more. */
const NESTED_YAML_MARKERS = /^["']?cases["']?\s*:[^]*\binputs["']?\s*:|^[\s-]*should_trigger\s*:/m;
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

export function isRecording(folder: string): boolean {
  return existsSync(join(folder, MANIFEST));
}

function subfoldersOf(folder: string, depth = 1): string[] {
  if (depth > MAX_DEPTH || !statOrNothing(folder)?.isDirectory) return [];
  return readFolder(folder, basename(folder))
    .filter(({ name, isDirectory }) => isDirectory && !FIXTURE_FOLDER.test(name))
    .map(({ name }) => join(folder, name))
    .filter((path) => !isRecording(path) && !existsSync(join(path, "SKILL.md")))
    .flatMap((path) => [path, ...subfoldersOf(path, depth + 1)]);
}

/** The paths that a dataset gives for fixtures. They are read from its text, which need not parse. */
function fixturesOf(file: string): string[] {
  const values =
    textOf(file)?.matchAll(/\b(?:files?|from)["']?\s*:\s*(\[[^\]]*\]|(?:-[ \t].*\s*)+|[^,}\n]*)/g) ?? [];
  return [...values].flatMap(([, value]) => value!.split(/^\s*-[ \t]|[[\],"'\r\n]/m))
    .map((word) => word.trim()).filter(Boolean)
    .flatMap((word) => [dirname(file), homeOf(file)].map((folder) => resolve(folder, word)))
    .filter((path) => !isInside(path, file));
}

/** The datasets directly in a folder. Other tools keep their settings there too: those are left out. */
export function datasetFilesIn(folder: string): string[] {
  return dataFilesIn(folder).filter((file) => looksLikeDataset(file));
}

/** The datasets of an `evals` folder and its subfolders, but for fixtures and recordings. */
export function datasetFilesBelow(folder: string): string[] {
  const top = datasetFilesIn(folder);
  const nested = subfoldersOf(folder).flatMap(dataFilesIn).filter((file) => looksLikeDataset(file, true));
  const fixtures = nested.length > 0 ? [...top, ...nested].flatMap(fixturesOf) : [];
  return [...top, ...nested.filter((file) => !fixtures.some((fixture) => isInside(fixture, file)))];
}

function textOf(file: string): string | undefined {
  try {
    return readText(file, MAX_DATASET_BYTES);
  } catch {
    return undefined;
  }
}

function looksLikeDataset(file: string, isNested = false): boolean {
  if (WELL_KNOWN_NAMES.includes(basename(file))) return true;
  const text = textOf(file);
  // Reading it as a dataset says what is wrong; leaving it out would hide that.
  if (text === undefined) return !isJsonFile(file);
  // JSON is YAML too.
  if (JSON_MARKERS.some((marker) => marker.test(text))) return true;
  return !isJsonFile(file) && (isNested ? NESTED_YAML_MARKERS : YAML_MARKERS).test(text);
}

export function isJsonFile(file: string): boolean {
  return extname(file).toLowerCase() === ".json";
}

export function stemOf(file: string): string {
  return basename(file, extname(file));
}

/** The `evals` folder that `folder` is, or lies in. One around the working folder is not the project's. */
export function evalsFolderOf(folder: string): string | undefined {
  for (let depth = 0; depth <= MAX_DEPTH && (depth === 0 || !isInside(folder, Deno.cwd())); depth++) {
    if (basename(folder) === "evals") return folder;
    folder = dirname(folder);
  }
}

/** The folder of the skill that holds a dataset: up to two levels above the file, or above its `evals`. */
export function owningSkillFolder(file: string): string | undefined {
  return [dirname(file), evalsFolderOf(dirname(file)) ?? []].flat()
    .flatMap((folder) => [folder, dirname(folder), dirname(dirname(folder))])
    .find((candidate) => existsSync(join(candidate, "SKILL.md")));
}

/** A dataset may come with somebody else's skill, so it reaches no further than its skill or project. */
export function homeOf(file: string): string {
  const evals = evalsFolderOf(dirname(file));
  if (evals === undefined) return owningSkillFolder(file) ?? dirname(file);
  return basename(dirname(evals)) === "tests" ? dirname(dirname(evals)) : dirname(evals);
}
