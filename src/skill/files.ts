import { basename, dirname, posix, resolve, sep } from "node:path";
import { isInside, statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { readFolder } from "./folders.ts";
import type { Skill } from "./skill.ts";

/** Every file below `folder` whose real path is inside it: relative, with forward slashes, sorted. */
export function filesBelow(folder: string, listed?: Map<string, Deno.DirEntry[]>): string[] {
  return walkFolder(folder, listed).files.sort();
}

/** The links that `filesBelow` leaves out. No model is offered them, but a script can follow them. */
export function linksOut(folder: string): string[] {
  return walkFolder(folder).linksOut.sort();
}

function walkFolder(
  folder: string,
  listed?: Map<string, Deno.DirEntry[]>,
): { files: string[]; linksOut: string[] } {
  const [files, linksOut]: [string[], string[]] = [[], []];
  const followed = new Set<string>();

  function walk(path: string, name: string, prefix: string): void {
    let entries: Deno.DirEntry[];
    try {
      entries = listed?.get(path) ?? readFolder(path, name);
    } catch {
      return; // What cannot be listed cannot be offered.
    }
    for (const entry of entries) {
      const child = path + sep + entry.name;
      if (entry.isFile) files.push(prefix + entry.name);
      else if (entry.isDirectory) walk(child, entry.name, `${prefix}${entry.name}/`);
      else if (entry.isSymlink) follow(child, entry.name, prefix);
    }
  }

  function follow(link: string, name: string, prefix: string): void {
    const [realFolder, target] = [folder, link].map(realPathOrNothing);
    if (!realFolder || !target || !isInside(realFolder, target)) linksOut.push(prefix + name);
    else if (statOrNothing(target)?.isFile) files.push(prefix + name);
    else if (!isInside(target, Deno.realPathSync(dirname(link))) && !followed.has(target)) {
      followed.add(target);
      walk(target, name, `${prefix}${name}/`);
    }
  }

  walk(resolve(folder), "", "");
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
