import { discoverSkills } from "./discover.ts";
import { readSkill } from "./read.ts";
import { createRegistry } from "./registry.ts";
import type { SkillRegistry, SkillRoot } from "./skill.ts";

/** Never throws: each file that is left out is named in `problems`. */
export function loadRegistry(roots: SkillRoot[]): SkillRegistry {
  const { found, problems } = discoverSkills(roots);
  const results = found.map(({ file, source }) => readSkill(file, source));
  return createRegistry(
    results.flatMap(({ skill }) => skill ?? []),
    problems.concat(results.flatMap((result) => result.problems)),
  );
}
