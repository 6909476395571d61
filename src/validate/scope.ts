/** Works out which skills and datasets a run checks, from its paths or from the project. */
import { basename, dirname, join, resolve, sep } from "node:path";
import { BUNDLED_SKILLS } from "../project/bundled.ts";
import {
  datasetFilesBelow,
  datasetsOf,
  evalsFolderOf,
  evalsFoldersOfProject,
} from "../project/dataset_files.ts";
import { type Project, skillRoots } from "../project/settings.ts";
import { RUNTIMES, type TargetName } from "../runtimes/table.ts";
import { Archives, isArchive, isZipName } from "../skill/archive.ts";
import { discoverSkills } from "../skill/discover.ts";
import { readDocument, textOf } from "../skill/document.ts";
import { findSkillEntry, readFolder, SKILL_FILE } from "../skill/files.ts";
import { loadRegistry, readSkill } from "../skill/load.ts";
import { withRequired } from "../skill/registry.ts";
import { inheritedRoots, ownRoots } from "../skill/roots.ts";
import type { LoadProblem, Skill, SkillRoot } from "../skill/skill.ts";
import { InputError, orNothing } from "../support/errors.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { realPathOrNothing, upwardsFrom } from "../support/paths.ts";
import { collectionOf, relativePosixPath } from "./paths.ts";

/** Every path is absolute, except those in `paths`. */
export interface Scope {
  project: Project;
  archives: Archives;
  /** The paths as the user wrote them. */
  paths: string[];
  /** The files and folders that the run was asked to check, even if they are now empty. */
  asked: string[];
  /** Where else a required skill may be, in place of the usual folders. */
  surroundings?: SkillRoot[];
  skillFiles: string[];
  /** Datasets that belong to no checked skill. */
  datasets: string[];
  /** The folders that were searched at every depth. */
  searched: string[];
  /** Files that look like skills but are not loaded as such, and archives that were not opened. */
  strays: string[];
  problems: LoadProblem[];
}

const SPELLINGS = [SKILL_FILE, "skill.md", "Skill.md", "SKILL.MD"];

/** The SKILL.md in `folder` or nearest above it. The search ends at a repository's root. */
function enclosingSkill(folder: string): string | undefined {
  let misnamed: string | undefined;
  for (const current of upwardsFrom(folder)) {
    const hasSkill = SPELLINGS.some((name) => statOrNothing(join(current, name)));
    const entry = hasSkill ? findSkillEntry(readFolder(current, basename(current))) : undefined;
    if (entry?.name === SKILL_FILE) return join(current, SKILL_FILE);
    if (entry) misnamed = join(current, entry.name);
    if (statOrNothing(join(current, ".git"))) break;
  }
  return misnamed;
}

/** Windows editors add `.txt` and hide it. */
const NEARLY_SKILL_FILE = /^skills?(\.(md|mdx|markdown|txt))*$/i;

/** The files in a folder with no SKILL.md that were meant to be a skill, going by their name and any front matter. */
function straysIn(folder: string, entries: Deno.DirEntry[]): string[] {
  const holdsSkills = basename(folder) === "skills";
  return entries.filter(({ name, isFile }) => {
    if (!isFile) return false;
    if (isZipName(name)) return holdsSkills || /\.skill$/i.test(name);
    if (!NEARLY_SKILL_FILE.test(name) && !(holdsSkills && name.endsWith(".md"))) return false;
    const document = readDocument(join(folder, name));
    return textOf(document, "name") !== "" && textOf(document, "description") !== "";
  }).map(({ name }) => join(folder, name));
}

function search(roots: SkillRoot[]) {
  const strays: string[] = [];
  const { found, problems } = discoverSkills(roots, (folder, entries, isInSkill) => {
    if (!isInSkill) strays.push(...straysIn(folder, entries));
  });
  const searched = roots.map(({ path }) => path);
  return { skillFiles: found.map(({ file }) => file), searched, strays, problems };
}

/** The project's skills and datasets or, where it has no skills folder, the skill that holds the working folder. */
function searchProject(workingFolder: string, roots: SkillRoot[]) {
  const found = search(roots);
  const mayBeInSkill = found.skillFiles.length === 0 && roots.every(({ source }) => source === "project");
  const around = mayBeInSkill ? enclosingSkill(workingFolder) : undefined;
  if (around) found.skillFiles.push(around);
  const asked = [...found.searched, ...evalsFoldersOfProject(workingFolder)];
  return { ...found, datasets: datasetsOf(workingFolder), asked };
}

/** The folder where an archive of skills was unpacked. Returns undefined for one that is only an asset in a skill's subfolder. */
function archiveRoot(path: string, written: string, archives: Archives): SkillRoot | undefined {
  try {
    const root = archives.rootOf(path);
    if (discoverSkills([root]).found.length > 0) return root;
    const advice = `A skill is a folder with a ${SKILL_FILE}; an archive within an archive is not opened.`;
    throw new InputError(`No skills found in ${written}. ${advice}`);
  } catch (error) {
    const around = /\.skill$/i.test(path) ? undefined : enclosingSkill(dirname(path));
    if (error instanceof InputError && around && dirname(around) !== dirname(path)) return undefined;
    throw error;
  }
}

