import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { realPathOrNothing } from "../../skill/folders.ts";
import { statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import type { Rule } from "./rules.ts";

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
