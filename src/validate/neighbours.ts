import { dirname, join } from "node:path";
import { discoverSkills } from "../skill/discover.ts";
import { readFolder, SKILL_FILE } from "../skill/folders.ts";
import { readSkill } from "../skill/read.ts";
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

/** The skills that are not being checked, but that the checked ones and the datasets may name. */
export function loadNeighbours({ skillFiles, searched }: Scope, surroundings: SkillRoot[]): Skill[] {
  const isUnsearched = (path: string): boolean => !searched.some((folder) => isInside(folder, path));
  const parents = [...new Set(skillFiles.map((file) => dirname(dirname(file))))].filter(isUnsearched);
  const siblings = parents.flatMap((parent) => collectionOf(join(parent, "any")) || skillsDirectlyIn(parent));
  const roots = [...siblings.map((path): SkillRoot => ({ path, source: "project" })), ...surroundings];
  const checked = new Set(skillFiles);
  return discoverSkills(roots.filter(({ path }) => isUnsearched(path))).found
    .flatMap(({ file, source }) => checked.has(file) ? [] : readSkill(file, source).skill ?? []);
}
