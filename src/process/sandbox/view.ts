import { basename, dirname, join } from "node:path";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { InputError } from "../../support/errors.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { realPath, realPathOrNothing } from "../../support/paths.ts";
import type { Launch } from "../child.ts";
import { accessTo, ordered, readable, type Rule, rulesFor, survey } from "./rules.ts";
import { foldersIn, LIBRARY_PATHS, PROGRAM_PATHS, toolchainPaths } from "./toolchains.ts";

const SYSTEM_KEYS = ["shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private"].map((name) =>
  `/etc/${name}`
);
/** Each is a mount, and bubblewrap takes only so many. */
const MOST_KEY_FILES = 1000;

/** Real paths, all. */
export interface Places {
  workingFolder: string;
  home: string;
  system: string[];
  scratch: string[];
  closed: string[];
}

/**
 * What the commands of one task see of the disk. All that opens a path is settled before any of them has run, since a
 * command could later swap a folder for a link to anywhere.
 */
export class View {
  /** From the paths that a program may know to the real ones. */
  readonly links = new Map<string, string>();
  readonly toolchains: string[];
  readonly repositories: Repository[];
  readonly #opening: Rule[];
  readonly #closing: Rule[];
  readonly #committed: Set<string>;

  constructor(private readonly places: Places, env: Record<string, string | undefined>) {
    const { workingFolder, home } = places;
    const base = ordered([...rulesFor("read", this.#real(places.system)), ...rulesFor("none", [home])]);
    const isOpen = (path: string): boolean =>
      accessTo(realPath(path), base) === "read" && !isInside(home, path);
    const isNeeded = (path: string): boolean =>
      !isOpen(path) && !isInside(workingFolder, path) && !isInside(realPath(path), home);
    this.toolchains = toolchainPaths(env, home, workingFolder, isOpen).filter(isNeeded);
    const searched = this.#real(foldersIn(env, [...PROGRAM_PATHS, ...LIBRARY_PATHS]).filter(isNeeded));

    const { closed, hooks } = survey(workingFolder);
    const isRepository = (path: string): boolean =>
      basename(path) === ".git" && !!statOrNothing(path)?.isDirectory;
    this.repositories = hooks.filter(isRepository).map((git) => new Repository(git));
    this.#committed = new Set(
      closed.filter((path) => this.repositories.some((repository) => repository.holds(path))),
    );
    // A folder with a rule of its own cannot be renamed.
    const leadingTo = (path: string): string[] =>
      path === workingFolder ? [] : [dirname(path), ...leadingTo(dirname(path))];
    this.#opening = [
      ...base,
      ...rulesFor("read", this.#real(this.toolchains)),
      ...searched.flatMap((path) =>
        basename(path) === "node_modules" ? rulesFor("read", [path]) : readable(path)
      ),
      ...rulesFor("write", [...places.scratch, workingFolder, ...hooks.flatMap(leadingTo)]),
      ...rulesFor("read", hooks),
      ...this.repositories.flatMap(({ rules }) => rules),
    ];
    const alwaysClosed = [...SYSTEM_KEYS, ...places.closed].flatMap((path) => realPathOrNothing(path) ?? []);
    this.#closing = rulesFor("none", alwaysClosed.filter((path) => !isInside(path, workingFolder)));
  }

  rulesFor({ runtime = [], reads = [], seesKeys }: Launch): Rule[] {
    const { workingFolder, home } = this.places;
    const outside = (paths: string[]): string[] =>
      this.#real(paths).filter((path) => !isInside(path, home) && !isInside(workingFolder, path));
    // Afresh each time, as key files come and go.
    const keys = seesKeys ? [] : survey(workingFolder).closed.filter((path) => !this.#committed.has(path));
    if (keys.length > MOST_KEY_FILES) {
      throw new InputError(
        `The sandbox can hide ${MOST_KEY_FILES} key files, and there are ${keys.length}, such as ${
          keys[0]
        }. ` +
          "Run in a smaller folder.",
      );
    }
    return ordered([
      ...this.#opening,
      ...rulesFor("read", outside(runtime)),
      ...[...new Set(outside(reads))].flatMap(readable),
      ...rulesFor("none", keys),
      ...this.#closing,
    ]);
  }

  /** Of those that exist. */
  #real(paths: string[]): string[] {
    return paths.flatMap((path) => {
      const real = realPathOrNothing(path);
      if (real && real !== path) this.links.set(path, real);
      return real ?? [];
    });
  }
}

const CREDENTIAL = /:\/\/[^/\s]*:[^/\s]*@|https?:\/\/[^/\s]*@|extraheader/i;

/** A repository in the working folder. A command may commit, but not leave git something to run later, outside. */
export class Repository {
  readonly rules: Rule[];
  readonly #index: Buffer;
  /** With this file, git would take its settings and hooks from another folder. Only what exists can be mounted over. */
  readonly #redirect?: string;

  /** `git` is a `.git` folder. */
  constructor(private readonly git: string) {
    const [config, hooks, index, redirect] = ["config", "hooks", "index", "commondir"].map((name) =>
      join(git, name)
    ) as [string, string, string, string];
    const contentOf = (path: string): Buffer =>
      Buffer.from(statOrNothing(path)?.isFile ? Deno.readFileSync(path) : []);
    try {
      Deno.mkdirSync(hooks);
    } catch {
      // It is there, or no command could make it either.
    }
    const guarded: Rule[] = [
      ...[hooks, redirect, join(git, "modules")].map((path): Rule => ({ path, access: "read" })),
      { path: config, access: CREDENTIAL.test(contentOf(config).toString()) ? "blank" : "read" },
    ];
    // The rule for .git itself keeps it in its place. A link in it may be a command's work, and must open nothing.
    this.rules = [
      { path: git, access: "write" },
      ...guarded.filter(({ path }) => realPathOrNothing(path) === path),
    ];
    this.#index = contentOf(index);
    this.#redirect = statOrNothing(redirect) ? undefined : redirect;
  }

  /** Whether git has this very content. Hiding such a file would hide nothing, and would break `git add` and `git diff`. */
  holds(path: string): boolean {
    const info = statOrNothing(path);
    if (!path.startsWith(dirname(this.git)) || !info?.isFile || info.size > LIMITS.sourceBytes) return false;
    try {
      const blob = createHash("sha1").update(`blob ${info.size}\0`).update(Deno.readFileSync(path));
      return this.#index.includes(blob.digest());
    } catch {
      return false;
    }
  }

  /** For when no command runs any more. */
  tidy(): void {
    if (this.#redirect && statOrNothing(this.#redirect)?.isFile) Deno.removeSync(this.#redirect);
  }
}
