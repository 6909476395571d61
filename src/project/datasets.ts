/** Finds the dataset files that an eval is asked to run, and the skills that they run against. */
import { basename, dirname, join, resolve } from "node:path";
import { readFolder } from "../skill/files.ts";
import { lookupKey } from "../skill/registry.ts";
import { inheritedRoots, ownRoots } from "../skill/roots.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { displayPath, isInside, statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { didYouMean } from "../support/text.ts";
import { BUNDLED_DATASETS } from "./bundled.ts";
import {
  dataFilesIn,
  datasetFilesBelow,
  datasetFilesIn,
  datasetsAmong,
  datasetsBeside,
  datasetsOf,
  evalsFoldersIn,
  evalsFoldersOfProject,
  isSkill,
  stemOf,
} from "./dataset_files.ts";
import { otherToolOf, suitesBelow } from "./other_suites.ts";
import type { Project } from "./settings.ts";
import { bundledSkills, ownSkills, skillsByDataset, skillsUnderTest } from "./skills.ts";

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

/** Where people put datasets by mistake. */
const NEARBY_FOLDERS = ["eval", "evaluation", "evaluations", "test", "tests"];

/** The folders that hold datasets, in the order of look-up. */
type Places = Record<"project" | "skills", string[]>;

/** A skill's datasets count even if its SKILL.md is broken or missing, or another skill shadows it. */
function skillFolders({ workingFolder, skillsDirs }: Project, { skills, problems }: SkillRegistry): string[] {
  const roots = skillsDirs.length > 0 ? [] : ownRoots(workingFolder).map(({ path }) => path);
  const unloaded = roots.filter((root) => statOrNothing(root)?.isDirectory)
    .flatMap((root) => readFolder(root, "").map(({ name }) => join(root, name)))
    .filter((folder) => !isSkill(folder));
  return [...skills.map(({ folder }) => folder), ...problems.map(({ file }) => dirname(file)), ...unloaded];
}

/** Whether the working folder has a place for skills or datasets, is a skill, or lies in such a project. */
function isProject({ workingFolder, homeFolder, skillsDirs }: Project): boolean {
  const roots = [...ownRoots(workingFolder), ...inheritedRoots(workingFolder, homeFolder)];
  return skillsDirs.length > 0 || isSkill(workingFolder) ||
    [...roots.map(({ path }) => path), ...evalsFoldersIn(workingFolder)].some(statOrNothing);
}

function datasetsInFolder(folder: string, workingFolder: string): string[] {
  // The subfolders of a project or a skill hold much else, so only their evals folders are searched.
  const holdsMore = isSkill(folder) || (isInside(folder, workingFolder) && basename(folder) !== "evals");
  const own = holdsMore ? datasetsAmong(dataFilesIn(folder)) : datasetFilesBelow(folder);
  return [...own, ...datasetsOf(folder)];
}

/** The datasets that a user means by a path, or by the name of a dataset or of a skill. */
function filesNamed(name: string, { workingFolder }: Project, places: Places, own: SkillRegistry): string[] {
  const path = resolve(workingFolder, name);
  const info = name === "" ? undefined : statOrNothing(path);
  if (info?.isFile) return [path];
  const hasName = (file: string): boolean =>
    [stemOf(file), basename(file)].map(lookupKey).includes(lookupKey(name));
  const named = (folders: string[]): string[] => {
    const atTop = folders.flatMap(dataFilesIn).filter(hasName);
    return atTop.length > 0 ? atTop : folders.flatMap(datasetFilesBelow).filter(hasName);
  };
  const skill = own.find(name);
  const found = [
    ...places.project.map((folder) => named([folder])),
    info?.isDirectory ? datasetsInFolder(path, workingFolder) : [],
    named(places.skills),
    skill ? datasetsOf(skill.folder) : [],
    named([BUNDLED_DATASETS]),
  ].find((files) => files.length > 0);
  if (found) return found;
  if (info) throw new InputError(`The folder ${name} holds no dataset.`);
  if (/[\\/]/.test(name)) throw new InputError(`There is no dataset file ${name}.`);
  const all = [...places.project, ...places.skills, BUNDLED_DATASETS].flatMap(datasetFilesBelow);
  const known = [...new Set(all.map(stemOf))];
  const hint = `${didYouMean(name, known)} The datasets are: ${known.join(", ")}.`;
  throw new InputError(`There is no dataset "${name}".${hint}`);
}

