import { basename, join } from "node:path";
import { discoverSkills, type Discovery } from "../skill/discover.ts";
import { findSkillEntry, type FolderReader, readFolder } from "../skill/folders.ts";
import type { SkillRoot } from "../skill/skill.ts";
import { stampOf } from "./stamps.ts";

/** A discovery, and the stamp of everything that it rests on. */
export interface WatchedDiscovery extends Discovery {
  /** Skills' folders and links, by their times: reading those is much cheaper than listing a folder. */
  timed: [path: string, stamp: string][];
  /** Other folders, by their entries. Some file systems keep no times for folders, and skills arrive here. */
  listed: [path: string, stamp: string][];
}

export function discoverAndWatch(roots: SkillRoot[]): WatchedDiscovery {
  const timed: WatchedDiscovery["timed"] = [];
  const listed: WatchedDiscovery["listed"] = [];
  const read: FolderReader = (path, name) => {
    // Before the listing, so that a change in between is noticed next time.
    const stamp = stampOf(path);
    const entries = readFolder(path, name);
    if (findSkillEntry(entries)) timed.push([path, stamp]);
    else listed.push([path, namesIn(entries)]);
    const links = entries.filter(({ isSymlink }) => isSymlink).map((link) => join(path, link.name));
    for (const link of links) timed.push([link, stampOf(link)]);
    return entries;
  };
  return { ...discoverSkills(roots, { read }), timed, listed };
}

/** Whether a new discovery would find the same. One that met a problem is always made again. */
export function stillHolds({ timed, listed, problems }: WatchedDiscovery): boolean {
  try {
    return problems.length === 0 &&
      listed.every(([path, stamp]) => stamp === namesIn(readFolder(path, basename(path)))) &&
      timed.every(([path, stamp]) => stamp === stampOf(path));
  } catch {
    return false;
  }
}

function namesIn(entries: Deno.DirEntry[]): string {
  return entries.map(({ name, isDirectory }) => isDirectory ? `${name}/` : name).join("\0");
}
