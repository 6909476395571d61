/** Finds the skill that an author is working on, with its datasets and its neighbours. */
import type { Case, Dataset } from "../eval/dataset/dataset.ts";
import { loadDatasets, NoCases } from "../eval/dataset/load.ts";
import { readDataset } from "../eval/dataset/read.ts";
import { ALL_EVALUATORS } from "../eval/evaluators/all.ts";
import type { RunConfig } from "../eval/run/config.ts";
import { datasetsOf } from "../project/dataset_files.ts";
import { findDatasets } from "../project/datasets.ts";
import type { Project } from "../project/settings.ts";
import { skillsUnderTest } from "../project/skills.ts";
import type { Catalogue } from "../routing/router.ts";
import { readDocument, type SkillDocument } from "../skill/document.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { displayPath } from "../support/files.ts";

/** How many of the router's top matches for a request count as competing for it. */
const RIVALS = 5;

type WantedCases = Pick<RunConfig, "dataset" | "filter" | "includeSkills">;

/** A case, with the dataset that has it. */
export interface FiledCase {
  testCase: Case;
  file: string;
}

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

/** SKILL.md as it is saved now, with its own line ends. The head is all that comes before the instructions. */
export function readSkillText({ file }: Skill): { document: SkillDocument; head: string; body: string } {
  const document = readDocument(file);
  const { text, bodyStart, hasByteOrderMark, fields, problems } = document;
  if (!fields) throw new InputError(`${displayPath(file)} no longer loads. ${problems[0]!.message}`);
  const head = (hasByteOrderMark ? "\ufeff" : "") + text.slice(0, bodyStart);
  return { document, head, body: text.slice(bodyStart) };
}

/** The datasets that `eval` would run for the skill, with only the cases that are about it. */
export function readOwnDatasets(
  skill: Skill,
  registry: SkillRegistry,
  wanted: WantedCases,
  project: Project,
): Dataset[] {
  const files = wanted.dataset
    ? findDatasets(project, wanted).sources.map(({ file }) => file)
    : datasetFilesOf([skill.folder, project.workingFolder]);
  const options = { ...project, skill: skill.name, filter: wanted.filter, onNotice: project.listener?.warn };
  try {
    return loadDatasets(files.map((file) => ({ file, registry })), options).map(({ dataset }) => dataset);
  } catch (error) {
    if (error instanceof NoCases && !wanted.filter) return [];
    throw error;
  }
}

/** The cases that check more than selection, and so depend on a skill's instructions. */
export function tasksIn(datasets: Dataset[]): FiledCase[] {
  const isTask = ({ isTrigger, unfilled, checks }: Case): boolean =>
    !isTrigger && !unfilled &&
    checks.some(({ evaluator }) => ALL_EVALUATORS.get(evaluator)!.group !== "selection");
  return datasets.flatMap(({ file, cases }) => cases.filter(isTask).map((testCase) => ({ testCase, file })));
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
