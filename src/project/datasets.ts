import { basename, dirname, join, resolve } from "node:path";
import { readFolder, SKILL_FILE } from "../skill/folders.ts";
import { lookupKey } from "../skill/registry.ts";
import { inheritedRoots, ownRoots } from "../skill/roots.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { displayPath, isInside, statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { didYouMean } from "../support/text.ts";
import { BUNDLED_DATASETS } from "./bundled.ts";
import {
  dataFilesIn,
  datasetFilesBelow,
  datasetFilesIn,
  datasetsAmong,
  evalsFoldersIn,
  stemOf,
} from "./dataset_files.ts";
import type { Project } from "./settings.ts";
import { bundledSkills, ownSkills, skillsUnderTest } from "./skills.ts";

export interface WantedDatasets {
  /** Files, folders, or the names of datasets or of skills. By default, all of the project's. */
  dataset?: string[];
  /** Looks in these skills' folders only, beside the project's own. */
  skill?: string[];
  /** More sources of skills to run against: "bundled" and "home". */
  includeSkills?: string[];
  /** Outside a project the bundled datasets run, unless this is false or `since` is given. */
  bundled?: boolean;
  since?: string;
}

const NEARBY_FOLDERS = ["eval", "evaluation", "evaluations", "test", "tests"];

/** The folders that hold datasets, in the order of look-up. */
interface Places {
  project: string[];
  skills: string[];
}

function isSkill(folder: string): boolean {
  return statOrNothing(join(folder, SKILL_FILE)) !== undefined;
}

/** A skill's datasets count even if its SKILL.md does not load, is hidden by a namesake, or is gone. */
function skillFolders({ workingFolder, skillsDirs }: Project, own: SkillRegistry): string[] {
  const roots = skillsDirs.length > 0 ? [] : ownRoots(workingFolder).map(({ path }) => path);
  const unloaded = roots.filter((root) => statOrNothing(root)?.isDirectory)
    .flatMap((root) => readFolder(root, "").map(({ name }) => join(root, name)))
    .filter((folder) => !isSkill(folder));
  return [
    ...own.skills.map(({ folder }) => folder),
    ...own.problems.map(({ file }) => dirname(file)),
    ...unloaded,
  ];
}

function placesOf(settings: Project, own: SkillRegistry, names?: string[]): Places {
  const { workingFolder, skillsDirs } = settings;
  const folders = names?.flatMap((name) => own.find(name)?.folder ?? []) ?? skillFolders(settings, own);
  const project = [workingFolder, ...skillsDirs.map((folder) => resolve(folder))].flatMap(evalsFoldersIn);
  return {
    project: [...new Set(project)].filter((folder) => !isSkill(folder)),
    skills: [...new Set(folders)].flatMap(evalsFoldersIn),
  };
}

/** Whether the working folder has a place for skills or datasets, is a skill, or lies in such a project. */
function isProject({ workingFolder, homeFolder, skillsDirs }: Project): boolean {
  const roots = [...ownRoots(workingFolder), ...inheritedRoots(workingFolder, homeFolder)];
  return skillsDirs.length > 0 || isSkill(workingFolder) ||
    [...roots.map(({ path }) => path), ...evalsFoldersIn(workingFolder)].some(statOrNothing);
}

function filesNamed(name: string, places: Places, own: SkillRegistry): string[] {
  const info = statOrNothing(name);
  if (info?.isFile) return [resolve(name)];
  const hasName = (file: string): boolean =>
    [stemOf(file), basename(file)].map(lookupKey).includes(lookupKey(name));
  const named = (folders: string[]): string[] => {
    const atTop = folders.flatMap(dataFilesIn).filter(hasName);
    return atTop.length > 0 ? atTop : folders.flatMap(datasetFilesBelow).filter(hasName);
  };
  // The subfolders of a project or a skill hold much else.
  const inFolder = (folder: string): string[] => [
    ...isInside(folder, Deno.cwd()) && basename(folder) !== "evals" || isSkill(folder)
      ? datasetsAmong(dataFilesIn(folder))
      : datasetFilesBelow(folder),
    ...evalsFoldersIn(folder).flatMap(datasetFilesBelow),
  ];
  const skill = own.find(name);
  const found = [
    ...places.project.map((folder) => named([folder])),
    info?.isDirectory ? inFolder(resolve(name)) : [],
    named(places.skills),
    skill ? evalsFoldersIn(skill.folder).flatMap(datasetFilesBelow) : [],
    named([BUNDLED_DATASETS]),
  ].find((files) => files.length > 0);
  if (found) return found;
  if (info) throw new InputError(`The folder ${name} holds no dataset.`);
  if (/[\\/]/.test(name)) throw new InputError(`There is no dataset file ${name}.`);
  const known = [
    ...new Set(
      [...places.project, ...places.skills, BUNDLED_DATASETS].flatMap(datasetFilesBelow).map(stemOf),
    ),
  ];
  throw new InputError(
    `There is no dataset "${name}".${didYouMean(name, known)} The datasets are: ${known.join(", ")}.`,
  );
}

function findFiles(settings: Project, wanted: WantedDatasets, own: SkillRegistry): string[] {
  const places = placesOf(settings, own, wanted.skill);
  if (wanted.dataset) return wanted.dataset.flatMap((name) => filesNamed(name, places, own));
  const files = [...places.project, ...places.skills].flatMap(datasetFilesBelow);
  if (files.length > 0) return files;
  const skill = wanted.skill?.map((name) => own.find(name)).find(Boolean);
  if (skill) {
    throw new InputError(
      `${skill.name} has no dataset. Put one in ${displayPath(join(skill.folder, "evals"))}.`,
    );
  }
  if (wanted.since !== undefined || wanted.bundled === false || isProject(settings)) {
    const [stray] = NEARBY_FOLDERS.flatMap((name) => datasetFilesIn(join(settings.workingFolder, name)));
    // The GitHub Action lets a project with no datasets pass, and knows it by these words.
    const lack = stray
      ? `${displayPath(stray)} is not where datasets are looked for.`
      : "This project has no datasets.";
    throw new InputError(
      `${lack} Put them in evals/ or tests/evals/, at the project's top or in a skill's folder, ` +
        `or name them with ${option("dataset")}. "agent skills draft NAME" writes one.`,
    );
  }
  settings.listener?.remark("There is no project here, so the bundled datasets run.");
  return datasetFilesIn(BUNDLED_DATASETS);
}

/** The dataset files that were asked for, each with its skills, and the registry's names for `--skill`. */
export function findDatasets(
  settings: Project,
  wanted: WantedDatasets,
): { sources: { file: string; registry: SkillRegistry }[]; skill?: string[] } {
  const { includeSkills = [] } = wanted;
  const own = ownSkills(settings);
  const files = [...new Set(findFiles(settings, wanted, own))];
  const projectFiles = files.filter((file) => !isInside(BUNDLED_DATASETS, file));
  const project = projectFiles.length > 0
    ? skillsUnderTest(settings, includeSkills, projectFiles, own)
    : undefined;
  const bundled = projectFiles.length < files.length ? bundledSkills(settings, includeSkills) : undefined;
  return {
    sources: files.map((file) => ({ file, registry: projectFiles.includes(file) ? project! : bundled! })),
    skill: wanted.skill?.map((name) => (project?.find(name) ?? (bundled ?? project ?? own).get(name)).name),
  };
}
