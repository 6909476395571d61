import { existsSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { readFolder } from "../skill/folders.ts";
import { isInside, isLink, readText, statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { holdsCaseLines, mayBeDataset } from "./dataset_shape.ts";

export const MAX_DATASET_BYTES = 20 * 2 ** 20;
export const MANIFEST = "recording.json";

/** How far above a file outside the project its `evals` folder may be. */
const MAX_DEPTH = 4;
const FIXTURE_FOLDER = /^(\.|(files|fixtures?|test-?data)$)/i;
/** Notepad adds `.txt` to a name unasked. */
const DATA_FILE = /\.(ya?ml|json[c5]?)(\.txt)?$/i;
const WELL_KNOWN_NAMES = ["evals.json", "eval_queries.json"];
const YAML_MARKERS = /^["']?(cases|evaluators)["']?\s*:|^[\s-]*(inputs|should_trigger)\s*:/m;
/** Other tools keep a task with `inputs` in each file of a subfolder, so there it takes more. */
const NESTED_YAML_MARKERS = /^["']?cases["']?\s*:[^]*\binputs["']?\s*:|^[\s-]*should_trigger\s*:/m;
const JSON_MARKERS = [
  /"cases"\s*:\s*\[[^]*"inputs"\s*:/,
  /"query"\s*:[^]*"should_trigger"\s*:\s*(true|false)/,
];

/** Every YAML and JSON file directly in `folder`, sorted; none if it does not exist. JSON Lines count if they hold cases. */
export function dataFilesIn(folder: string): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return [...Deno.readDirSync(folder)]
    .filter(({ name, isDirectory }) => !isDirectory && !name.startsWith("."))
    .map(({ name }) => join(folder, name))
    .filter((file) => DATA_FILE.test(file) || holdsCaseLines(file))
    .sort();
}

export function isRecording(folder: string): boolean {
  return existsSync(join(folder, MANIFEST));
}

/** Links are followed, but not to a folder that has been seen or that lies around this one. */
function subfoldersOf(folder: string, seen = new Set<string>()): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return readFolder(folder, basename(folder))
    .filter(({ name, isFile }) => !isFile && !FIXTURE_FOLDER.test(name))
    .sort((a, b) => Number(a.isSymlink) - Number(b.isSymlink))
    .map(({ name }) => join(folder, name))
    .filter((path) =>
      statOrNothing(path)?.isDirectory && !isRecording(path) && !existsSync(join(path, "SKILL.md"))
    )
    .flatMap((path) => {
      const real = Deno.realPathSync(path);
      if (seen.has(real) || isInside(real, Deno.realPathSync(folder))) return [];
      return [path, ...subfoldersOf(path, seen.add(real))];
    });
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

/** The files directly in a folder that are plainly datasets. */
export function datasetFilesIn(folder: string): string[] {
  return dataFilesIn(folder).filter((file) => isPlainlyDataset(file));
}

/** Those that are to be run or refused. Other tools' settings and the fixtures of the datasets are left out. */
export function datasetsAmong(top: string[], nested: string[] = []): string[] {
  const plain = new Set(top.filter((file) => isPlainlyDataset(file)));
  const found = [
    ...top.filter((file) => plain.has(file) || mayBeDataset(file, false)),
    ...nested.filter((file) => isPlainlyDataset(file, true) || mayBeDataset(file, true)),
  ];
  const fixtures = found.length > plain.size ? [...new Set(found.flatMap(fixturesOf))] : [];
  return found.filter((file) => plain.has(file) || !fixtures.some((fixture) => isInside(fixture, file)));
}

/** The datasets of an `evals` folder and its subfolders, but for fixtures and recordings. */
export function datasetFilesBelow(folder: string): string[] {
  // The link may have led to datasets. Reading it as one says that it is broken.
  if (!realPathOrNothing(folder)) return isLink(folder) ? [folder] : [];
  return datasetsAmong(dataFilesIn(folder), subfoldersOf(folder).flatMap(dataFilesIn));
}

/** Where a project or a skill keeps its datasets. */
export function evalsFoldersIn(folder: string): string[] {
  return [join(folder, "evals"), join(folder, "tests", "evals")];
}

function textOf(file: string): string | undefined {
  try {
    return readText(file, MAX_DATASET_BYTES);
  } catch {
    return undefined;
  }
}

function isPlainlyDataset(file: string, isNested = false): boolean {
  if (WELL_KNOWN_NAMES.includes(basename(file))) return true;
  if (holdsCaseLines(file)) return !isNested;
  const text = textOf(file);
  if (text === undefined) return false;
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
  const limit = isInside(Deno.cwd(), folder) ? Infinity : MAX_DEPTH;
  for (let depth = 0; depth <= limit && (depth === 0 || !isInside(folder, Deno.cwd())); depth++) {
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
