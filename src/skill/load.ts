import { discoverSkills } from "./discover.ts";
import { type ReadResult, readSkill } from "./read.ts";
import { createRegistry } from "./registry.ts";
import type { LoadProblem, SkillRegistry, SkillRoot } from "./skill.ts";

/** Never throws: each file that is left out is named in `problems`. */
export function loadRegistry(roots: SkillRoot[]): SkillRegistry {
  const { found, problems } = discoverSkills(roots);
  return registryOf(found.map(({ file, source }) => readSkill(file, source)), problems);
}

export function registryOf(results: ReadResult[], unsearched: LoadProblem[]): SkillRegistry {
  const skills = results.flatMap(({ skill }) => skill ?? []);
  return createRegistry(skills, unsearched.concat(results.flatMap(({ problems }) => problems)));
}
