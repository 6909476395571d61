/** Finds the skill that an author is working on, with its datasets and its neighbours. */
import type { Dataset } from "../eval/dataset/dataset.ts";
import { readDataset } from "../eval/dataset/read.ts";
import type { RunConfig } from "../eval/run/config.ts";
import { datasetsOf } from "../project/dataset_files.ts";
import type { Project } from "../project/settings.ts";
import { skillsUnderTest } from "../project/skills.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { displayPath } from "../support/files.ts";

/** How many of the router's top matches for a request count as competing for it. */
const RIVALS = 5;

/** What drafting and tuning both take. One cost limit covers the model that writes and the evals. */
export type AuthoringConfig = Pick<RunConfig, "includeSkills" | "maxCost" | "price" | "signal">;

/** Gives the named skill, and the registry of all the skills that it meets in an eval. */
export function openSkill(
  name: string,
  project: Project,
  includeSkills?: string[],
): { skill: Skill; registry: SkillRegistry } {
  const registry = skillsUnderTest(project, includeSkills);
  const skill = registry.get(name);
  if (skill.modelInvocable) return { skill, registry };
  throw new InputError(
    `${skill.name} has disable-model-invocation, so no request can make a model choose it.`,
  );
}

export function requireWritable({ name, source, archive }: Skill, remedy: string): void {
  const place = source === "bundled" ? "built in" : archive ? "in an archive" : undefined;
  if (place) throw new InputError(`${name} is ${place}, and cannot be changed. ${remedy}`);
}

export function datasetFilesOf(folders: string[]): string[] {
  return [...new Set(folders.flatMap(datasetsOf))];
}

/** Reads the valid datasets, and warns of the others unless they are in `alreadyReported`. */
export function readValidDatasets(
  files: string[],
  registry: SkillRegistry,
  { workingFolder, listener }: Project,
  alreadyReported: string[] = [],
): Dataset[] {
  return files.flatMap((file) => {
    const { dataset, problems: [problem] } = readDataset(file, registry, { workingFolder });
    if (problem && !alreadyReported.includes(file)) {
      listener?.warn(`${displayPath(file)} is left out: ${problem.message}`);
    }
    return problem ? [] : dataset;
  });
}

/**
 * The skills that a model is likeliest to confuse with this one, closest first. They are searched for by the skill's
 * `requests` too, so that they are found even if its description is vague.
 */
export async function neighboursOf(
  skill: Skill,
  requests: string[],
  { router }: Catalogue,
  count: number,
): Promise<Skill[]> {
  const votes = new Map<Skill, number>();
  for (const text of [`${skill.name}: ${skill.description}`, ...requests]) {
    const rivals = (await router.search(text, RIVALS + 1)).map((match) => match.skill)
      .filter((other) => other.name !== skill.name && other.modelInvocable);
    rivals.forEach((other, rank) => votes.set(other, (votes.get(other) ?? 0) + 1 / (rank + 1)));
  }
  return [...votes].sort(([, a], [, b]) => b - a).slice(0, count).map(([other]) => other);
}
