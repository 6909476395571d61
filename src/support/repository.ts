import { dirname, join, resolve } from "node:path";
import { statOrNothing } from "./files.ts";

/** `folder` and those above it, nearest first, up to its repository's root. Outside a repository, only `folder`. */
export function foldersUpToRepository(folder: string): string[] {
  const folders: string[] = [];
  for (let current = resolve(folder);; current = dirname(current)) {
    folders.push(current);
    // In a worktree or a submodule, `.git` is a file.
    if (statOrNothing(join(current, ".git"))) return folders;
    if (current === dirname(current)) return folders.slice(0, 1);
  }
}
