/** Walks a folder tree. */
import { basename, sep } from "node:path";

export interface WalkEntry extends Deno.DirEntry {
  /** Relative to the root, with forward slashes. */
  path: string;
  /** The root joined with `path`. No link in it is resolved. */
  fullPath: string;
  /** The folder or link that holds it. An entry of the root itself has none. */
  parent?: WalkEntry;
  /**
   * Whether the walk goes into it next. It starts true for a folder and false for a link, and the caller may change
   * it before taking the next entry. A caller that follows links must look out for loops.
   */
  enter: boolean;
}

interface Options {
  /** Gives a folder's entries in the order to visit them. By default, all of them by name. */
  list?(fullPath: string, name: string): Deno.DirEntry[];
  /** Called for a folder that cannot be listed, which is then skipped. Without it, the error is thrown. */
  onError?(error: unknown, folder: Pick<WalkEntry, "path" | "fullPath">): void;
}

export function sortedEntries(folder: string): Deno.DirEntry[] {
  return [...Deno.readDirSync(folder)].sort((a, b) => a.name < b.name ? -1 : 1);
}

/** Everything below `root`, depth first, with each folder before its content. A folder is read only when reached. */
export function* walk(root: string, { list = sortedEntries, onError }: Options = {}): Generator<WalkEntry> {
  const waiting: WalkEntry[] = [];

  function open(parent?: WalkEntry): void {
    const { path, fullPath, name } = parent ?? { path: "", fullPath: root, name: basename(root) };
    // `join` would normalise the whole path again for every entry.
    const prefix = path && `${path}/`;
    const fullPrefix = fullPath.endsWith(sep) ? fullPath : fullPath + sep;
    try {
      const entries = list(fullPath, name);
      for (const { name, isFile, isDirectory, isSymlink } of entries.toReversed()) {
        const [path, fullPath] = [prefix + name, fullPrefix + name];
        waiting.push({ name, isFile, isDirectory, isSymlink, path, fullPath, parent, enter: isDirectory });
      }
    } catch (error) {
      if (!onError) throw error;
      onError(error, { path, fullPath });
    }
  }

  open();
  while (waiting.length > 0) {
    const entry = waiting.pop()!;
    yield entry;
    if (entry.enter) open(entry);
  }
}
