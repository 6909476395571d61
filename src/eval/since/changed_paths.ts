import { lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isInside } from "../../support/files.ts";
import type { Changes } from "../../support/git.ts";

const MAX_LINKS = 40;

/** Where a path leads, even to nothing, and the links on the way. git knows a file only by its real path. */
export function routeTo(path: string, links: string[] = []): { real: string; links: string[] } {
  if (dirname(path) === path) return { real: path, links };
  const real = join(routeTo(dirname(path), links).real, basename(path));
  if (links.length >= MAX_LINKS || !isLink(real)) return { real, links };
  links.push(real);
  return routeTo(resolve(dirname(real), Deno.readLinkSync(real)), links);
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

/** What git found, for paths that may lead through links. */
export class ChangedPaths {
  readonly files: string[];
  readonly #all: Set<string>;

  constructor(private readonly changes: Changes) {
    this.files = changes.files;
    this.#all = new Set(changes.files);
  }

  /** The changes to a file, or within a folder. Outside the repository, git cannot rule one out. */
  at(path: string): string[] {
    const { real, links } = routeTo(resolve(path));
    if (!isInside(this.changes.root, real)) return [real];
    return [
      ...[...links, real].flatMap((step) => this.#changeAtOrAbove(step) ?? []),
      ...this.files.filter((file) => file !== real && file.startsWith(real) && isInside(real, file)),
    ];
  }

  has(path: string): boolean {
    return this.at(path).length > 0;
  }

  /** Undefined if the file is new, or a link on the way to it led elsewhere. */
  async textBefore(file: string): Promise<string | undefined> {
    const { real, links } = routeTo(resolve(file));
    if (links.some((link) => this.#all.has(link))) return undefined;
    return (await this.changes.textBefore(real))?.replace(/^\ufeff/, "");
  }

  /** Where a path led, if it was a link. git stores one as the text of its target. */
  async targetBefore(path: string): Promise<string | undefined> {
    const text = await this.changes.textBefore(path);
    return text && /^[^\0\n]{1,1000}$/.test(text) ? resolve(dirname(path), text) : undefined;
  }

  /** A submodule is one change, whatever it holds. */
  #changeAtOrAbove(path: string): string | undefined {
    if (this.#all.has(path)) return path;
    return dirname(path) === path ? undefined : this.#changeAtOrAbove(dirname(path));
  }
}
