/** Tells the datasets in a folder, even damaged ones, from the settings, fixtures and results kept beside them. */
import { existsSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { readFolder, SKILL_FILE } from "../skill/files.ts";
import { pluginsIn } from "../skill/roots.ts";
import { decodeAny } from "../support/encoding.ts";
import { orNothing } from "../support/errors.ts";
import { isInside, readChunks, readStart, statOrNothing, textOrNothing } from "../support/files.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { linkTarget, realPathOrNothing, upwardsFrom } from "../support/paths.ts";
import { nearest } from "../support/text.ts";
import { sortedEntries, walk } from "../support/walk.ts";
import { isPluginCase, isWazaSuite, otherToolOf } from "./other_suites.ts";

export const MAX_DATASET_BYTES = 20 * 2 ** 20;
/** The file that marks a folder as a recording. */
export const MANIFEST = "recording.json";

/** How far above a file outside the project its `evals` folder may be. */
const MAX_DEPTH = 4;
const FIXTURE_FOLDER = /^(\.|(files|fixtures?|test-?data)$)/i;
/** A key that names fixtures, and its value: a list in brackets, a list with dashes, or the rest of the entry. */
const FIXTURE_ENTRY = /\b(?:files?|from)["']?\s*:\s*(\[[^\]]*\]|(?:-[ \t].*\s*)+|[^,}\n]*)/g;
/** Notepad adds `.txt` to a name unasked. */
const DATA_FILE = /\.(ya?ml|json[c5]?)(\.txt)?$/i;
const WELL_KNOWN_NAMES = ["evals.json", "eval_queries.json"];
const YAML_MARKERS = /^["']?(cases|evaluators)["']?\s*:|^[\s-]*(inputs|should_trigger)\s*:/m;
/** Other tools keep a task with `inputs` in each file of a subfolder, so there a dataset must show more. */
const NESTED_YAML_MARKERS = /^["']?cases["']?\s*:[^]*\binputs["']?\s*:|^[\s-]*should_trigger\s*:/m;
const WAZA_NAMES = ["eval.yaml", "eval.yml", "trigger_tests.yaml"];
const JSON_MARKERS = [
  /"cases"\s*:\s*\[[^]*"inputs"\s*:/,
  /"query"\s*:[^]*"should_trigger"\s*:\s*(true|false)/,
  /^\s*\[[^]*"should_trigger"\s*:\s*(true|false)/,
];

/** The keys at the top of a dataset, in any format. */
const DATASET_KEY =
  /^(\$schema|name|description|cases|(report_)?evaluators|http|env|skill|skill_name|evals)$/;
const PROMPT_KEY = /^(inputs?|prompt|query|question|task)$/i;
/** The results of trigger queries repeat the queries. */
const RESULT_MARKER =
  /"results"\s*:\s*\[\s*\{\s*"(id|query)"|"trigger_rate"\s*:|"pass(ed)?"\s*:\s*(true|false)/;
const RESULT_KEY = /^(pass|passed|vacuous|runs|results)$/;
const RESULT_STATUS = /^(pass|fail|error|skip|succe|ok$)/i;
const SETTINGS_NAME = /^(config|settings|options|meta|metadata)\./i;
const GRADING_WORD = new RegExp(
  "^(((un)?expect|assert|criteri|rubric|evaluat|verif|validat|forbid|prohibit|disallow)\\w*|" +
    "grad(ers?|ing)|check(s|list)?|judge|should|must|require(d|ments)|contains?|match(es)?|exists?|" +
    "answers?|truth|golden|correct|pass|fail|success|scor(e|ing)|max|min)$",
);
/** A key that ends in one of these only labels, as `evaluation_id` does. */
const LABEL_WORD = /^(id|version|date|at|by)$/;

export function isJsonFile(file: string): boolean {
  return extname(file).toLowerCase() === ".json";
}

export function stemOf(file: string): string {
  return basename(file, extname(file));
}

export function isSkill(folder: string): boolean {
  return existsSync(join(folder, SKILL_FILE));
}

export function isRecording(folder: string): boolean {
  return existsSync(join(folder, MANIFEST));
}

/** Where a project or a skill keeps its datasets. */
export function evalsFoldersIn(folder: string): string[] {
  return [join(folder, "evals"), join(folder, "tests", "evals")];
}

/** The `evals` folders of a repository and of its plugins. */
export function evalsFoldersOfProject(folder: string): string[] {
  return [...new Set([folder, ...pluginsIn(folder).map((plugin) => plugin.folder)])].flatMap(evalsFoldersIn);
}

/** The files of a waza suite in a skill's or a project's folder, or in its `tests`. */
function wazaFilesIn(folder: string): string[] {
  return [folder, join(folder, "tests")].flatMap((place) => WAZA_NAMES.map((name) => join(place, name)))
    .filter((file) => isOtherFormat(orNothing(() => parseLeniently(datasetText(file)).value)));
}

/** What a skill keeps for its tests, which is no part of what it teaches. The folders need not exist. */
export function testsOf(folder: string): string[] {
  return [
    ...evalsFoldersIn(folder),
    ...wazaFilesIn(folder).flatMap((file) => [file, join(dirname(file), "tasks")]),
  ];
}

/** The datasets that other tools keep outside an `evals` folder: waza's, and those in `testing/SKILL`. */
export function datasetsBeside(folder: string): string[] {
  const entries = orNothing(() => readFolder(join(folder, "testing"), "")) ?? [];
  const inTesting = entries.filter(({ name }) => isSkill(join(folder, "skills", name)))
    .flatMap(({ name }) => datasetFilesBelow(join(folder, "testing", name)));
  return [...wazaFilesIn(folder), ...inTesting.filter((file) => isPlainlyDataset(file, true))];
}

/** The datasets of a skill or a project. */
export function datasetsOf(folder: string): string[] {
  return [...evalsFoldersOfProject(folder).flatMap(datasetFilesBelow), ...datasetsBeside(folder)];
}

/** The `evals` folder that is or contains `folder`. One above the working folder does not count. */
export function evalsFolderOf(folder: string, workingFolder = Deno.cwd()): string | undefined {
  const limit = isInside(workingFolder, folder) ? Infinity : MAX_DEPTH;
  for (let depth = 0; depth <= limit && (depth === 0 || !isInside(folder, workingFolder)); depth++) {
    if (basename(folder) === "evals") return folder;
    folder = dirname(folder);
  }
}

/** The folder of the skill that holds a dataset: up to two levels above the file, or above its `evals`. */
export function owningSkillFolder(file: string, workingFolder?: string): string | undefined {
  return [dirname(file), evalsFolderOf(dirname(file), workingFolder) ?? []].flat()
    .flatMap((folder) => [folder, dirname(folder), dirname(dirname(folder))])
    .find(isSkill);
}

/** The folder of the skill or project that a dataset belongs to. */
export function homeOf(file: string, workingFolder?: string): string {
  const evals = evalsFolderOf(dirname(file), workingFolder);
  if (evals === undefined) return owningSkillFolder(file, workingFolder) ?? dirname(file);
  return basename(dirname(evals)) === "tests" ? dirname(dirname(evals)) : dirname(evals);
}

/** Every YAML and JSON file directly in `folder`, sorted; none if it does not exist. JSON Lines count if they hold cases. */
export function dataFilesIn(folder: string): string[] {
  if (!statOrNothing(folder)?.isDirectory) return [];
  return sortedEntries(folder)
    .filter(({ name, isDirectory }) => !isDirectory && !name.startsWith("."))
    .map(({ name }) => join(folder, name))
    .filter((file) =>
      (DATA_FILE.test(file) && !otherToolOf(file)) || holdsCaseLines(file) || isPluginCase(file)
    );
}

/** Symlinks are followed, except to a folder that was already visited or that contains the symlink. */
function subfoldersOf(root: string): string[] {
  if (!statOrNothing(root)?.isDirectory) return [];
  const byRealPath = new Map<string, string>();
  // Symlinks come last, so that a folder that can be reached both ways is listed under its real path.
  const list = (path: string, name: string): Deno.DirEntry[] =>
    readFolder(path, name).filter(({ name, isFile }) => !isFile && !FIXTURE_FOLDER.test(name))
      .sort((a, b) => Number(a.isSymlink) - Number(b.isSymlink));
  for (const entry of walk(root, { list })) {
    const path = entry.fullPath;
    const mayHoldDatasets = statOrNothing(path)?.isDirectory && !isRecording(path) && !isSkill(path);
    const real = mayHoldDatasets ? Deno.realPathSync(path) : "";
    entry.enter = real !== "" && !byRealPath.has(real) && !isInside(real, Deno.realPathSync(dirname(path)));
    if (entry.enter) byRealPath.set(real, path);
  }
  return [...byRealPath.values()];
}

/** The paths that a dataset gives for fixtures. They are read from its text, which need not parse. */
function fixturesOf(file: string): string[] {
  return [...datasetText(file).matchAll(FIXTURE_ENTRY)]
    .flatMap(([, value]) => value!.split(/^\s*-[ \t]|[[\],"'\r\n]/m))
    .map((word) => word.trim()).filter(Boolean)
    .flatMap((word) => [dirname(file), homeOf(file)].map((folder) => resolve(folder, word)))
    .filter((path) => !isInside(path, file));
}

export function datasetFilesIn(folder: string): string[] {
  return dataFilesIn(folder).filter((file) => isPlainlyDataset(file));
}

/** The files to be read as datasets. Other tools' settings, and the fixtures that the datasets name, are left out. */
export function datasetsAmong(top: string[], nested: string[] = []): string[] {
  const plain = new Set(top.filter((file) => isPlainlyDataset(file)));
  const found = [
    ...top.filter((file) => plain.has(file) || mayBeDataset(file, false)),
    ...nested.filter((file) => isPlainlyDataset(file, true) || mayBeDataset(file, true)),
  ];
  const fixtures = found.length > plain.size ? [...new Set(found.flatMap(fixturesOf))] : [];
  return found.filter((file) => plain.has(file) || !fixtures.some((fixture) => isInside(fixture, file)));
}

/** The datasets of an `evals` folder and its subfolders, except fixtures and recordings. */
export function datasetFilesBelow(folder: string): string[] {
  // A dead link may have led to datasets. It is passed on, so that reading it reports that it is broken.
  if (!realPathOrNothing(folder)) return linkTarget(folder) ? [folder] : [];
  const subfolders = subfoldersOf(folder);
  const nested = subfolders.flatMap(dataFilesIn);
  // All else in the folder of a plugin's case or of a Harbor task belongs to that.
  const tasks = subfolders.filter((path) => otherToolOf(join(path, "task.toml")));
  const closed = new Set([...nested.filter(isPluginCase).map((file) => dirname(file)), ...tasks]);
  const isFree = (file: string): boolean =>
    isPluginCase(file) || !upwardsFrom(file).some((path) => closed.has(path));
  return datasetsAmong(dataFilesIn(folder), nested.filter(isFree));
}

/** The text of a dataset file, or "" if it cannot be read. */
export function datasetText(file: string): string {
  return textOrNothing(file, MAX_DATASET_BYTES) ?? "";
}

/** Whether its name or its keys leave no doubt. Only such a file stays a dataset when another names it as a fixture. */
function isPlainlyDataset(file: string, isNested = false): boolean {
  if (WELL_KNOWN_NAMES.includes(basename(file)) || isPluginCase(file)) return true;
  if (holdsCaseLines(file)) return !isNested;
  const text = datasetText(file);
  // A task of a waza suite is read with its suite.
  if (isNested && /^inputs\s*:/m.test(text) && !/^cases\s*:/m.test(text)) return false;
  if (RESULT_MARKER.test(text) && !/"inputs"\s*:/.test(text)) return false;
  // JSON is YAML too.
  if (JSON_MARKERS.some((marker) => marker.test(text))) return true;
  return !isJsonFile(file) && (isNested ? NESTED_YAML_MARKERS : YAML_MARKERS).test(text);
}

/** Whether the name of a key, such as `expected_script` or `mustInclude`, says that it decides a verdict. */
export function mayGrade(key: string): boolean {
  const words = key.split(/[\W_]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  return words.some((word) => GRADING_WORD.test(word)) &&
    (words[0] === "expected" || !LABEL_WORD.test(words.at(-1)!));
}

/** Whether `list` holds cases. If its `name` is like "cases", a prompt or a check is enough; otherwise it takes both. */
function holdsCases(name: string, list: unknown): boolean {
  const items = Array.isArray(list) ? list.filter(isRecord) : [];
  const isResult = (item: Record<string, unknown>): boolean =>
    RESULT_STATUS.test(String(item.status)) || Object.keys(item).some((key) => RESULT_KEY.test(key));
  if (items.some(isResult)) return false;
  return items.some((item) => {
    const keys = Object.keys(item);
    const hasPrompt = keys.some((key) => PROMPT_KEY.test(key) && typeof item[key] !== "number");
    const hasCheck = keys.some((key) => /^(evaluators|expect|assert|should_)/.test(key));
    if (nearest(name, ["cases", "evals"])) return hasPrompt || hasCheck;
    return hasPrompt && (/test|case/i.test(name) || keys.some(mayGrade));
  });
}

/** Whether it is a waza suite, or has lists of bare queries that should and should not trigger. */
function isOtherFormat(value: unknown): boolean {
  const isQueries = (key: string): boolean => /^should_(not_)?trigger|^(positive|negative)s?$/.test(key);
  const lists = Object.entries(isRecord(value) ? value : {}).filter(([, list]) => Array.isArray(list));
  const namesSkill = isRecord(value) && ("skill" in value || "skill_name" in value);
  return isWazaSuite(value) ||
    lists.some(([key]) => isQueries(key) && (namesSkill || key.startsWith("should")));
}

/** Whether a JSON Lines file has a case on each line, as other tools keep them. A result log does not. */
function holdsCaseLines(file: string): boolean {
  if (!/\.jsonl$/i.test(file) || !statOrNothing(file)?.isFile) return false;
  return holdsCases("", [parseJson(decodeAny(readStart(file)).split("\n")[0]!)]);
}

/** Parses as much as possible of a truncated or invalid text. Comments are removed, since JSON settings often have them. */
function parseLeniently(text: string): { value: unknown; isValid: boolean } {
  const json = parseJson(text);
  if (json !== undefined) return { value: json, isValid: true };
  const bare = text.replace(/(^|\s)(\/\/.*|\/\*[^]*?\*\/)/g, "");
  const document = parseDocument(bare, { uniqueKeys: false, logLevel: "silent" });
  return { value: document.toJS(), isValid: document.errors.length === 0 };
}

/**
 * Judges by the start of the file. A doubtful file counts as a dataset, because loading it then reports what is
 * wrong, whereas skipping it would hide a broken dataset.
 */
function mayBeDataset(file: string, isNested: boolean): boolean {
  try {
    // Opening a named pipe would wait for ever.
    if (!Deno.statSync(file).isFile) return true;
    const [start = new Uint8Array(), more] = readChunks(file);
    const text = decodeAny(start);
    if (text.includes("\0")) return true;
    const { value, isValid } = parseLeniently(text);
    // Subfolders also hold what other tools wrote, such as one JSON object on each line, which need not parse.
    if (!isValid && !more && (!isNested || Array.isArray(value))) return true;
    if (Array.isArray(value)) return (value.length === 0 && !isNested) || holdsCases("cases", value);
    const isSettings = SETTINGS_NAME.test(basename(file));
    if (!isRecord(value)) return !isSettings;
    // A key with no value may be one that was cut off.
    const mayBeCut = Object.keys(value).every((key) => value[key] === null || DATASET_KEY.test(key));
    return (mayBeCut && !isSettings) || isOtherFormat(value) ||
      Object.entries(value).some(([key, list]) => holdsCases(key, list)) ||
      (("question" in value || "query" in value) && holdsCases("", [value]));
  } catch {
    return true;
  }
}
