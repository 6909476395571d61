import { join, posix } from "node:path";
import { readText, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import type { Interpreter } from "./interpreters.ts";

/** A script, and what may be used to run it. `path` lies within `folder`, which is its skill's. */
export interface ScriptSite {
  folder: string;
  path: string;
  source: string;
  searchPath: string;
  canInstall: boolean;
}

/** What runs a script with its dependencies. */
export interface Runtime {
  interpreter: Interpreter;
  /** For the message of a failure: what the script declares but runs without, and how to get it. */
  hint?: string;
  /** Set for an installer, which gets a copy of the skill to work in. Gives its arguments before the script. */
  installIn?: (copy: string) => string[];
  /** Node runs it, and cannot be relied on to load a file that is named as TypeScript. */
  needsJavaScript?: boolean;
}

/** Where `name` lies beside the script or above it within the skill: paths in the skill, nearest first. */
export function around({ folder, path }: Pick<ScriptSite, "folder" | "path">, ...names: string[]): string[] {
  return path.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/")).reverse()
    .flatMap((parent) => names.map((name) => posix.join(parent, name)))
    .filter((found) => statOrNothing(join(folder, found)));
}

/** A file that cannot be read declares nothing. */
export function textOrEmpty(file: string): string {
  try {
    return readText(file, LIMITS.sourceBytes);
  } catch {
    return "";
  }
}
