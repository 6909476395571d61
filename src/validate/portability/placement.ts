/** Whether a runtime finds a skill where it lies. */
import { lstatSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import type { Quirk } from "../../runtimes/quirks.ts";
import { type Facts, TABLE } from "../../runtimes/table.ts";
import { SKILL_FILE } from "../../skill/folders.ts";
import { statOrNothing } from "../../support/files.ts";
import { collectionOf, routeBetween } from "../paths.ts";

const RUNTIME_FOLDERS = [...new Set(Object.values(TABLE).flatMap(({ folders }) => folders))];
const DEEP = 7;

export interface Placement {
  /** The skills folder that holds it, or else the folder above it. */
  collection: string;
  /** Which runtime's folder that is, such as `.claude/skills`. */
  runtimeFolder?: string;
  /** Whether it is in one of this runtime's folders, itself or as a link or a copy. */
  isInstalled: boolean;
  /** Of where it is installed, or else of where it lies. */
  quirks: Quirk[];
}

export function placementOf(file: string, { folders }: Pick<Facts, "folders">): Placement {
  const [folder, path] = [dirname(file), file.replaceAll(sep, "/")];
  const runtimeFolder = RUNTIME_FOLDERS.find((name) => path.includes(`/${name}/`));
  const collection = runtimeFolder
    ? file.slice(0, path.lastIndexOf(`/${runtimeFolder}/`) + runtimeFolder.length + 1)
    : collectionOf(folder) || dirname(folder);
  const project = runtimeFolder ? dirname(dirname(collection)) : dirname(collection);
  const route = routeBetween(collection, folder);
  const installed = [basename(folder), route]
    .flatMap((route) => folders.map((name) => ({ root: join(project, name), route })))
    // A skill of the same name beside a nested one is another skill.
    .filter((place) => place.root !== collection || place.route === route)
    .find(({ root, route }) => statOrNothing(join(root, route, basename(file))));
  const quirks = quirksAt(installed?.root ?? collection, installed?.route ?? route, basename(file));
  return { collection, runtimeFolder, isInstalled: installed !== undefined, quirks };
}

function quirksAt(root: string, route: string, fileName: string): Quirk[] {
  const steps = route.split("/");
  const above = steps.slice(1).map((_, index) => join(root, ...steps.slice(0, index + 1)));
  const isLink = (path: string): boolean => !!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  const isInSkill = above.some((folder) => statOrNothing(join(folder, SKILL_FILE)));
  const found: Partial<Record<Quirk, boolean>> = {
    inside_skill: isInSkill,
    deep: steps.length >= DEEP,
    nested: steps.length > 1 && !isInSkill,
    hidden_folder: steps.some((name) => name.startsWith(".")),
    linked_folder: isLink(join(root, route)),
    linked_file: isLink(join(root, route, fileName)),
  };
  return (Object.keys(found) as Quirk[]).filter((quirk) => found[quirk]);
}
