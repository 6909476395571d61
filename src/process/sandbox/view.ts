/** Decides what the confined commands of a task see of the disk, as a list of rules for paths. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { InputError, orNothing } from "../../support/errors.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { holdsHooks, holdsSecrets, JUNK_FOLDERS, realPath, realPathOrNothing } from "../../support/paths.ts";
import { walk } from "../../support/walk.ts";
import type { Launch } from "../child.ts";
import { foldersIn, LIBRARY_PATHS, PROGRAM_PATHS, toolchainPaths } from "./toolchains.ts";

const KEYS_IN_ETC = ["shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private"];
/** Each hidden file needs a mount, and bubblewrap limits their number. */
const MAX_SECRET_FILES = 1000;
const GIT_CREDENTIAL = /:\/\/[^/\s]*:[^/\s]*@|https?:\/\/[^/\s]*@|extraheader/i;

/** What a confined program may do with a real path and all below it. The deepest rule wins. With none, it is closed. */
export interface Rule {
  path: string;
  /** A `blank` file reads as empty, for a program that would not start without it. */
  access: "write" | "read" | "blank" | "none";
}

function rulesFor(access: Rule["access"], paths: string[]): Rule[] {
  return paths.map((path) => ({ path, access }));
}

/** Sorts rules from the outermost path inwards, and leaves out those that change nothing. */
function ordered(rules: Rule[]): Rule[] {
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

/**
 * Finds what needs a rule of its own in a folder that is opened. `closed` are secret files, folders that cannot be
 * searched for them, and sockets and pipes, which lead to a program outside. `hooks` are folders such as `.git`.
 */
function guardedPathsIn(...folders: string[]): { closed: string[]; hooks: string[] } {
  const found = { closed: [] as string[], hooks: [] as string[] };
  const onError = (_: unknown, { fullPath }: { fullPath: string }): void => {
    if (statOrNothing(fullPath)?.isDirectory) found.closed.push(fullPath);
  };
  for (const entry of folders.values().flatMap((folder) => walk(folder, { onError }))) {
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

/** Opens a folder for reading, but not its secret files or its history. */
function readable(folder: string): Rule[] {
  const { closed, hooks } = guardedPathsIn(folder);
  return [...rulesFor("read", [folder]), ...rulesFor("none", [...closed, ...hooks])];
}

/** All of these are real paths. */
interface Places {
  workingFolder: string;
  /** The working folder, and those that the user has added to it. */
  writable: string[];
  home: string;
  system: string[];
  scratch: string[];
  closed: string[];
}

/**
 * The rules that grant access are fixed before the first command runs, since a command could later replace a folder
 * with a symlink to anywhere.
 */
export class View {
  /** Maps paths with symlinks to their real paths. */
  readonly links = new Map<string, string>();
  readonly toolchains: string[];
  readonly repositories: Repository[];
  readonly #opening: Rule[];
  readonly #closing: Rule[];
  readonly #committed: Set<string>;

  constructor(private readonly places: Places, env: Record<string, string | undefined>) {
    const { workingFolder, writable, home } = places;
    const base = ordered([...rulesFor("read", this.#resolve(places.system)), ...rulesFor("none", [home])]);
    const isOpen = (path: string): boolean =>
      accessTo(realPath(path), base) === "read" && !isInside(home, path);
    const isNeeded = (path: string): boolean =>
      !isOpen(path) && !this.isWritable(path) && !isInside(realPath(path), home);
    this.toolchains = toolchainPaths(env, home, writable, isOpen).filter(isNeeded);
    const searched = this.#resolve(foldersIn(env, [...PROGRAM_PATHS, ...LIBRARY_PATHS]).filter(isNeeded));

    const { closed, hooks } = guardedPathsIn(...writable);
    const gits = hooks.filter((path) => basename(path) === ".git" && statOrNothing(path)?.isDirectory);
    const repositories = this.repositories = gits.map((git) => new Repository(git));
    this.#committed = new Set(closed.filter((path) => repositories.some((one) => one.hasCommitted(path))));
    // Each parent of a hook folder gets a rule of its own, which stops a command from renaming it.
    const leadingTo = (path: string): string[] =>
      writable.includes(path) ? [] : [dirname(path), ...leadingTo(dirname(path))];
    this.#opening = [
      ...base,
      ...rulesFor("read", this.#resolve(this.toolchains)),
      ...searched.flatMap((path) =>
        basename(path) === "node_modules" ? rulesFor("read", [path]) : readable(path)
      ),
      ...rulesFor("write", [...places.scratch, ...writable, ...hooks.flatMap(leadingTo)]),
      ...rulesFor("read", hooks),
      ...repositories.flatMap(({ rules }) => rules),
    ];
    const systemKeys = KEYS_IN_ETC.map((name) => `/etc/${name}`);
    const alwaysClosed = [...systemKeys, ...places.closed].flatMap((path) => realPathOrNothing(path) ?? []);
    this.#closing = rulesFor("none", alwaysClosed.filter((path) => !isInside(path, workingFolder)));
  }

  isWritable(path: string): boolean {
    return this.places.writable.some((folder) => isInside(folder, path));
  }

  rulesFor({ runtime = [], reads = [], seesKeys }: Launch): Rule[] {
    const { writable, home } = this.places;
    const outside = (paths: string[]): string[] =>
      this.#resolve(paths).filter((path) => !isInside(path, home) && !this.isWritable(path));
    // Secret files come and go, so they are looked for before each command.
    const found = seesKeys ? [] : guardedPathsIn(...writable).closed;
    const keys = found.filter((path) => !this.#committed.has(path));
    if (keys.length > MAX_SECRET_FILES) {
      const counts = `can hide ${MAX_SECRET_FILES} secret files, and there are ${keys.length}`;
      throw new InputError(`The sandbox ${counts}, such as ${keys[0]}. Run in a smaller folder.`);
    }
    return ordered([
      ...this.#opening,
      ...rulesFor("read", outside(runtime)),
      ...[...new Set(outside(reads))].flatMap(readable),
      ...rulesFor("none", keys),
      ...this.#closing,
    ]);
  }

  /** Returns the real paths of those that exist, and records the symlinks in `links`. */
  #resolve(paths: string[]): string[] {
    return paths.flatMap((path) => {
      const real = realPathOrNothing(path);
      if (real && real !== path) this.links.set(path, real);
      return real ?? [];
    });
  }
}

/** A repository in the working folder. A command may commit, but may not add hooks or settings for git to run later. */
class Repository {
  readonly rules: Rule[];
  readonly #index: Buffer;
  /**
   * A `commondir` file points git at other settings and hooks. One that does not exist yet cannot be mounted over, so
   * it is removed afterwards if a command has made it.
   */
  readonly #redirect?: string;

  /** `git` is a `.git` folder. */
  constructor(private readonly git: string) {
    const [config, hooks, redirect] = [join(git, "config"), join(git, "hooks"), join(git, "commondir")];
    const contentOf = (path: string): Buffer =>
      Buffer.from(statOrNothing(path)?.isFile ? Deno.readFileSync(path) : []);
    // The folder must exist to be mounted read-only. If it cannot be created, a command cannot create it either.
    orNothing(() => Deno.mkdirSync(hooks));
    // Symlinks get no rule, because a command may have planted one in .git.
    const guarded = [
      ...rulesFor("read", [hooks, redirect, join(git, "modules")]),
      ...rulesFor(GIT_CREDENTIAL.test(contentOf(config).toString()) ? "blank" : "read", [config]),
    ].filter(({ path }) => realPathOrNothing(path) === path);
    // The rule for .git itself stops it from being renamed.
    this.rules = [{ path: git, access: "write" }, ...guarded];
    this.#index = contentOf(join(git, "index"));
    this.#redirect = statOrNothing(redirect) ? undefined : redirect;
  }

  /** Whether the file's content is in git's index. Hiding it would break `git diff`, and git could print it anyway. */
  hasCommitted(path: string): boolean {
    const info = statOrNothing(path);
    if (!path.startsWith(dirname(this.git)) || !info?.isFile || info.size > LIMITS.sourceBytes) return false;
    const content = orNothing(() => Deno.readFileSync(path));
    if (!content) return false;
    return this.#index.includes(createHash("sha1").update(`blob ${info.size}\0`).update(content).digest());
  }

  /** Call it once no command runs any more. */
  cleanUp(): void {
    if (this.#redirect && statOrNothing(this.#redirect)?.isFile) Deno.removeSync(this.#redirect);
  }
}
