/** Finds the SKILL.md files below a set of folders. */
import { basename, dirname, resolve, sep } from "node:path";
import { messageOf } from "../support/errors.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { walk } from "../support/walk.ts";
import { findSkillEntry, readFolder, SKILL_FILE } from "./files.ts";
import type { LoadProblem, Skill, SkillRoot } from "./skill.ts";

export type SkillLocation = Pick<Skill, "file" | "source" | "archive">;

export interface Discovery {
  /** By root, then shallowest first, then by path: a sample inside a skill never shadows the real one. */
  found: SkillLocation[];
  /** Folders that could not be searched, and what was left out of an archive. */
  problems: LoadProblem[];
}

/** Called for each folder that is listed. */
type FolderListener = (path: string, entries: Deno.DirEntry[], isInSkill: boolean) => void;

/** Finds every SKILL.md below the roots, once per real path. It reads no file. */
export function discoverSkills(roots: SkillRoot[], onFolder?: FolderListener): Discovery {
  const seen = new Set<string>();
  const problems: LoadProblem[] = [];
  const found = roots.flatMap(({ path, source, archive }) => {
    const root = resolve(path);
    const realRoot = realPathOrNothing(root);
    if (realRoot === undefined) {
      if (source === "custom") {
        problems.push({ kind: "failed", file: root, reason: "The folder does not exist." });
      }
      return [];
    }
    if (archive && !seen.has(realRoot)) problems.push(...archive.problems);
    const place = archive && { archive: { folder: archive.folder, origin: archive.origin } };
    return searchRoot(root, realRoot, seen, problems, onFolder).map((file) => ({ file, source, ...place }));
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
  const foldersInSkills = new Set<string>();
  const deadLinks: string[] = [];

  /** Returns false if the path had been seen already. */
  function markSeen(realPath: string): boolean {
    if (seen.has(realPath)) return false;
    seen.add(realPath);
    return true;
  }

  /** Records the folder's skill, and returns the entries to search next. */
  function visit(path: string, realPath: string, name: string): Deno.DirEntry[] {
    if (!markSeen(realPath)) return [];
    const entries = readFolder(path, name);
    const skill = findSkillEntry(entries);
    // Paths are cut and joined by hand here, because node:path is slow enough to show in a large collection.
    let isInSkill = foldersInSkills.has(path.slice(0, path.lastIndexOf(sep)));
    // Within a skill, a file such as references/skill.md is a page about skills.
    if (skill && (skill.name === SKILL_FILE || !isInSkill)) {
      const file = (path.endsWith(sep) ? path : path + sep) + skill.name;
      const realFile = skill.isSymlink ? realPathOrNothing(file) ?? file : realPath + sep + skill.name;
      if (markSeen(realFile)) {
        skills.push({ file, depth: path.split(sep).length, order: path.replaceAll(sep, "\0") });
      }
      isInSkill = true;
    }
    if (isInSkill) foldersInSkills.add(path);
    onFolder?.(path, entries, isInSkill);
    return entries.filter((entry) => !entry.isFile && entry !== skill);
  }

  function onError(error: unknown, { fullPath: file }: { fullPath: string }): void {
    const reason = `The folder cannot be read: ${messageOf(error).split(": ")[0]}.`;
    problems.push({ kind: "failed", file, reason });
  }

  // Symlinks are followed last, so a skill that can be reached both ways is listed under its real path.
  const starts = [{ start: root, realStart: realRoot }];
  for (const { start, realStart } of starts) {
    const list = (path: string, name: string) => visit(path, realStart + path.slice(start.length), name);
    for (const { isSymlink, fullPath } of walk(start, { list, onError })) {
      if (!isSymlink) continue;
      const target = realPathOrNothing(fullPath);
      if (target === undefined) {
        if (dirname(fullPath) === root && !foldersInSkills.has(root)) deadLinks.push(fullPath);
      } else if (statOrNothing(target)?.isDirectory && !isInside(target, realRoot)) {
        // A link to a folder above the root is left alone: it is a loop, and could take in the whole disk.
        starts.push({ start: fullPath, realStart: target });
      }
    }
  }

  // A broken symlink is reported as a missing skill only in a folder that holds skills.
  if (basename(root) === "skills" || skills.some(({ file }) => dirname(dirname(file)) === root)) {
    for (const file of deadLinks) problems.push({ kind: "failed", file, reason: "The link leads nowhere." });
  }
  return skills.sort((a, b) => a.depth - b.depth || (a.order < b.order ? -1 : 1)).map(({ file }) => file);
}
