import { isAbsolute, posix } from "node:path";
import picomatch from "picomatch";
import { JUNK_FOLDERS } from "../../support/paths.ts";

/** A path as traces spell it, or undefined if it leads out of the scratch folder. */
export function scratchPath(written: string): string | undefined {
  const path = posix.normalize(written.replaceAll("\\", "/"));
  return isAbsolute(path) || path.split("/")[0] === ".." ? undefined : path;
}

/** Tests paths against a name or a glob. With `deep`, a folder stands for all that it holds, and `[ch]` is a class too. */
export function pathMatcher(written: string, deep = true): (path: string) => boolean {
  const name = (scratchPath(written) ?? written).replace(/\/$/, "").replace(/^\.$/, "**");
  const fitsGlob = picomatch(deep ? [name, `${name}/**`] : name, {
    dot: true,
    nonegate: true,
    nobracket: !deep,
  });
  // A name such as `pages/[id].js` is no glob to its author.
  return (path) =>
    path === name || (deep && path.startsWith(`${name}/`)) || fitsGlob(path.replace(/\/$/, ""));
}

/** What tools leave behind: caches, installed packages and version control. */
export function isByProduct(path: string): boolean {
  return path.split("/").some((part) => JUNK_FOLDERS.has(part) || /^\.\w+_cache$/.test(part));
}
