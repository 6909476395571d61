import { dirname, resolve } from "node:path";
import { upwardsFrom } from "../units.ts";

/** As many as Linux follows. */
const MOST_LINKS = 40;

function targetOf(path: string): string | undefined {
  try {
    return Deno.lstatSync(path).isSymlink ? resolve(dirname(path), Deno.readLinkSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

/** A path, and what it becomes as each symlink on its way is followed. */
function* spellingsOf(path: string): Generator<string> {
  for (let followed = 0; followed <= MOST_LINKS; followed++) {
    yield path;
    const link = upwardsFrom(path).findLast(targetOf);
    if (link === undefined) return;
    path = targetOf(link) + path.slice(link.length);
  }
}

/** Tells whether a file or folder is among the changed ones, holds one, or is reached through one. */
export function touchedBy(changed: string[]): (path: string) => boolean {
  const [files, holders] = [new Set(changed), new Set(changed.flatMap(upwardsFrom))];
  return (path) =>
    spellingsOf(path).some((spelling) =>
      holders.has(spelling) || upwardsFrom(spelling).some((above) => files.has(above))
    );
}
