/** What changed in a repository since a ref, for paths that may lead through symlinks. */
import { cpSync, symlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { linksOut, readFolder } from "../skill/files.ts";
import { InputError, orNothing } from "../support/errors.ts";
import { isInside, removeFolder, statOrNothing, textOrNothing } from "../support/files.ts";
import { linkTarget, upwardsFrom } from "../support/paths.ts";
import { isSkill } from "./dataset_files.ts";
import { decode, type Diff, diffSince, ignoredPaths, readOldFiles, trackedFiles } from "./git.ts";
import type { Project } from "./settings.ts";

/** Linux's limit on symlinks in one path. It also stops a symlink loop. */
const MAX_LINKS = 40;

/** Resolves symlinks, even if the path does not exist. The symlinks that were followed are added to `links`. */
export function followLinks(path: string, links: string[] = []): string {
  path = resolve(path);
  if (dirname(path) === path) return path;
  const real = join(followLinks(dirname(path), links), basename(path));
  const target = linkTarget(real);
  if (target === undefined || links.length >= MAX_LINKS) return real;
  links.push(real);
  return followLinks(resolve(dirname(real), target), links);
}

/** A copy of a repository as it was before the changes. */
export interface EarlierTree {
  /** Where a path of the working tree is in the copy. One outside the repository stays as it is. */
  toCopy(path: string): string;
  /** Turns the copy's paths back into those of the working tree, also within a text. */
  fromCopy(text: string): string;
}

/** The project as an eval would have found it in the earlier tree. */
export function earlierProject(project: Project, { toCopy }: EarlierTree): Project {
  const skillsDirs = project.skillsDirs.map((path) => toCopy(resolve(path)))
    .filter((path) => statOrNothing(path)?.isDirectory);
  return { workingFolder: toCopy(project.workingFolder), skillsDirs, homeFolder: project.homeFolder };
}

export class Changes {
  /** For each path, the changed files at or below it. */
  readonly #below = new Map<string, string[]>();

  private constructor(readonly ref: string, readonly diff: Diff) {
    for (const file of diff.files) {
      for (const path of upwardsFrom(file)) {
        if (!this.#below.has(path)) this.#below.set(path, []);
        this.#below.get(path)!.push(file);
      }
    }
  }

  /** Compares the working tree that contains `folder` with its merge base with `ref`. */
  static async since(ref: string, folder: string): Promise<Changes> {
    return new Changes(ref, await diffSince(ref, followLinks(folder)));
  }

  /**
   * The changes to a file or within a folder, and to the links and submodules that lead there. A path outside
   * the repository always counts as changed, because git cannot say that it is not.
   */
  at(path: string): string[] {
    const { root, files } = this.diff;
    const links: string[] = [];
    const real = followLinks(path, links);
    const onTheWay = [...links, dirname(real)].flatMap(upwardsFrom).filter((step) => files.has(step));
    return onTheWay.concat(isInside(root, real) ? this.#below.get(real) ?? [] : real);
  }

  has(path: string): boolean {
    return this.at(path).length > 0;
  }

  /** The changes in a skill's folder, and in whatever its links lead to. */
  inSkill(folder: string): string[] {
    return [folder, ...linksOut(folder).map((link) => join(folder, link))].flatMap((path) => this.at(path));
  }

  /** The real path, if the links on the way still lead where they did. */
  realPathAsBefore(path: string): string | undefined {
    const links: string[] = [];
    const real = followLinks(path, links);
    return links.some((link) => this.diff.files.has(link)) ? undefined : real;
  }

  /** The contents of these paths at the base commit, without following symlinks. New files are left out. */
  async committedTexts(files: string[]): Promise<Map<string, string>> {
    const { root, base, before } = this.diff;
    const changed = new Map(before.map((old) => [old.file, old]));
    const contents = await readOldFiles(
      files.filter((file) => isInside(root, file)).map((file) => {
        const id = `${base}:${relative(root, file).replaceAll(sep, "/")}`;
        return changed.get(file) ?? { file, kind: "file", id, repository: root };
      }),
    );
    return new Map([...contents].map(([file, bytes]) => [file, decode(bytes)]));
  }

  /** A path that keeps the earlier tree from being as a checkout would have made it, if there is one. */
  async obstacle(): Promise<string | undefined> {
    const { before, files } = this.diff;
    // A submodule that is not checked out is as empty in the copy as it is now.
    const isEmpty = (folder: string): boolean => orNothing(() => readFolder(folder, ""))?.length === 0;
    const submodule = before.find(({ file, isUnlisted }) => isUnlisted && !isEmpty(file));
    // git chooses a file's filter by today's attributes.
    const attributes = [...files].filter((file) => basename(file) === ".gitattributes");
    const texts = await this.committedTexts(attributes);
    const filtersIn = (text = ""): string => text.match(/.*\bfilter\b.*/g)?.join() ?? "";
    return submodule?.file ??
      attributes.find((file) => filtersIn(texts.get(file)) !== filtersIn(textOrNothing(file, Infinity)));
  }

  /** What the changed ones among `files` held before. New ones are left out, as are those behind a changed link. */
  async textsBefore(files: string[]): Promise<Map<string, string>> {
    const changed = files.filter((file) => this.has(file) && this.realPathAsBefore(file));
    const realPaths = changed.map((file) => followLinks(file));
    const texts = await this.committedTexts(realPaths);
    return new Map(realPaths.flatMap((real, i) => texts.has(real) ? [[changed[i]!, texts.get(real)!]] : []));
  }

  /**
   * Gives `use` a temporary copy of the repository as it was, with every link and the files that are `wanted`.
   * Neither the working tree nor the index is touched.
   */
  async withEarlierTree<T>(
    use: (tree: EarlierTree) => T,
    wanted = (_: string) => true,
  ): Promise<Awaited<T>> {
    const { root } = this.diff;
    const scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-since-" }));
    // The whole path is repeated, because rules look for a folder named `skills` in it.
    const copy = join(scratch, root.slice(parse(root).root.length));
    const tree: EarlierTree = {
      toCopy(path) {
        const real = isInside(root, path) ? path : followLinks(path);
        return isInside(root, real) ? join(copy, real.slice(root.length)) : path;
      },
      fromCopy: (text) => text.replaceAll(copy, () => root),
    };
    try {
      await this.#fill(tree, wanted);
      return await use(tree);
    } finally {
      removeFolder(scratch);
    }
  }

  /** Adds what git ignores, as it is now. Without its packages or built files, a skill would fail in the copy. */
  async addIgnored({ toCopy }: EarlierTree): Promise<void> {
    for (const path of await ignoredPaths(this.diff.root)) {
      const copy = toCopy(path);
      if (statOrNothing(copy) || linkTarget(copy) || !statOrNothing(dirname(copy))) continue;
      // A link that leads out of a skill is not followed.
      if (upwardsFrom(dirname(copy)).some(isSkill)) {
        cpSync(path, copy, { recursive: true, verbatimSymlinks: true });
      } else orNothing(() => symlinkSync(path, copy, statOrNothing(path)?.isDirectory ? "junction" : "file"));
    }
  }

  async #fill({ toCopy }: EarlierTree, wanted: (file: string) => boolean): Promise<void> {
    const { root, files, before } = this.diff;
    const old = before.filter(({ file, kind }) => kind === "link" || (kind === "file" && wanted(file)));
    const contents = await readOldFiles(old);
    const tracked = await trackedFiles(root);
    const same = tracked.filter((file) => !files.has(file) && (wanted(file) || linkTarget(file)));
    // Searches for the repository's root end at this folder.
    Deno.mkdirSync(toCopy(join(root, ".git")), { recursive: true });
    for (const folder of new Set([...same, ...old.map(({ file }) => file)].map((file) => dirname(file)))) {
      Deno.mkdirSync(toCopy(folder), { recursive: true });
    }
    const links = new Map<string, string>();
    for (const file of same) {
      const target = linkTarget(file);
      if (target !== undefined) links.set(file, target);
      // The file may be missing, as in a sparse checkout.
      else if (statOrNothing(file)?.isFile) Deno.copyFileSync(file, toCopy(file));
    }
    for (const { file, kind, mode, id } of old) {
      const bytes = contents.get(file);
      if (!bytes) throw new InputError(`git does not have the object ${id}.`);
      if (kind === "link") links.set(file, decode(bytes));
      else Deno.writeFileSync(toCopy(file), bytes, { mode });
    }
    // Links come last, so that nothing is written through one.
    for (const [file, written] of links) {
      const target = resolve(dirname(file), written);
      const worksInCopy = !isAbsolute(written) && isInside(root, target);
      Deno.symlinkSync(worksInCopy ? written : toCopy(target), toCopy(file));
    }
  }
}
