/** All that a skill's folder holds. Other walks pass over caches, packages and links, where things would hide. */
import { dirname, isAbsolute, resolve, sep } from "node:path";
import { SKILL_FILE } from "../../skill/folders.ts";
import { isInside } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { cannotBeRead } from "../text_files.ts";
import type { Abilities } from "./abilities.ts";

export const MOST_ENTRIES = 50_000;

export interface Inventory extends Pick<Abilities, "links" | "unread"> {
  /** Regular files, relative to the skill, with forward slashes. */
  files: string[];
}

function linkAt(link: string, realFolder: string): { target: string; leadsOut: boolean } {
  const target = Deno.readLinkSync(link);
  // A link that leads nowhere here may lead somewhere once it is installed.
  const end = realPathOrNothing(link) ?? resolve(Deno.realPathSync(dirname(link)), target);
  return { target, leadsOut: isAbsolute(target) || !isInside(realFolder, end) };
}

/** Follows no link. A nested skill is left out only if it is among `audited`. */
export function takeInventory(folder: string, audited: string[]): Inventory {
  const inventory: Inventory = { files: [], links: [], unread: [] };
  const queue = [{ place: folder, prefix: "" }];
  let count = 0;

  function list(place: string, prefix: string): void {
    const entries = [...Deno.readDirSync(place)].sort((a, b) => a.name < b.name ? -1 : 1);
    const isNested = prefix !== "" && entries.some(({ name }) => name === SKILL_FILE);
    if (isNested && audited.includes(place + sep + SKILL_FILE)) return;
    for (const { name, isFile, isDirectory, isSymlink } of entries) {
      if (++count > MOST_ENTRIES) return;
      const [child, path] = [place + sep + name, prefix + name];
      if (isFile) inventory.files.push(path);
      else if (isDirectory) queue.push({ place: child, prefix: `${path}/` });
      else if (isSymlink) inventory.links.push({ path, ...linkAt(child, Deno.realPathSync(folder)) });
      else inventory.unread.push({ path, reason: "is a pipe, a socket or a device" });
    }
  }

  for (const { place, prefix } of queue) {
    try {
      list(place, prefix);
    } catch (error) {
      inventory.unread.push({ path: prefix || "./", reason: cannotBeRead(error) });
    }
    if (count > MOST_ENTRIES) {
      inventory.unread.push({ path: "./", reason: `holds over ${MOST_ENTRIES} files and folders` });
      break;
    }
  }
  return inventory;
}
