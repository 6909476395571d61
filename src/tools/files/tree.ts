/** Lists a project's files as git would see them, by its .gitignore files. */
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { orNothing } from "../../support/errors.ts";
import { readBytes } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { foldersUpToRepository, JUNK_FOLDERS } from "../../support/paths.ts";
import { walk, type WalkEntry } from "../../support/walk.ts";

/** One .gitignore. `prefix` is the relative path from its folder to the folder being listed. */
type Rules = { patterns: Ignore; prefix: string };

/** The files and links below a folder that are not ignored, in order and one at a time. */
export function* projectFiles(root: string): Generator<WalkEntry> {
  // A .gitignore that excludes the root itself is skipped, because the caller asked for that folder by name.
  const above = foldersUpToRepository(root).slice(1)
    .flatMap((folder) => rulesIn(folder, `${relative(folder, root).replaceAll(sep, "/")}/`))
    .filter(({ patterns, prefix }) => !patterns.ignores(prefix));
  const ofRoot = [...rulesIn(root), ...above];
  const ofFolders = new WeakMap<WalkEntry, Rules[]>();
  // One folder that cannot be read must not end the search.
  for (const entry of walk(root, { onError() {} })) {
    const { name, parent } = entry;
    const rules = parent ? ofFolders.get(parent)! : ofRoot;
    if (entry.isDirectory) {
      entry.enter = !JUNK_FOLDERS.has(name) && !isIgnored(rules, `${name}/`);
      if (!entry.enter) continue;
      const inherited = rules.map(({ patterns, prefix }) => ({ patterns, prefix: `${prefix}${name}/` }));
      ofFolders.set(entry, [...rulesIn(entry.fullPath), ...inherited]);
    } else if ((entry.isFile || entry.isSymlink) && !isIgnored(rules, name)) yield entry;
  }
}

/** As in git, a .gitignore that cannot be read ignores nothing. */
function rulesIn(folder: string, prefix = ""): Rules[] {
  const bytes = orNothing(() => readBytes(join(folder, ".gitignore"), LIMITS.sourceBytes));
  if (!bytes) return [];
  const patterns = orNothing(() => ignore({ ignorecase: false }).add(new TextDecoder().decode(bytes)));
  return patterns ? [{ patterns, prefix }] : [];
}

/** The nearest .gitignore that matches the name decides. */
function isIgnored(rules: Rules[], name: string): boolean {
  // The library refuses a name such as "...".
  if (!ignore.isPathValid(name)) return false;
  for (const { patterns, prefix } of rules) {
    const { ignored, unignored } = patterns.test(prefix + name);
    if (ignored || unignored) return ignored;
  }
  return false;
}
