import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { JUNK_FOLDERS } from "../../support/paths.ts";
import { foldersUpToRepository } from "../../support/repository.ts";
import { sortedEntries } from "../../support/walk.ts";

/** One .gitignore, and the way from its folder to the folder that is walked. */
interface Rules {
  patterns: Ignore;
  prefix: string;
}

function rulesIn(folder: string, prefix = ""): Rules[] {
  const file = join(folder, ".gitignore");
  const info = statOrNothing(file);
  if (!info?.isFile || info.size > LIMITS.sourceBytes) return [];
  return [{ patterns: ignore({ ignorecase: false }).add(Deno.readTextFileSync(file)), prefix }];
}

/** The nearest file that has a say decides. */
function isIgnored(rules: Rules[], name: string): boolean {
  // The library refuses a name such as "...".
  if (!ignore.isPathValid(name)) return false;
  for (const { patterns, prefix } of rules) {
    const { ignored, unignored } = patterns.test(prefix + name);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/**
 * The files and links below a folder that version control would see, in order, one at a time. Paths are relative,
 * with forward slashes. A folder that is itself ignored was asked for by name, so the rules above it do not count.
 */
export function* projectFiles(root: string): Generator<{ path: string; isLink: boolean }> {
  const above = foldersUpToRepository(root).slice(1)
    .flatMap((folder) => rulesIn(folder, `${relative(folder, root).replaceAll(sep, "/")}/`));
  yield* visit("", above.filter(({ patterns, prefix }) => !patterns.ignores(prefix)));

  function* visit(prefix: string, inherited: Rules[]): Generator<{ path: string; isLink: boolean }> {
    const folder = join(root, prefix);
    let entries: Deno.DirEntry[], rules: Rules[];
    try {
      [entries, rules] = [sortedEntries(folder), [...rulesIn(folder), ...inherited]];
    } catch {
      return; // One closed folder must not end the search.
    }
    for (const { name, isDirectory, isFile, isSymlink } of entries) {
      if (isDirectory && !JUNK_FOLDERS.has(name) && !isIgnored(rules, `${name}/`)) {
        yield* visit(
          `${prefix}${name}/`,
          rules.map((rule) => ({ ...rule, prefix: `${rule.prefix}${name}/` })),
        );
      } else if ((isFile || isSymlink) && !isIgnored(rules, name)) {
        yield { path: prefix + name, isLink: isSymlink };
      }
    }
  }
}
