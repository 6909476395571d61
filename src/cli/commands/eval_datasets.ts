import { dirname, join, relative, resolve } from "node:path";
import type { Case, Dataset, DatasetProblem } from "../../eval/dataset/dataset.ts";
import { dataFilesIn, datasetFilesIn, stemOf } from "../../eval/dataset/find.ts";
import { readDataset } from "../../eval/dataset/read.ts";
import { lookupKey } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { didYouMean } from "../../support/nearest.ts";
import { BUNDLED_DATASETS } from "../bundled.ts";
import { oneLine, warn } from "../output.ts";
import type { Settings } from "../settings.ts";
import { displayPath } from "../skill_setup.ts";
import type { EvalFlags } from "../usage/eval.ts";
import { bundledSkills, ownSkills, projectSkills } from "./eval_skills.ts";

const MOST_PROBLEMS_SHOWN = 20;

export interface LoadedDataset {
  dataset: Dataset;
  registry: SkillRegistry;
}

/** The folders that hold datasets, in the order of look-up. */
interface Places {
  project: string[];
  skills: string[];
}

function placesOf({ workingFolder }: Settings, own: SkillRegistry, skill?: string): Places {
  const broken = own.problems.filter(({ kind }) => kind === "failed").map(({ file }) => dirname(file));
  const skills = skill === undefined ? own.skills : [own.find(skill) ?? []].flat();
  const folders = [...skills.map(({ folder }) => folder), ...skill === undefined ? broken : []];
  return {
    project: [join(workingFolder, "evals"), join(workingFolder, "tests", "evals")],
    skills: folders.map((folder) => join(folder, "evals")),
  };
}

function filesNamed(name: string, places: Places, own: SkillRegistry): string[] {
  const info = statOrNothing(name);
  if (info?.isFile) return [resolve(name)];
  const hasName = (file: string): boolean =>
    [stemOf(file), relative(dirname(file), file)].map(lookupKey).includes(lookupKey(name));
  const named = (folders: string[]): string[] => folders.flatMap(dataFilesIn).filter(hasName);
  const inFolder = (folder: string): string[] => [folder, join(folder, "evals")].flatMap(datasetFilesIn);
  const skill = own.find(name);
  const found = [
    ...places.project.map((folder) => named([folder])),
    info?.isDirectory ? inFolder(resolve(name)) : [],
    named(places.skills),
    skill ? datasetFilesIn(join(skill.folder, "evals")) : [],
    named([BUNDLED_DATASETS]),
  ].find((files) => files.length > 0);
  if (found) return found;
  if (info) throw new InputError(`The folder ${name} holds no dataset.`);
  if (/[\\/]/.test(name)) throw new InputError(`There is no dataset file ${name}.`);
  const known = [
    ...new Set([...places.project, ...places.skills, BUNDLED_DATASETS].flatMap(datasetFilesIn).map(stemOf)),
  ];
  throw new InputError(
    `There is no dataset "${name}".${didYouMean(name, known)} The datasets are: ${known.join(", ")}.`,
  );
}

function findFiles(settings: Settings, flags: EvalFlags, own: SkillRegistry): string[] {
  const places = placesOf(settings, own, flags.skill);
  if (flags.dataset) return flags.dataset.flatMap((name) => filesNamed(name, places, own));
  const files = [...places.project, ...places.skills].flatMap(datasetFilesIn);
  if (files.length > 0) return files;
  const skill = flags.skill && own.find(flags.skill);
  if (skill) {
    throw new InputError(
      `${skill.name} has no dataset. Put one in ${displayPath(join(skill.folder, "evals"))}.`,
    );
  }
  warn("This project has no datasets in evals/ or in its skills, so the bundled ones run.");
  return datasetFilesIn(BUNDLED_DATASETS);
}

function describe({ file, line, column, message, hint }: DatasetProblem): string {
  return oneLine(`${displayPath(file)}:${line}:${column}: ${message} ${hint}`);
}

function refuse(problems: DatasetProblem[]): never {
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map(describe);
  if (problems.length === 1) throw new InputError(lines[0]);
  const more = problems.length > lines.length ? [`and ${problems.length - lines.length} more`] : [];
  throw new InputError(
    [`Nothing was run, as there are ${problems.length} mistakes:`, ...lines, ...more].join("\n"),
  );
}

/** Results and recordings go by the dataset's name, so datasets that share one go by their paths. */
function nameApart(datasets: Dataset[], workingFolder: string): void {
  for (const same of Map.groupBy(datasets, ({ name }) => name).values()) {
    if (same.length === 1) continue;
    for (const dataset of same) dataset.name = relative(workingFolder, dataset.file).replaceAll("\\", "/");
  }
}

function matchesFilter({ name, metadata }: Case, filter: string): boolean {
  const [, key, value] = /^([\w.-]+)=(.*)$/s.exec(filter) ?? [];
  if (key && isRecord(metadata) && [metadata[key] ?? []].flat().map(String).includes(value!)) return true;
  if (filter.toLowerCase().split("*").every((part) => name.toLowerCase().includes(part))) return true;
  try {
    return new RegExp(filter, "i").test(name);
  } catch {
    return false; // It was meant as plain text.
  }
}

function concerns({ checks }: Case, skill: string): boolean {
  return checks.some(({ args }) => [args.skill_name, args.skill_names].flat().includes(skill));
}

/** Finds, reads and narrows the datasets. Any mistake in one stops the run before it starts. */
export async function loadDatasets(settings: Settings, flags: EvalFlags): Promise<LoadedDataset[]> {
  const own = await ownSkills(settings);
  const files = [...new Set(findFiles(settings, flags, own))];
  const projectFiles = files.filter((file) => !isInside(BUNDLED_DATASETS, file));
  const project = projectFiles.length > 0
    ? await projectSkills(own, projectFiles, settings, flags)
    : undefined;
  const bundled = projectFiles.length < files.length ? await bundledSkills(settings, flags) : undefined;
  const skill = flags.skill &&
    (project?.find(flags.skill) ?? (bundled ?? project ?? own).get(flags.skill)).name;

  const loaded = files.map((file) => {
    const registry = isInside(BUNDLED_DATASETS, file) ? bundled! : project!;
    return { registry, ...readDataset(file, registry, skill) };
  });
  const problems = loaded.flatMap((entry) => entry.problems);
  if (problems.length > 0) refuse(problems);
  for (const doubt of loaded.flatMap(({ doubts }) => doubts).slice(0, MOST_PROBLEMS_SHOWN)) {
    warn(describe(doubt));
  }
  const datasets = loaded.map(({ dataset }) => dataset);
  nameApart(datasets, settings.workingFolder);
  for (const dataset of datasets) {
    const warnings = dataset.cases.length > 0 ? dataset.warnings : ["it has no cases."];
    for (const warning of warnings) warn(`${displayPath(dataset.file)}: ${warning}`);
    dataset.cases = dataset.cases
      .filter((testCase) => !skill || dataset.skill === skill || concerns(testCase, skill))
      .filter((testCase) => flags.filter?.some((filter) => matchesFilter(testCase, filter)) ?? true);
  }
  const left = loaded.filter(({ dataset }) => dataset.cases.length > 0);
  if (left.length > 0) return left;
  const narrowing = [flags.filter && "--filter", flags.skill && "--skill"].filter(Boolean).join(" and ");
  throw new InputError(narrowing ? `No case matches ${narrowing}.` : "There are no cases to run.");
}