/** A green run would otherwise seem to speak for these too. */
function noteOtherSuites({ workingFolder, listener }: Project, found: string[]): void {
  const running = new Set(found.map(realPathOrNothing));
  const others = suitesBelow(workingFolder).filter((file) => !running.has(realPathOrNothing(file)));
  for (const [tool, [first, ...rest]] of Map.groupBy(others, otherToolOf)) {
    const why = tool
      ? `agent does not run ${tool} suites`
      : `datasets are not looked for there. Use ${option("dataset")} or ${option("skillsDirs")}`;
    const more = rest.length > 0 ? ` and ${rest.length} more` : "";
    listener?.warn(`Seen and not run: ${displayPath(first!)}${more}, as ${why}.`);
  }
}

function findFiles(project: Project, wanted: WantedDatasets, own: SkillRegistry): string[] {
  const { workingFolder, skillsDirs } = project;
  const skills = wanted.skill?.length ? wanted.skill.flatMap((name) => own.find(name) ?? []) : undefined;
  const shared = new Set([workingFolder, ...skillsDirs].flatMap(evalsFoldersOfProject));
  const folders = new Set(skills?.map(({ folder }) => folder) ?? skillFolders(project, own));
  const places = {
    project: [...shared].filter((folder) => !isSkill(folder)),
    skills: [...folders].flatMap(evalsFoldersIn),
  };
  if (wanted.dataset) return wanted.dataset.flatMap((name) => filesNamed(name, project, places, own));
  const files = [
    ...[...places.project, ...places.skills].flatMap(datasetFilesBelow),
    ...[workingFolder, ...folders].flatMap(datasetsBeside),
  ];
  if (!skills && skillsDirs.length === 0) noteOtherSuites(project, files);
  if (files.length > 0) return files;
  const [skill] = skills ?? [];
  if (skill) {
    const folder = displayPath(join(skill.folder, "evals"));
    throw new InputError(`${skill.name} has no dataset. Put one in ${folder}.`);
  }
  if (wanted.since !== undefined || wanted.bundled === false || isProject(project)) {
    const [stray] = NEARBY_FOLDERS.flatMap((name) => datasetFilesIn(join(workingFolder, name)));
    // The GitHub Action matches this wording to let a project with no datasets pass.
    const lack = stray
      ? `${displayPath(stray)} is not where datasets are looked for.`
      : "This project has no datasets.";
    throw new InputError(
      `${lack} Put them in evals/ or tests/evals/, at the project's top or in a skill's folder, ` +
        `or name them with ${option("dataset")}. "agent skills draft NAME" writes one.`,
    );
  }
  project.listener?.remark("There is no project here, so the bundled datasets run.");
  return datasetFilesIn(BUNDLED_DATASETS);
}

/** A dataset's file, and the skills that it runs against. */
export type DatasetSource = { file: string; registry: SkillRegistry };

/** The datasets that were asked for, and the registry's names for the skills in `wanted`. */
export function findDatasets(
  project: Project,
  wanted: WantedDatasets,
): { sources: DatasetSource[]; skill?: string[] } {
  const { includeSkills = [] } = wanted;
  const own = ownSkills(project);
  const files = [...new Set(findFiles(project, wanted, own))];
  const isBundled = (file: string): boolean => isInside(BUNDLED_DATASETS, file);
  const ownFiles = files.filter((file) => !isBundled(file));
  const tested = ownFiles.length > 0 ? skillsUnderTest(project, includeSkills, ownFiles, own) : undefined;
  const bundled = files.some(isBundled) ? bundledSkills(project, includeSkills) : undefined;
  const registryOf = tested && skillsByDataset(tested, project.workingFolder);
  return {
    sources: files.map((file) => ({ file, registry: isBundled(file) ? bundled! : registryOf!(file) })),
    skill: wanted.skill?.map((name) => (tested?.find(name) ?? (bundled ?? tested ?? own).get(name)).name),
  };
}
