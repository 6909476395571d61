import { dirname, isAbsolute, join, parse, resolve } from "node:path";
import { isInside, removeFolder } from "../../support/files.ts";
import type { Changes } from "../../support/git.ts";

/** A copy of a repository as it was before a change. */
export interface EarlierTree {
  /** Where a path of the working tree is in the copy. One outside the repository stays as it is. */
  there(path: string): string;
  /** The way back, for a path or a text that holds some. */
  here(text: string): string;
}

function lstatOrNothing(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined; // A sparse checkout leaves files out.
  }
}

async function fill({ there }: EarlierTree, changes: Changes): Promise<void> {
  const { same, old } = await changes.treeBefore();
  const links = new Map<string, string>();
  // Searches upwards end at this.
  Deno.mkdirSync(there(join(changes.root, ".git")), { recursive: true });
  for (const folder of new Set([...same, ...old.map(({ file }) => file)].map((file) => dirname(file)))) {
    Deno.mkdirSync(there(folder), { recursive: true });
  }
  for (const file of same) {
    const info = lstatOrNothing(file);
    if (info?.isSymlink) links.set(file, Deno.readLinkSync(file));
    else if (info?.isFile) Deno.copyFileSync(file, there(file));
  }
  for (const { file, content, isLink } of old) {
    if (isLink) links.set(file, new TextDecoder().decode(content));
    else Deno.writeFileSync(there(file), content);
  }
  // Links come last, so that nothing is written through one.
  for (const [file, written] of links) {
    const target = resolve(dirname(file), written);
    const holdsAnywhere = !isAbsolute(written) && isInside(changes.root, target);
    Deno.symlinkSync(holdsAnywhere ? written : there(target), there(file));
  }
}

/** The copy lasts until `use` ends. The repository is not touched. */
export async function withEarlierTree<T>(
  changes: Changes,
  use: (tree: EarlierTree) => Promise<T>,
): Promise<T> {
  const { root } = changes;
  const scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-since-" }));
  // The whole path is repeated, because rules look for a folder named `skills` in it.
  const copy = join(scratch, root.slice(parse(root).root.length));
  const tree: EarlierTree = {
    there: (path) => isInside(root, path) ? join(copy, path.slice(root.length)) : path,
    here: (text) => text.replaceAll(copy, () => root),
  };
  try {
    await fill(tree, changes);
    return await use(tree);
  } finally {
    removeFolder(scratch);
  }
}
