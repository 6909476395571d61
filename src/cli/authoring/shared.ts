import type { Dataset } from "../../eval/dataset/dataset.ts";
import { readDataset } from "../../eval/dataset/read.ts";
import { datasetFilesBelow, evalsFoldersIn } from "../../project/dataset_files.ts";
import type { Settings } from "../../project/settings.ts";
import { skillsUnderTest } from "../../project/skills.ts";
import { isUnpacked } from "../../skill/archive.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import type { EvalFlags } from "../eval/flags.ts";
import { warn } from "../output.ts";
import type { ModelFlags } from "../usage/shared.ts";

export type AuthoringFlags =
  & ModelFlags
  & Pick<EvalFlags, "skillsDir" | "includeSkills" | "maxCost" | "price">;

/** A skill, among those that it meets in an eval. */
export function openSkill(
  name: string,
  settings: Settings,
  { includeSkills = [] }: AuthoringFlags,
): { skill: Skill; registry: SkillRegistry } {
  const registry = skillsUnderTest(settings, includeSkills);
  const skill = registry.get(name);
  if (skill.modelInvocable) return { skill, registry };
  throw new InputError(
    `${skill.name} has disable-model-invocation, so no request can make a model choose it.`,
  );
}

export function requireWritable({ name, source, folder }: Skill, remedy: string): void {
  const place = source === "bundled" ? "built in" : isUnpacked(folder) ? "in an archive" : undefined;
  if (place) throw new InputError(`${name} is ${place}, and cannot be changed. ${remedy}`);
}

/** The datasets of these folders' `evals`. One with a mistake is left out, with a warning unless it is among `read`. */
export function datasetsOf(folders: string[], registry: SkillRegistry, read: string[] = []): Dataset[] {
  const files = folders.flatMap(evalsFoldersIn).flatMap(datasetFilesBelow);
  return [...new Set(files)].flatMap((file) => {
    const { dataset, problems } = readDataset(file, registry);
    if (problems.length === 0) return dataset;
    if (!read.includes(file)) warn(`${displayPath(file)} is left out: ${problems[0]!.message}`);
    return [];
  });
}
