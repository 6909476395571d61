import { basename, resolve, sep } from "node:path";
import { messageOf } from "../support/errors.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { unpackedAround } from "./archive.ts";
import { findSkillEntry, readFolder, SKILL_FILE } from "./folders.ts";
import type { LoadProblem, SkillRoot, SkillSource } from "./skill.ts";

export interface SkillLocation {
  /** Absolute path of a SKILL.md. */
  file: string;
  source: SkillSource;
}

export interface Discovery {
  /** By root, then shallowest first, then by path: a sample inside a skill never shadows the real one. */
  found: SkillLocation[];
  /** Folders that could not be searched, and what was left out of an archive. */
  problems: LoadProblem[];
}

interface Folder {
  path: string;
  realPath: string;
  name: string;
  depth: number;
  insideSkill: boolean;
}

/** Hears of each folder that is listed. */
type FolderListener = (path: string, entries: Deno.DirEntry[], isInSkill: boolean) => void;

/** Finds every SKILL.md below the roots, once per real path. It reads no file. */
export function discoverSkills(roots: SkillRoot[], onFolder?: FolderListener): Discovery {
  const seen = new Set<string>();
  const problems: LoadProblem[] = [];
  const found = roots.flatMap(({ path, source }) => {
    const root = resolve(path);
    const realPath = realPathOrNothing(root);
    if (realPath !== undefined) {
      const archive = seen.has(realPath) ? undefined : unpackedAround(root);
      if (archive?.folder === root) problems.push(...archive.problems);
      return searchRoot(root, realPath, seen, problems, onFolder).map((file) => ({ file, source }));
    }
    if (source === "custom") {
      problems.push({ kind: "failed", file: root, reason: "The folder does not exist." });
    }
    return [];
  });
  return { found, problems };
}

function searchRoot(
  root: string,
  realRoot: string,
  seen: Set<string>,
  problems: LoadProblem[],
  onFolder?: FolderListener,
): string[] {
  const skills: { file: string; depth: number; order: string }[] = [];
  // Links wait their turn, so a skill that can be reached both ways goes by its own path.
  const queue: Folder[] = [{
    path: root,
    realPath: realRoot,
    name: basename(root),
    depth: 0,
    insideSkill: false,
  }];
  const deadLinks: string[] = [];
  const isNew = (realPath: string): boolean => seen.size < seen.add(realPath).size;

  function search({ path, realPath, name, depth, insideSkill }: Folder): void {
    if (!isNew(realPath)) return;
    let entries: Deno.DirEntry[];
    try {
      entries = readFolder(path, name);
    } catch (error) {
      const reason = `The folder cannot be read: ${messageOf(error).split(": ")[0]}.`;
      return void problems.push({ kind: "failed", file: path, reason });
    }
    const skill = findSkillEntry(entries);
    // Within a skill, a file such as references/skill.md is a page about skills.
    if (skill && (skill.name === SKILL_FILE || !insideSkill)) {
      const file = below(path, skill.name);
      const realFile = skill.isSymlink ? realPathOrNothing(file) ?? file : below(realPath, skill.name);
      if (isNew(realFile)) skills.push({ file, depth, order: path.replaceAll(sep, "\0") });
      insideSkill = true;
    }
    onFolder?.(path, entries, insideSkill);
    for (const entry of entries) {
      if (entry.isFile || entry === skill) continue;
      const { name } = entry;
      const child = {
        path: below(path, name),
        realPath: below(realPath, name),
        name,
        depth: depth + 1,
        insideSkill,
      };
      if (entry.isDirectory) search(child);
      else if (entry.isSymlink) follow(child);
    }
  }

  function follow(link: Folder): void {
    const realPath = realPathOrNothing(link.path);
    if (realPath === undefined) {
      if (link.depth === 1 && !link.insideSkill) deadLinks.push(link.path);
    } else if (statOrNothing(realPath)?.isDirectory && !isInside(realPath, realRoot)) {
      // A link to a folder above the root is a loop too, and could take in the whole disk.
      queue.push({ ...link, realPath });
    }
  }

  for (const folder of queue) search(folder);
  // Only among skills does a dead link stand for one.
  if (basename(root) === "skills" || skills.some(({ depth }) => depth === 1)) {
    for (const file of deadLinks) problems.push({ kind: "failed", file, reason: "The link leads nowhere." });
  }
  return skills.sort((a, b) => a.depth - b.depth || (a.order < b.order ? -1 : 1)).map(({ file }) => file);
}

/** `join` would normalise the whole path again for every entry. */
function below(folder: string, name: string): string {
  return folder.endsWith(sep) ? folder + name : folder + sep + name;
}
