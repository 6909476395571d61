/** Checks whether a runtime would find a skill in the folder where it is. */
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Quirk } from "../../runtimes/quirks.ts";
import { type KnownRuntime, RUNTIMES } from "../../runtimes/table.ts";
import { MAX_SKILL_BYTES } from "../../skill/document.ts";
import { SKILL_FILE } from "../../skill/files.ts";
import { statOrNothing } from "../../support/files.ts";
import { realPathOrNothing, upwardsFrom } from "../../support/paths.ts";
import { collectionOf, relativePosixPath } from "../paths.ts";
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
  const steps = relativePosixPath(root, dirname(file)).split("/");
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

/** Where a skill is, which is the same for every runtime. */
export function siteOf(file: string) {
  const folder = dirname(file);
  const named = collectionOf(folder);
  // A skills folder above the skill's own repository is not its collection.
  const between = upwardsFrom(folder).filter(({ length }) => length > named.length);
  const collection = named && !between.some((at) => existsSync(join(at, ".git"))) ? named : dirname(folder);
  const runtimeFolder = RUNTIME_FOLDERS.find((name) => collection.endsWith(join("/", name)));
  const project = runtimeFolder ? dirname(dirname(collection)) : dirname(collection);
  return { file, collection, runtimeFolder, project, quirks: [...quirksAt(collection, file)] };
}

/**
 * Skills with the same `list` appear in one list of the runtime. `listings` is a cache, so that each runtime's
 * folder is read only once per run.
 */
export function checkPlacement(
  { file, collection, runtimeFolder, project, quirks }: ReturnType<typeof siteOf>,
  { folders, drops, manifests }: KnownRuntime,
  listings: Map<string, Listing>,
): { list: string; differences: Difference[] } {
  const isFatal = (quirk: Quirk): boolean => drops.includes(quirk);

  // A skill is installed if the runtime's folder has the skill itself, a link to it or an exact copy of it.
  const installs = folders.map((name) => join(project, name)).flatMap((root) => {
    const listing = listings.getOrInsertComputed(root, listingOf);
    if (!listing) return [];
    const flattened = root === collection ? [] : [join(root, basename(dirname(file)), basename(file))];
    const copies = [join(root, relative(collection, file)), ...flattened]
      .filter((other) => other === file || isCopy(file, other));
    const links = listing.get(realPathOrNothing(file)) ?? [];
    return [...new Set(links.concat(copies))].map((copy) => quirksAt(root, copy).find(isFatal));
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
  const quirk = quirks.find(isFatal);
  if (quirk && !isInManifest(project, dirname(file), manifests)) {
    const dropped = leftOut(quirk, 0);
    const effect = `${dropped.effect} Installing the whole folder would not help.`;
    differences.push({ ...dropped, ...misplaced, effect });
  }
  return { list: collection, differences };
}