/** Each path is a folder to search, a dataset, an archive, or anything within a skill. Other files are passed over. */
function searchPaths(paths: string[], workingFolder: string, archives: Archives) {
  const given = paths.map((written) => {
    const path = resolve(workingFolder, written);
    const info = statOrNothing(path);
    if (!info) {
      throw new InputError(`${written} does not exist. Give a skill, a folder of skills or a file in one.`);
    }
    const unpacked = isArchive(path) ? archiveRoot(path, written, archives) : undefined;
    const root: SkillRoot = unpacked ?? { path, source: "custom" };
    return { ...root, named: path, isFolder: unpacked !== undefined || info.isDirectory };
  });
  const found = search(given.filter(({ isFolder }) => isFolder));
  const { skillFiles } = found;
  const datasets: string[] = [];
  const asked = given.map(({ named }) => named);
  const strays = found.strays.filter((stray) => !asked.includes(stray));
  /** The skills that hold one of the paths, by their real path. */
  const holders = new Map<string, string>();
  for (const { path, isFolder } of given) {
    const folder = isFolder ? path : dirname(path);
    const holdsSkills = isFolder && skillFiles.some((file) => file.startsWith(join(path, sep)));
    const around = holdsSkills ? undefined : enclosingSkill(folder);
    if (!isFolder && isArchive(path)) strays.push(path);
    if (around) holders.set(realPathOrNothing(around) ?? around, around);
    if (evalsFolderOf(folder, workingFolder)) {
      datasets.push(...datasetFilesBelow(folder).filter((file) => isInside(path, file)));
    } else if (isFolder) datasets.push(...datasetsOf(folder));
  }
  for (const file of holders.size > 0 ? skillFiles : []) holders.delete(realPathOrNothing(file) ?? file);
  return { ...found, asked, datasets, strays, skillFiles: [...skillFiles, ...holders.values()] };
}

/** With no paths, the scope is the project's folders of skills, and those that the `targets` read. */
export function findScope(paths: string[], project: Project, targets: TargetName[] = []): Scope {
  const { workingFolder, skillsDirs, archives = new Archives() } = project;
  const surroundings = skillsDirs.length > 0 ? skillRoots(project) : undefined;
  const ofTargets = targets.flatMap((name) => name === "claude-api" ? [] : RUNTIMES[name].folders);
  const found = paths.length > 0
    ? searchPaths(paths, workingFolder, archives)
    : searchProject(workingFolder, surroundings ?? ownRoots(workingFolder, ofTargets));
  return { ...found, project, archives, paths, surroundings };
}

/** A run that checks nothing must not pass. Datasets alone are enough only if the user named them. */
export function refuseEmpty(scope: Scope): void {
  const { project: { workingFolder, skillsDirs }, paths, strays: [stray] } = scope;
  if (scope.skillFiles.length + scope.problems.length > 0) return;
  if (paths.length > 0 && scope.datasets.length > 0) return;
  const usual = scope.searched.map((path) => `${relativePosixPath(workingFolder, path)}/`);
  const where = paths.join(", ") || skillsDirs.join(", ") ||
    `${usual.slice(0, -1).join(", ")} or ${usual.at(-1)}`;
  const strayRoute = stray && relativePosixPath(workingFolder, scope.archives.asArchived(stray));
  const remedy = stray
    ? `${isZipName(stray) ? "give the path" : "rename or move"} ${strayRoute}`
    : `give a path to one${paths.length === 0 ? ', or create one with "agent skills new NAME"' : ""}`;
  throw new InputError(`No skills found in ${where}. A skill is a folder with a SKILL.md; ${remedy}.`);
}

/** Only direct children count, since the folder above a lone skill may be a whole home folder. */
export function skillsDirectlyIn(folder: string): string[] {
  const entries = orNothing(() => readFolder(folder, "")) ?? [];
  return entries.map(({ name }) => join(folder, name)).filter((path) =>
    statOrNothing(join(path, SKILL_FILE))
  );
}

/** The project's skills and the bundled ones. As in `eval`, an inherited skill counts only if it is required. */
function usualSurroundings({ workingFolder, homeFolder }: Project, checked: readonly Skill[]): SkillRoot[] {
  const inherited = loadRegistry(inheritedRoots(workingFolder, homeFolder));
  const required = [...withRequired(checked, inherited.find)].slice(checked.length);
  const ofRequired = required.map(({ folder, source }) => ({ path: folder, source }));
  return [...ownRoots(workingFolder), ...ofRequired, { path: BUNDLED_SKILLS, source: "bundled" }];
}

/** Adds the skills that are not being checked, but that the checked skills and datasets may name. */
export function withNeighbours(checked: readonly Skill[], scope: Scope): Skill[] {
  const { skillFiles, searched, surroundings = usualSurroundings(scope.project, checked) } = scope;
  const isUnsearched = (path: string): boolean => !searched.some((folder) => isInside(folder, path));
  const parents = [...new Set(skillFiles.map((file) => dirname(dirname(file))))].filter(isUnsearched);
  const siblings = parents.flatMap((parent) => collectionOf(join(parent, "any")) || skillsDirectlyIn(parent));
  const roots = [...siblings.map((path): SkillRoot => ({ path, source: "project" })), ...surroundings];
  const own = new Set(skillFiles);
  const { found } = discoverSkills(roots.filter(({ path }) => isUnsearched(path)));
  return [...checked, ...found.flatMap((place) => own.has(place.file) ? [] : readSkill(place).skill ?? [])];
}
