import { basename, dirname, join } from "node:path";
import { CODEX_SETTINGS } from "../../runtimes/table.ts";
import { discoverSkills } from "../../skill/discover.ts";
import { parseSkillDocument, readDocument, type SkillDocument } from "../../skill/document.ts";
import { linksOut } from "../../skill/files.ts";
import { SKILL_FILE } from "../../skill/folders.ts";
import { skillFromDocument } from "../../skill/read.ts";
import { createRegistry, withRequired } from "../../skill/registry.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { type ChangedPaths, routeTo } from "./changed_paths.ts";

export interface ChangedSkills {
  before: SkillRegistry;
  /** By name: the skills that changed in any way. */
  edited: Set<string>;
  /** By name, with what happened: those of them that a model or the router may now choose, or load, differently. */
  relisted: Map<string, string>;
  /** By name: those with an edit outside the body, which another runtime reads of every skill. */
  rekeyed: Set<string>;
}

const isSkillFile = (path: string): boolean => basename(path).toLowerCase() === SKILL_FILE.toLowerCase();
/** The others come with the program or the machine, and not with the change. */
const isOwn = ({ source }: Skill): boolean => source === "project" || source === "custom";

function parsed(text: string | undefined, file: string): Skill[] {
  const skill = text && skillFromDocument(parseSkillDocument(text), file, "project").skill;
  return skill ? [skill] : [];
}

/** The SKILL.md files that may have been skills, and are none now: deleted, broken, shadowed or unlinked. */
async function formerFiles(registry: SkillRegistry, roots: string[], paths: ChangedPaths): Promise<string[]> {
  const realOf = (path: string): string => routeTo(path).real;
  const realRoots = roots.map(realOf);
  const changed = paths.files.filter((file) => realRoots.some((root) => isInside(root, file)));
  const folders = [
    ...registry.skills.map(({ folder }) => realOf(folder)),
    ...changed.filter(isSkillFile).map(dirname),
  ];
  const files = [
    ...changed.filter(isSkillFile),
    ...registry.problems.map(({ file }) => isSkillFile(file) ? file : join(file, SKILL_FILE))
      .filter((file) => paths.has(file)),
  ];
  // What lies within a skill is no link to one.
  for (const path of changed.filter((file) => !folders.some((folder) => isInside(folder, dirname(file))))) {
    const target = await paths.targetBefore(path);
    if (target === undefined || !statOrNothing(dirname(target))) continue;
    const { found } = discoverSkills([{ path: target, source: "project" }]);
    files.push(join(target, SKILL_FILE), ...found.map(({ file }) => file));
  }
  const present = new Set(registry.skills.map(({ file }) => realOf(file)));
  return [...new Set(files.map(realOf))].filter((file) => !present.has(file));
}

async function registryBefore(
  registry: SkillRegistry,
  roots: string[],
  paths: ChangedPaths,
): Promise<SkillRegistry> {
  const shadowed = new Set(
    registry.problems.filter(({ kind }) => kind === "shadowed").map(({ file }) => routeTo(file).real),
  );
  const skills: Skill[] = [];
  // First, since one that is gone may have shadowed one that is here.
  for (const file of await formerFiles(registry, roots, paths)) {
    if (!shadowed.has(file)) skills.push(...parsed(await paths.textBefore(file), file));
  }
  for (const skill of registry.skills) {
    const isSame = !isOwn(skill) || !paths.has(skill.file);
    skills.push(...isSame ? [skill] : parsed(await paths.textBefore(skill.file), skill.file));
  }
  return createRegistry(skills);
}

/** All but the body that a model is told of a skill, or the router ranks it by. */
function listingOf({ description, whenToUse = "", tags, category, modelInvocable }: Skill): string {
  return JSON.stringify([`${description} ${whenToUse}`.trim().split(/\s+/), tags, category, modelInvocable]);
}

function requiredBy(skill: Skill, { find }: SkillRegistry): Set<string> {
  return new Set(withRequired([skill], find).values().map(({ name }) => name));
}

async function isRekeyed({ file, folder }: Skill, paths: ChangedPaths): Promise<boolean> {
  const headOf = ({ text, bodyStart }: SkillDocument): string =>
    text.slice(0, bodyStart).replaceAll("\r\n", "\n");
  if (paths.has(join(folder, CODEX_SETTINGS))) return true;
  return paths.has(file) &&
    headOf(parseSkillDocument(await paths.textBefore(file) ?? "")) !== headOf(readDocument(file));
}

/** `roots` are the folders that were searched for the skills. `tests` are the datasets, which are no part of one. */
export async function changedSkills(
  registry: SkillRegistry,
  roots: string[],
  tests: string[],
  paths: ChangedPaths,
): Promise<ChangedSkills> {
  const before = await registryBefore(registry, roots, paths);
  const old = new Map(before.skills.map((skill) => [skill.name, skill]));
  const realTests = new Set(tests.map((file) => routeTo(file).real));
  const [edited, rekeyed, relisted] = [new Set<string>(), new Set<string>(), new Map<string, string>()];
  for (const skill of registry.skills) {
    const { name, folder } = skill;
    const was = old.get(name);
    old.delete(name);
    if (!was) relisted.set(name, `${name} is new`);
    else if (listingOf(was) !== listingOf(skill)) relisted.set(name, `the description of ${name} changed`);
    if (!isOwn(skill)) continue;
    const testFolders = ["evals", "tests/evals"].map((path) => join(routeTo(folder).real, path));
    const isPart = (file: string): boolean =>
      !realTests.has(file) && !testFolders.some((path) => isInside(path, file));
    const places = [folder, ...linksOut(folder).map((link) => join(folder, link))];
    if (was !== skill || places.flatMap((place) => paths.at(place)).some(isPart)) edited.add(name);
    for (const other of was ? requiredBy(was, before).symmetricDifference(requiredBy(skill, registry)) : []) {
      if (!relisted.has(other)) relisted.set(other, `what ${name} requires changed`);
    }
    if (edited.has(name) && await isRekeyed(skill, paths)) rekeyed.add(name);
  }
  for (const name of old.keys()) relisted.set(name, `${name} is gone`);
  return { before, edited: edited.union(new Set(relisted.keys())), relisted, rekeyed };
}
