/** Finds the cases that say whether a skill must load, and splits them in three. */
import { type Check, type Dataset, keyNotFollowed, skillsNamedBy } from "../../eval/dataset/dataset.ts";
import { hashOf } from "../../eval/trial/hash.ts";
import { type WantedDatasets } from "../../project/datasets.ts";
import type { Project } from "../../project/settings.ts";
import { withRequired } from "../../skill/registry.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { nearDuplicates } from "../../validate/near_duplicates.ts";
import { datasetFilesOf, type FiledCase, readOwnDatasets, readValidDatasets } from "../skill.ts";

/** Prompts that share this fraction of their words are duplicates, and would leak between the splits. */
const SAME_QUERY = 0.8;
/** Queries are assigned to these parts in turn. Half are held out, to tell a gain from noise. */
const SPLIT_CYCLE = ["heldOut", "propose", "heldOut", "choose"] as const;

/** A `task` is a whole case. The others are cut down to what they say of the skill's selection. */
export interface Query extends FiledCase {
  /** A `neighbour` query expects another skill, or comes from another skill's dataset and expects none. */
  label: "trigger" | "near_miss" | "neighbour" | "task";
  prompt: string;
  /** The other skill, if there is one. */
  meantFor?: string;
}

export type Splits = Record<typeof SPLIT_CYCLE[number], Query[]>;

/** What a case says about the skill, and the one check that tests it. A case that says nothing has no label. */
function labelOf(
  checks: Check[],
  skill: Skill,
  { find }: SkillRegistry,
): (Pick<Query, "label" | "meantFor"> & { check: Check }) | undefined {
  const wanting = checks.filter(({ evaluator }) => ["SkillWasLoaded", "SkillsLoaded"].includes(evaluator));
  const wanted = wanting.flatMap(skillsNamedBy);
  const loads = (skill_name: string): Check => ({ evaluator: "SkillWasLoaded", args: { skill_name } });
  const isRequired = wanting.some(({ args }) =>
    [args.skill_name, args.skill_names].flat().includes(skill.name)
  );
  if (isRequired) return { label: "trigger", check: loads(skill.name) };
  // Where the skill is an alternative to the expected one, or is required by it, it may load or not.
  if (withRequired(wanted.flatMap((name) => find(name) ?? []), find).has(skill)) return undefined;
  const [meantFor] = wanted;
  if (meantFor) return { label: "neighbour", meantFor, check: loads(meantFor) };
  const isForbidden = wanting.length > 0 ||
    checks.some(({ evaluator, args }) =>
      evaluator === "NoSkillLoaded" || (evaluator === "SkillNotLoaded" && args.skill_name === skill.name)
    );
  const check = { evaluator: "SkillNotLoaded", args: { skill_name: skill.name } };
  return isForbidden ? { label: "near_miss", check } : undefined;
}

function queriesIn(datasets: Dataset[], skill: Skill, registry: SkillRegistry): Query[] {
  return datasets.flatMap(({ file, cases }) =>
    cases.flatMap((testCase): Query[] => {
      // A query is a prompt by itself, so it takes no check of a single turn, and no case that needs more.
      if (testCase.unfilled || keyNotFollowed(testCase)) return [];
      const found = labelOf(testCase.checks.filter(({ turn }) => !turn), skill, registry);
      if (!found) return [];
      const { check, ...label } = found;
      const prompt = (testCase.asWritten ?? testCase.turns).join("\n");
      return [{ ...label, prompt, file, testCase: { ...testCase, checks: [check] } }];
    })
  );
}

/**
 * The skill's own queries come from the datasets that `eval` would run for it, and those that are meant for other
 * skills from every dataset. Repeats are left out.
 */
export function readQueries(
  skill: Skill,
  registry: SkillRegistry,
  wanted: WantedDatasets,
  project: Project,
): Query[] {
  const own = readOwnDatasets(skill, registry, wanted, project);
  if (own.length === 0) {
    throw new InputError(
      `${skill.name} has no dataset with a case about it. "agent skills draft" writes one.`,
    );
  }
  const everywhere = datasetFilesOf([project.workingFolder, ...registry.skills.map(({ folder }) => folder)]);
  const all = readValidDatasets(everywhere, registry, project, own.map(({ file }) => file));
  const labelled = (kind: Query["label"], datasets: Dataset[]): Query[] =>
    queriesIn(datasets, skill, registry).filter(({ label }) => label === kind);
  const unwanted = [
    // Neighbours come first, so that this stricter test is kept when a near miss duplicates it.
    ...labelled("neighbour", [...own, ...all]),
    ...labelled("near_miss", own),
    ...labelled("near_miss", all).map((query): Query => ({ ...query, label: "neighbour" })),
  ];
  // Similar prompts of opposite kinds, such as "pdf to docx" and "docx to pdf", are good tests and are kept.
  return [labelled("trigger", own), unwanted].flatMap(withoutRepeats);
}

function withoutRepeats(queries: Query[]): Query[] {
  const repeats = new Set(
    nearDuplicates(queries.map(({ prompt }) => prompt), SAME_QUERY).map(({ index }) => index),
  );
  return queries.filter((_, index) => !repeats.has(index));
}

/** Splits the skill's own queries in three, each with the same mix, whatever their order in the files. */
export function split(queries: Query[]): Splits {
  const splits: Splits = { propose: [], choose: [], heldOut: [] };
  for (const label of ["trigger", "near_miss", "task"]) {
    queries.filter((query) => query.label === label).map((query) => ({ query, key: hashOf(query.prompt) }))
      .sort((a, b) => a.key < b.key ? -1 : 1)
      .forEach(({ query }, index) => splits[SPLIT_CYCLE[index % SPLIT_CYCLE.length]!].push(query));
  }
  return splits;
}
