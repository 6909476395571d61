import { join } from "node:path";
import { realPathOrNothing } from "../../skill/folders.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { JUNK_FOLDERS, sortedEntries } from "../file_access.ts";
import { holdsHooks, holdsSecrets } from "../policy/paths.ts";

/** What a confined program may do with a real path and all below it. The deepest rule wins; with none, nothing. */
export interface Rule {
  path: string;
  /** A `blank` file reads as empty, for a program that would not start without it. */
  access: "write" | "read" | "blank" | "none";
}

const CREDENTIAL = /:\/\/[^/\s]*:[^/\s]*@|https?:\/\/[^/\s]*@|extraheader/i;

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
  return rules.findLast((rule) => isInside(rule.path, path))?.access ?? "none";
}

/** Opens a folder, but not its key files, nor what version control would run later, outside the sandbox. */
export function folderRules(folder: string, access: "write" | "read"): Rule[] {
  const rules: Rule[] = [{ path: folder, access }];
  const visit = (parent: string): void => {
    for (const { name, isDirectory, isFile, isSymlink } of entriesOf(parent, rules)) {
      const path = join(parent, name);
      if (isDirectory && holdsSecrets(`${path}/`)) rules.push({ path, access: "none" });
      else if (name === ".git" && !isSymlink) {
        rules.push(...access === "read" ? [{ path, access: "none" } as const] : gitRules(path));
      } else if (isDirectory && holdsHooks(path)) rules.push({ path, access: "read" });
      else if (isDirectory) {
        if (!JUNK_FOLDERS.has(name) && name !== "site-packages") visit(path);
      } // What is neither a file nor a link is a socket or a pipe, which leads to a program outside.
      else if (!(isFile || isSymlink) || holdsSecrets(name)) {
        const real = realPathOrNothing(path);
        if (real && !statOrNothing(real)?.isDirectory) rules.push({ path: real, access: "none" });
      }
    }
  };
  visit(folder);
  return rules;
}

/** A folder that cannot be searched for key files is closed. */
function entriesOf(folder: string, rules: Rule[]): Deno.DirEntry[] {
  try {
    return sortedEntries(folder);
  } catch {
    if (statOrNothing(folder)?.isDirectory) rules.push({ path: folder, access: "none" });
    return [];
  }
}

/** Commits can be made. The rule for `.git` itself keeps it from being swapped for another folder. */
function gitRules(git: string): Rule[] {
  if (!statOrNothing(git)?.isDirectory) return [{ path: git, access: "read" }];
  const [config, hooks] = [join(git, "config"), join(git, "hooks")];
  const hasCredential = statOrNothing(config)?.isFile && CREDENTIAL.test(Deno.readTextFileSync(config));
  const guarded: Rule[] = [
    { path: hooks, access: "read" },
    { path: join(git, "modules"), access: "read" },
    { path: config, access: hasCredential ? "blank" : "read" },
  ];
  // A link there was put by a command, and must open nothing.
  return [{ path: git, access: "write" }, ...guarded.filter(({ path }) => realPathOrNothing(path) === path)];
}
