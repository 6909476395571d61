import { basename, dirname, join, resolve, sep } from "node:path";
import { datasetFilesBelow, evalsFolderOf, evalsFoldersIn } from "../project/dataset_files.ts";
import { folderOfArchive, isArchive, isZipName } from "../skill/archive.ts";
import { discoverSkills } from "../skill/discover.ts";
import { readDocument, textOf } from "../skill/document.ts";
import { findSkillEntry, readFolder, SKILL_FILE } from "../skill/folders.ts";
import { ownRoots } from "../skill/roots.ts";
import type { LoadProblem, SkillRoot } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";

/** What to check. Paths are absolute. */
export interface Scope {
  skillFiles: string[];
  /** Datasets that belong to no checked skill. */
  datasets: string[];
  /** The folders that were searched to the bottom. */
  searched: string[];
  /** Files that are not found as skills, though they were meant as such or are archives that were not opened. */
  strays: string[];
  /** The entries of the folders that the search listed, so that none is listed twice. */
  listings: Map<string, Deno.DirEntry[]>;
  problems: LoadProblem[];
}

function projectDatasets(folder: string): string[] {
  return evalsFoldersIn(folder).flatMap(datasetFilesBelow);
}

/** The SKILL.md in `folder` or nearest above it. The search ends at a repository's root. */
function enclosingSkill(folder: string): string | undefined {
  let misnamed: string | undefined;
  for (let current = folder;; current = dirname(current)) {
    const hasSkill = [SKILL_FILE, "skill.md", "Skill.md", "SKILL.MD"].some((name) =>
      statOrNothing(join(current, name))
    );
    const entry = hasSkill ? findSkillEntry(readFolder(current, basename(current))) : undefined;
    if (entry?.name === SKILL_FILE) return join(current, SKILL_FILE);
    if (entry) misnamed = join(current, entry.name);
    if (current === dirname(current) || statOrNothing(join(current, ".git"))) return misnamed;
  }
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

function search(roots: SkillRoot[]): Scope {
  const strays: string[] = [];
  const listings: Scope["listings"] = new Map();
  const { found, problems } = discoverSkills(roots, (folder, entries, isInSkill) => {
    listings.set(folder, entries);
    if (!isInSkill) strays.push(...straysIn(folder, entries));
  });
  const searched = roots.map(({ path }) => path);
  return { skillFiles: found.map(({ file }) => file), datasets: [], searched, strays, listings, problems };
}

/** The project's skills and datasets or, where it has no skills folder, the skill that the user stands in. */
export function projectScope(
  workingFolder: string,
  roots: SkillRoot[] = ownRoots(workingFolder),
): Scope {
  const scope = { ...search(roots), datasets: projectDatasets(workingFolder) };
  const mayStandInSkill = scope.skillFiles.length === 0 &&
    roots.every(({ source }) => source === "project");
  const around = mayStandInSkill && enclosingSkill(workingFolder);
  return around ? { ...scope, skillFiles: [around] } : scope;
}

/** The folder of an archive of skills. Nothing for one that is only an asset, in a subfolder of a skill. */
function archiveFolder(path: string, written: string): string | undefined {
  try {
    const folder = folderOfArchive(path);
    if (discoverSkills([{ path: folder, source: "custom" }]).found.length > 0) return folder;
    throw new InputError(
      `No skills found in ${written}. A skill is a folder with a ${SKILL_FILE}; an archive within an ` +
        "archive is not opened.",
    );
  } catch (error) {
    const around = /\.skill$/i.test(path) ? undefined : enclosingSkill(dirname(path));
    if (error instanceof InputError && around && dirname(around) !== dirname(path)) return undefined;
    throw error;
  }
}

/**
 * Each path is a folder to search, a dataset, anything within a skill, or an archive that `unpackArchives` has
 * seen. Other files are passed over.
 */
export function pathScope(paths: string[], workingFolder: string): Scope {
  const given = paths.map((written) => {
    const path = resolve(workingFolder, written);
    const info = statOrNothing(path);
    if (!info) {
      throw new InputError(`${written} does not exist. Give a skill, a folder of skills or a file in one.`);
    }
    const unpacked = isArchive(path) && archiveFolder(path, written);
    return { named: path, path: unpacked || path, isFolder: Boolean(unpacked) || info.isDirectory };
  });
  const scope = search(
    given.filter(({ isFolder }) => isFolder).map(({ path }) => ({ path, source: "custom" })),
  );
  const { skillFiles, datasets } = scope;
  scope.strays = scope.strays.filter((stray) => !given.some(({ named }) => named === stray));
  const extra = new Map<string, string>();
  for (const { path, isFolder } of given) {
    const folder = isFolder ? path : dirname(path);
    const holdsSkills = isFolder && skillFiles.some((file) => file.startsWith(join(path, sep)));
    const around = holdsSkills ? undefined : enclosingSkill(folder);
    if (!isFolder && isArchive(path)) scope.strays.push(path);
    if (around) extra.set(realPathOrNothing(around) ?? around, around);
    if (evalsFolderOf(folder)) {
      datasets.push(...datasetFilesBelow(folder).filter((file) => isInside(path, file)));
    } else if (isFolder) datasets.push(...projectDatasets(folder));
  }
  if (extra.size > 0) { for (const file of skillFiles) extra.delete(realPathOrNothing(file) ?? file); }
  return { ...scope, skillFiles: [...skillFiles, ...extra.values()] };
}
