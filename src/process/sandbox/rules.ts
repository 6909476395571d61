import { join } from "node:path";
import { isInside, statOrNothing } from "../../support/files.ts";
import { holdsHooks, holdsSecrets, JUNK_FOLDERS, realPathOrNothing } from "../../support/paths.ts";
import { sortedEntries } from "../../support/walk.ts";

/** What a confined program may do with a real path and all below it. The deepest rule wins; with none, nothing. */
export interface Rule {
  path: string;
  /** A `blank` file reads as empty, for a program that would not start without it. */
  access: "write" | "read" | "blank" | "none";
}

export function rulesFor(access: Rule["access"], paths: string[]): Rule[] {
  return paths.map((path) => ({ path, access }));
}

/** In the order in which they apply. A rule that changes nothing is left out. */
export function ordered(rules: Rule[]): Rule[] {
  const kept: Rule[] = [];
  // The later of two rules for one path wins.
  const distinct = [...new Map(rules.map((rule) => [rule.path, rule])).values()];
  for (const rule of distinct.toSorted((a, b) => a.path.length - b.path.length)) {
    if (rule.access === "write" || accessTo(rule.path, kept) !== rule.access) kept.push(rule);
  }
  return kept;
}

/** `rules` must be `ordered`. */
export function accessTo(path: string, rules: Rule[]): Rule["access"] {
  return rules.findLast((rule) => path.startsWith(rule.path) && isInside(rule.path, path))?.access ?? "none";
}

export interface Survey {
  /** Key files, folders that cannot be searched for them, and sockets and pipes, which lead to a program outside. */
  closed: string[];
  /** `.git`, and the like from which version control runs programs. */
  hooks: string[];
}

/** What needs a rule of its own in a folder that is opened. */
export function survey(folder: string): Survey {
  const found: Survey = { closed: [], hooks: [] };
  const visit = (prefix: string): void => {
    let entries: Deno.DirEntry[] = [];
    try {
      entries = sortedEntries(join(folder, prefix));
    } catch {
      if (statOrNothing(join(folder, prefix))?.isDirectory) found.closed.push(join(folder, prefix));
    }
    for (const { name, isDirectory, isFile, isSymlink } of entries) {
      const path = `${prefix}/${name}`;
      if (holdsHooks(`/${name}`) && !isSymlink) found.hooks.push(join(folder, path));
      else if (isDirectory) {
        if (!JUNK_FOLDERS.has(name) && name !== "site-packages") visit(path);
      } else if (!(isFile || isSymlink) || holdsSecrets(path)) {
        const real = realPathOrNothing(join(folder, path));
        if (real && !statOrNothing(real)?.isDirectory) found.closed.push(real);
      }
    }
  };
  visit("");
  return found;
}

/** Opens a folder for reading, but not its key files or its history. */
export function readable(folder: string): Rule[] {
  const { closed, hooks } = survey(folder);
  return [...rulesFor("read", [folder]), ...rulesFor("none", [...closed, ...hooks])];
}
