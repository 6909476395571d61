/** Resolves symlinks, including those whose target does not exist yet. */
import { basename, dirname, join, parse, resolve, sep } from "node:path";
import { orNothing } from "./errors.ts";

/** Linux has the same limit. */
const MAX_SYMLINKS = 40;

/** Where an absolute path really leads, even if its end does not exist yet or is a dangling symlink. */
export function realPath(path: string): string {
  return follow(path, { symlinks: 0 });
}

function follow(path: string, followed: { symlinks: number }): string {
  try {
    return Deno.realPathSync(path);
  } catch (error) {
    const missing = error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
    if (!missing || dirname(path) === path) throw error;
  }
  const parent = follow(dirname(path), followed);
  const place = join(parent, basename(path));
  const target = linkTarget(place);
  if (target === undefined) return place;
  if (++followed.symlinks > MAX_SYMLINKS) {
    throw new Deno.errors.FilesystemLoop(`Too many levels of symbolic links: ${place}`);
  }
  // The names are resolved one at a time, because `..` after a symlink means the parent of that symlink's target.
  const { root } = parse(target);
  const names = target.slice(root.length).replaceAll(sep, "/").split("/");
  return names.reduce((folder, name) => follow(join(folder, name), followed), resolve(parent, root));
}

export function linkTarget(path: string): string | undefined {
  return orNothing(() => Deno.readLinkSync(path));
}
