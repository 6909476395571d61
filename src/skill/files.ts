/** Lists the files of a skill, without junk and without links that lead out of it. */
import { basename, dirname, posix, resolve } from "node:path";
import { isInside, statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { walk } from "../support/walk.ts";
import type { Skill } from "./skill.ts";

export const SKILL_FILE = "SKILL.md";

export function isSkillFile(path: string): boolean {
  return /(^|[\\/])skill\.md$/i.test(path);
}

/** Version control, installed packages and caches: never a skill, nor part of one. */
const JUNK = new Set([
  ".git",
  "node_modules",
  ".venv",
  "site-packages",
  "__pycache__",
  "__MACOSX",
  ".DS_Store",
]);

/** A folder's entries without junk, in the same order on every platform. A Python virtual environment counts as empty. */
export function readFolder(path: string, name: string): Deno.DirEntry[] {
  const entries: Deno.DirEntry[] = [];
  let isEnvironment = name === "venv";
  for (const entry of Deno.readDirSync(path)) {
    isEnvironment ||= entry.name === "pyvenv.cfg" || entry.name === "conda-meta";
    if (!JUNK.has(entry.name)) entries.push(entry);
  }
  if (isEnvironment && !entries.some((entry) => entry.name === SKILL_FILE)) return [];
  return entries.sort((a, b) => a.name < b.name ? -1 : 1);
}

/** SKILL.md, or failing that the same name in another letter case. */
export function findSkillEntry(entries: Deno.DirEntry[]): Deno.DirEntry | undefined {
  return entries.find((entry) => entry.name === SKILL_FILE && !entry.isDirectory) ??
    entries.find((entry) => /^skill\.md$/i.test(entry.name) && !entry.isDirectory);
}

/** Every file below `folder` whose real path is inside it: relative, with forward slashes, sorted. */
export function filesBelow(folder: string): string[] {
  return walkFolder(folder).files.sort();
}

/** The links that `filesBelow` leaves out. No model is offered them, but a script can follow them. */
export function linksOut(folder: string): string[] {
  return walkFolder(folder).linksOut.sort();
}

function walkFolder(folder: string): { files: string[]; linksOut: string[] } {
  const files: string[] = [];
  const linksOut: string[] = [];
  const root = resolve(folder);
  const followed = new Set<string>();
  const list = (path: string, name: string): Deno.DirEntry[] => readFolder(path, path === root ? "" : name);
  // A folder that cannot be listed cannot be offered, so it is passed over.
  for (const entry of walk(root, { list, onError() {} })) {
    if (entry.isFile) files.push(entry.path);
    if (!entry.isSymlink) continue;
    const [realFolder, target] = [root, entry.fullPath].map(realPathOrNothing);
    if (!realFolder || !target || !isInside(realFolder, target)) linksOut.push(entry.path);
    else if (statOrNothing(target)?.isFile) files.push(entry.path);
    else if (!isInside(target, Deno.realPathSync(dirname(entry.fullPath))) && !followed.has(target)) {
      followed.add(target);
      entry.enter = true;
    }
  }
  return { files, linksOut };
}

/**
 * The files that a skill offers to a model, relative to the skill. `directory` narrows the list.
 * `evals/` is left out, because it holds the answers to the skill's tests.
 */
export function listSkillFiles(skill: Pick<Skill, "folder" | "file">, directory = "."): string[] {
  const wanted = posix.normalize(`${directory.replaceAll("\\", "/") || "."}/`).replace(/^\.?\//, "");
  const skillFile = basename(skill.file);
  return filesBelow(skill.folder)
    .filter((path) => path.startsWith(wanted) && path !== skillFile && !path.startsWith("evals/"));
}
