/** Finds the skills that are not being checked, but that the checked skills and datasets may name. */
import { dirname, join } from "node:path";
import { BUNDLED_SKILLS } from "../project/bundled.ts";
import { discoverSkills } from "../skill/discover.ts";
import { readFolder, SKILL_FILE } from "../skill/folders.ts";
import { loadRegistry } from "../skill/load.ts";
import { readSkill } from "../skill/read.ts";
import { withRequired } from "../skill/registry.ts";
import { inheritedRoots, ownRoots } from "../skill/roots.ts";
import type { Skill, SkillRoot } from "../skill/skill.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { collectionOf } from "./paths.ts";
import type { Scope } from "./scope.ts";

/** Only direct children count, since the folder above a lone skill may be a whole home folder. */
export function skillsDirectlyIn(folder: string): string[] {
  try {
    return readFolder(folder, "").map(({ name }) => join(folder, name))
      .filter((path) => statOrNothing(join(path, SKILL_FILE)));
  } catch {
    return [];
  }
}

/** The project's skills and the bundled ones. As in `eval`, an inherited skill counts only if it is required. */
function usualSurroundings(
  { project: { workingFolder, homeFolder } }: Scope,
  checked: readonly Skill[],
): SkillRoot[] {
  const inherited = loadRegistry(inheritedRoots(workingFolder, homeFolder));
  const required = [...withRequired(checked, inherited.find)].slice(checked.length);
  return [
    ...ownRoots(workingFolder),
    ...required.map(({ folder, source }) => ({ path: folder, source })),
    { path: BUNDLED_SKILLS, source: "bundled" },
  ];
}

export function loadNeighbours(scope: Scope, checked: readonly Skill[]): Skill[] {
  const { skillFiles, searched, surroundings = usualSurroundings(scope, checked) } = scope;
  const isUnsearched = (path: string): boolean => !searched.some((folder) => isInside(folder, path));
  const parents = [...new Set(skillFiles.map((file) => dirname(dirname(file))))].filter(isUnsearched);
  const siblings = parents.flatMap((parent) => collectionOf(join(parent, "any")) || skillsDirectlyIn(parent));
  const roots = [...siblings.map((path): SkillRoot => ({ path, source: "project" })), ...surroundings];
  const own = new Set(skillFiles);
  return discoverSkills(roots.filter(({ path }) => isUnsearched(path))).found
    .flatMap(({ file, source }) => own.has(file) ? [] : readSkill(file, source).skill ?? []);
}
