/** Checks whether a runtime would find a skill in the folder where it is. */
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Quirk } from "../../runtimes/quirks.ts";
import { type KnownRuntime, RUNTIMES } from "../../runtimes/table.ts";
import { MAX_SKILL_BYTES } from "../../skill/document.ts";
import { SKILL_FILE } from "../../skill/files.ts";
import { statOrNothing } from "../../support/files.ts";
import { realPathOrNothing, upwardsFrom } from "../../support/paths.ts";
import { collectionOf, routeBetween } from "../paths.ts";
import * as rules from "../rules/targets.ts";
import { skillsDirectlyIn } from "../scope.ts";
import { textOrEmpty } from "../text_files.ts";
import { type Difference, leftOut } from "./difference.ts";

const RUNTIME_FOLDERS = Object.values(RUNTIMES).flatMap(({ folders }) => folders);
const DEEP = 7;

/** The SKILL.md files directly below a folder, by their real path. Undefined if there is no such folder. */
export type Listing = Map<string | undefined, string[]> | undefined;

function listingOf(root: string): Listing {
  if (!existsSync(root)) return undefined;
  return Map.groupBy(skillsDirectlyIn(root).map((folder) => join(folder, SKILL_FILE)), realPathOrNothing);
}

function isCopy(file: string, other: string): boolean {
  if (!existsSync(other)) return false;
  const [one, two] = [file, other].map(statOrNothing);
  return !!one?.isFile && !!two?.isFile && one.size === two.size && one.size <= MAX_SKILL_BYTES &&
    readFileSync(file).equals(readFileSync(other));
}

function* quirksAt(root: string, file: string): Generator<Quirk> {
  const steps = routeBetween(root, dirname(file)).split("/");
  const above = steps.slice(1).map((_, index) => join(root, ...steps.slice(0, index + 1)));
  const isInSkill = above.some((folder) => existsSync(join(folder, SKILL_FILE)));
  if (isInSkill) yield "inside_skill";
  if (steps.length >= DEEP) yield "deep";
  if (steps.length > 1 && !isInSkill) yield "nested";
  if (steps.some((name) => name.startsWith("."))) yield "hidden_folder";
  if (lstatSync(dirname(file)).isSymbolicLink()) yield "linked_folder";
  if (lstatSync(file).isSymbolicLink()) yield "linked_file";
}

/** A plugin may give the paths of its skills, or of the folders that hold them. */
function isInManifest(project: string, folder: string, manifests: string[] = []): boolean {
  const paths = manifests.flatMap((name) => textOrEmpty(join(project, name)).match(/(?<=")\.\/[^"]+/g) ?? []);
  return paths.some((path) => [folder, dirname(folder)].includes(resolve(project, path)));
}

/** The skills folder that holds a skill, if that is within the skill's repository, or else the folder above it. */
function collectionAround(folder: string): string {
  const named = collectionOf(folder);
  const between = upwardsFrom(folder).filter(({ length }) => length > named.length);
  return named && !between.some((path) => existsSync(join(path, ".git"))) ? named : dirname(folder);
}

/**
 * The runtime shows the skills that have the same `list` together. All skills of a run share `listings`, so that each
 * runtime's folder is read only once.
 */
export function checkPlacement(
  file: string,
  { folders, drops, manifests }: KnownRuntime,
  listings: Map<string, Listing>,
): { list: string; differences: Difference[] } {
  const collection = collectionAround(dirname(file));
  const runtimeFolder = RUNTIME_FOLDERS.find((name) => collection.endsWith(join("/", name)));
  const project = runtimeFolder ? dirname(dirname(collection)) : dirname(collection);
  const whyUnseen = (root: string, at: string) => quirksAt(root, at).find((quirk) => drops.includes(quirk));

  // A skill is installed if the runtime's folder has the skill itself, a link to it or an exact copy of it.
  const installs = folders.map((name) => join(project, name)).flatMap((root) => {
    const listing = listings.getOrInsertComputed(root, listingOf);
    if (!listing) return [];
    const flattened = root === collection ? [] : [join(root, basename(dirname(file)), basename(file))];
    const copies = [join(root, relative(collection, file)), ...flattened]
      .filter((other) => other === file || isCopy(file, other));
    return [...listing.get(realPathOrNothing(file)) ?? [], ...copies].map((copy) => whyUnseen(root, copy));
  });
  if (installs.length > 0) {
    return { list: project, differences: installs.includes(undefined) ? [] : [leftOut(installs[0]!, 0)] };
  }
  const hint = `Link or copy it to ${folders[0]}.`;
  const misplaced = { rule: rules.misplaced, at: 0, oncePer: collection, brief: "not found" };
  const notInstalled = { rule: rules.notInstalled, at: 0, oncePer: "run" };
  const differences: Difference[] = runtimeFolder
    ? [{ ...misplaced, subject: runtimeFolder, effect: `would not look in ${runtimeFolder}.`, hint }]
    : [{ ...notInstalled, effect: "would not find the skill until it is installed.", hint }];
  const quirk = whyUnseen(collection, file);
  if (quirk && !isInManifest(project, dirname(file), manifests)) {
    const dropped = leftOut(quirk, 0);
    const effect = `${dropped.effect} Installing the whole folder would not help.`;
    differences.push({ ...dropped, ...misplaced, effect });
  }
  return { list: collection, differences };
}
