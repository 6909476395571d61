import { basename, dirname, join, resolve } from "node:path";
import {
  dataFilesIn,
  datasetFilesBelow,
  datasetFilesIn,
  evalsFolderOf,
  stemOf,
} from "../../eval/dataset/find.ts";
import { lookupKey } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, isInside, statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/nearest.ts";
import { BUNDLED_DATASETS } from "../bundled.ts";
import { warn } from "../output.ts";
import type { Settings } from "../settings.ts";
import { bundledSkills, ownSkills, projectSkills } from "./catalogues.ts";
import type { EvalFlags } from "./flags.ts";

type Wanted = Pick<
  EvalFlags,
  "dataset" | "skill" | "includeSkills" | "since" | "bundled" | "record" | "replay" | "minPassRate"
>;

/** The folders that hold datasets, in the order of look-up. */
interface Places {
  project: string[];
  skills: string[];
}

function placesOf({ workingFolder }: Settings, own: SkillRegistry, names?: string[]): Places {
  const broken = own.problems.filter(({ kind }) => kind === "failed").map(({ file }) => dirname(file));
  const skills = names?.flatMap((name) => own.find(name) ?? []) ?? own.skills;
  const folders = [...skills.map(({ folder }) => folder), ...names ? [] : broken];
  return {
    project: [join(workingFolder, "evals"), join(workingFolder, "tests", "evals")],
    skills: folders.map((folder) => join(folder, "evals")),
  };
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
  // Only the subfolders of `evals` are searched: "." may be a whole project.
  const inFolder = (folder: string): string[] => [
    ...(evalsFolderOf(folder) ? datasetFilesBelow : datasetFilesIn)(folder),
    ...datasetFilesBelow(join(folder, "evals")),
  ];
  const skill = own.find(name);
  const found = [
    ...places.project.map((folder) => named([folder])),
    info?.isDirectory ? inFolder(resolve(name)) : [],
    named(places.skills),
    skill ? datasetFilesBelow(join(skill.folder, "evals")) : [],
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

function findFiles(settings: Settings, wanted: Wanted, own: SkillRegistry): string[] {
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
  const lack = "This project has no datasets in evals/ or in its skills";
  if (wanted.since === undefined && wanted.bundled !== false) {
    warn(`${lack}, so the bundled ones run.`);
    return datasetFilesIn(BUNDLED_DATASETS);
  }
  // Whoever names a recording or a pass rate expects cases, and must not get a pass for a wrong folder.
  if ((wanted.record ?? wanted.replay ?? wanted.minPassRate) !== undefined) {
    throw new InputError(`${lack}. Name them with --dataset, or their skills with --skills-dir.`);
  }
  warn(`${lack}, so nothing runs.`);
  return [];
}

/** The dataset files that were asked for, each with its skills, and the registry's names for `--skill`. */
export async function findDatasets(
  settings: Settings,
  wanted: Wanted,
): Promise<{ sources: { file: string; registry: SkillRegistry }[]; skill?: string[] }> {
  const { includeSkills = [] } = wanted;
  const own = await ownSkills(settings);
  const files = [...new Set(findFiles(settings, wanted, own))];
  const projectFiles = files.filter((file) => !isInside(BUNDLED_DATASETS, file));
  const project = projectFiles.length > 0
    ? await projectSkills(own, projectFiles, settings, includeSkills)
    : undefined;
  const bundled = projectFiles.length < files.length
    ? await bundledSkills(settings, includeSkills)
    : undefined;
  return {
    sources: files.map((file) => ({ file, registry: projectFiles.includes(file) ? project! : bundled! })),
    skill: wanted.skill?.map((name) => (project?.find(name) ?? (bundled ?? project ?? own).get(name)).name),
  };
}
