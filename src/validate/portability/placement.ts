/** Checks whether a runtime would find a skill in the folder where it is. */
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import * as rules from "../rules/targets.ts";
import type { Quirk } from "../../runtimes/quirks.ts";
import { type KnownRuntime, RUNTIMES } from "../../runtimes/table.ts";
import { MAX_SKILL_BYTES } from "../../skill/document.ts";
import { SKILL_FILE } from "../../skill/files.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { collectionOf, routeBetween } from "../paths.ts";
import { skillsDirectlyIn } from "../scope.ts";
import { readForScanning } from "../text_files.ts";
import { type Difference, leftOut } from "./difference.ts";

const RUNTIME_FOLDERS = Object.values(RUNTIMES).flatMap(({ folders }) => folders);
const RUNTIME_ENDINGS = RUNTIME_FOLDERS.map((name) => [name, join("/", name)] as const);
const DEEP = 7;

export interface Placement {
  differences: Difference[];
  /** The runtime shows the skills that have the same value here in one list. */
  list: string;
}

/** Where a skill is, which is the same for every runtime. */
interface Site {
  /** The skills folder that holds it, or else the folder above it. */
  collection: string;
  /** The name of that folder, such as ".claude/skills", if some runtime looks there. */
  runtimeFolder?: string;
  project: string;
}

/** A cache of what `find` gives for each key. */
function memoised<T>(find: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => known.has(key) ? known.get(key)! : known.set(key, find(key)).get(key)!;
}

function isCopy(file: string, other: string): boolean {
  if (!existsSync(other)) return false;
  const [one, two] = [file, other].map(statOrNothing);
  return !!one?.isFile && !!two?.isFile && one.size === two.size && one.size <= MAX_SKILL_BYTES &&
    readFileSync(file).equals(readFileSync(other));
}

function quirksAt(root: string, file: string): Quirk[] {
  const steps = routeBetween(root, dirname(file)).split("/");
  const above = steps.slice(1).map((_, index) => join(root, ...steps.slice(0, index + 1)));
  const isLink = (path: string): boolean => lstatSync(path).isSymbolicLink();
  const isInSkill = above.some((folder) => existsSync(join(folder, SKILL_FILE)));
  const found: Partial<Record<Quirk, boolean>> = {
    inside_skill: isInSkill,
    deep: steps.length >= DEEP,
    nested: steps.length > 1 && !isInSkill,
    hidden_folder: steps.some((name) => name.startsWith(".")),
    linked_folder: isLink(dirname(file)),
    linked_file: isLink(file),
  };
  return (Object.keys(found) as Quirk[]).filter((quirk) => found[quirk]);
}

/** A plugin may give the paths of its skills, or of the folders that hold them. */
function isInManifest(project: string, folder: string, manifests: string[]): boolean {
  return manifests.map((name) => join(project, name)).some((file) => {
    const scanned = existsSync(file) && statOrNothing(file)?.isFile && readForScanning(file);
    const paths = scanned && "text" in scanned && scanned.text.match(/(?<=")\.\/[^"]+/g) || [];
    return paths.some((path) => [folder, dirname(folder)].includes(resolve(project, path)));
  });
}

/** It caches what it reads of the file system, since every skill is checked for every target. */
export class Placements {
  /** For a runtime's folder, if there is one: the SKILL.md files directly below it, by their real path. */
  readonly #childrenOf = memoised((root) =>
    existsSync(root)
      ? Map.groupBy(skillsDirectlyIn(root).map((folder) => join(folder, SKILL_FILE)), realPathOrNothing)
      : undefined
  );
  readonly #rootsOf = memoised((project) =>
    new Map(RUNTIME_FOLDERS.map((name) => [name, join(project, name)]))
  );
  readonly #repositoryOf: (folder: string) => string | undefined = memoised((folder) =>
    existsSync(join(folder, ".git"))
      ? folder
      : folder === dirname(folder)
      ? undefined
      : this.#repositoryOf(dirname(folder))
  );
  readonly #quirksBelow = memoised((root) => memoised((file) => quirksAt(root, file)));
  readonly #siteOf = memoised((file): Site => {
    const folder = dirname(file);
    const [named, top] = [collectionOf(folder), this.#repositoryOf(folder)];
    const collection = named && (!top || isInside(top, named)) ? named : dirname(folder);
    const runtimeFolder = RUNTIME_ENDINGS.find(([, ending]) => collection.endsWith(ending))?.[0];
    const project = runtimeFolder ? dirname(dirname(collection)) : dirname(collection);
    return { collection, runtimeFolder, project };
  });

  of(file: string, { folders, drops, manifests = [] }: KnownRuntime): Placement {
    const { collection, runtimeFolder, project } = this.#siteOf(file);
    const whyUnseen = (root: string, path: string) =>
      this.#quirksBelow(root)(path).find((quirk) => drops.includes(quirk));

    const installs = folders.map((name) => this.#rootsOf(project).get(name)!)
      .flatMap((root) => this.#copiesIn(root, collection, file).map((copy) => whyUnseen(root, copy)));
    if (installs.length > 0) {
      return { list: project, differences: installs.includes(undefined) ? [] : [leftOut(installs[0]!, 0)] };
    }
    const hint = `Link or copy it to ${folders[0]}.`;
    const misplaced = { rule: rules.misplaced, at: 0, oncePer: collection, brief: "not found" };
    const differences: Difference[] = [
      runtimeFolder
        ? { ...misplaced, subject: runtimeFolder, effect: `would not look in ${runtimeFolder}.`, hint }
        : {
          rule: rules.notInstalled,
          at: 0,
          oncePer: "run",
          effect: "would not find the skill until it is installed.",
          hint,
        },
    ];
    const quirk = whyUnseen(collection, file);
    if (quirk && !isInManifest(project, dirname(file), manifests)) {
      const dropped = leftOut(quirk, 0);
      const effect = `${dropped.effect} Installing the whole folder would not help.`;
      differences.push({ ...dropped, ...misplaced, effect });
    }
    return { list: collection, differences };
  }

  /** The SKILL.md files below `root` that are this one, a link to it or an exact copy of it. */
  #copiesIn(root: string, collection: string, file: string): string[] {
    const children = this.#childrenOf(root);
    if (!children) return [];
    const sameRoute = join(root, relative(collection, file));
    const flattened = root === collection ? [] : [join(root, basename(dirname(file)), basename(file))];
    return [
      ...children.get(realPathOrNothing(file)) ?? [],
      ...[sameRoute, ...flattened].filter((other) => other === file || isCopy(file, other)),
    ];
  }
}
