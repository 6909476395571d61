/** The rules that say which paths a confined program may read and write. */
import { isInside, statOrNothing } from "../../support/files.ts";
import { holdsHooks, holdsSecrets, JUNK_FOLDERS, realPathOrNothing } from "../../support/paths.ts";
import { walk } from "../../support/walk.ts";

/** What a confined program may do with a real path and all below it. The deepest rule wins, and a path with no rule is closed. */
export interface Rule {
  path: string;
  /** A `blank` file reads as empty, for a program that would not start without it. */
  access: "write" | "read" | "blank" | "none";
}

export function rulesFor(access: Rule["access"], paths: string[]): Rule[] {
  return paths.map((path) => ({ path, access }));
}

/** Sorts rules from the outermost path inwards, and leaves out those that change nothing. */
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

interface GuardedPaths {
  /** Key files, folders that cannot be searched for them, and sockets and pipes, which lead to a program outside. */
  closed: string[];
  /** Folders such as `.git`, from which version control runs programs. */
  hooks: string[];
}

/** Finds what needs a rule of its own in a folder that is opened. */
export function guardedPathsIn(folder: string): GuardedPaths {
  const found: GuardedPaths = { closed: [], hooks: [] };
  const onError = (_: unknown, { fullPath }: { fullPath: string }): void => {
    if (statOrNothing(fullPath)?.isDirectory) found.closed.push(fullPath);
  };
  for (const entry of walk(folder, { onError })) {
    const { name, path, fullPath, isDirectory, isFile, isSymlink } = entry;
    if (holdsHooks(`/${name}`) && !isSymlink) {
      found.hooks.push(fullPath);
      entry.enter = false;
    } else if (isDirectory) entry.enter = !JUNK_FOLDERS.has(name) && name !== "site-packages";
    else if (!(isFile || isSymlink) || holdsSecrets(`/${path}`)) {
      const real = realPathOrNothing(fullPath);
      if (real && !statOrNothing(real)?.isDirectory) found.closed.push(real);
    }
  }
  return found;
}

/** Opens a folder for reading, but not its key files or its history. */
export function readable(folder: string): Rule[] {
  const { closed, hooks } = guardedPathsIn(folder);
  return [...rulesFor("read", [folder]), ...rulesFor("none", [...closed, ...hooks])];
}
