import { type Case, type Check, type Dataset, skillsNamedBy } from "../../eval/dataset/dataset.ts";
import { hashOf } from "../../eval/hash.ts";
import { withRequired } from "../../skill/registry.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { nearDuplicates } from "../../validate/near_duplicates.ts";

/** Prompts this alike are one query: in two parts, one would give the other away. */
const SAME_QUERY = 0.8;
/** Half is held out, since it takes that many to tell a gain from noise. */
const DEAL = ["heldOut", "propose", "heldOut", "choose"] as const;

/** A case, cut down to what it says of the skill's selection. */
export interface Query {
  /** `neighbour`: it is meant for another skill, or another's dataset wants none for it. */
  label: "trigger" | "near_miss" | "neighbour";
  prompt: string;
  /** The other skill. */
  meantFor?: string;
  testCase: Case;
  /** The dataset that has it. */
  file: string;
}

export type Parts = Record<typeof DEAL[number], Query[]>;

function labelOf(
  { checks }: Case,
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
  // As another's alternative or requirement, it may load or not.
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
      const found = testCase.unfilled ? undefined : labelOf(testCase, skill, registry);
      if (!found) return [];
      const { check, ...label } = found;
      const prompt = (testCase.asWritten ?? testCase.turns).join("\n");
      return [{ ...label, prompt, file, testCase: { ...testCase, checks: [check] } }];
    })
  );
}

/** The skill's queries in `own`, and those that are meant for other skills in either. Repeats are left out. */
export function queriesAbout(skill: Skill, own: Dataset[], all: Dataset[], registry: SkillRegistry): Query[] {
  const labelled = (wanted: Query["label"], datasets: Dataset[]): Query[] =>
    queriesIn(datasets, skill, registry).filter(({ label }) => label === wanted);
  const unwanted = [
    // Of a near miss and a neighbour's query that are alike, the stricter stays.
    ...labelled("neighbour", [...own, ...all]),
    ...labelled("near_miss", own),
    ...labelled("near_miss", all).map((query): Query => ({ ...query, label: "neighbour" })),
  ];
  // Across the two, alike words are the sharpest test: "pdf to docx" and "docx to pdf".
  return [labelled("trigger", own), unwanted].flatMap(withoutRepeats);
}

function withoutRepeats(queries: Query[]): Query[] {
  const repeats = new Set(
    nearDuplicates(queries.map(({ prompt }) => prompt), SAME_QUERY).map(({ index }) => index),
  );
  return queries.filter((_, index) => !repeats.has(index));
}

/** Deals the skill's own queries into three parts with the same mix, whatever their order in the files. */
export function split(queries: Query[]): Parts {
  const parts: Parts = { propose: [], choose: [], heldOut: [] };
  for (const label of ["trigger", "near_miss"]) {
    queries.filter((query) => query.label === label).map((query) => ({ query, key: hashOf(query.prompt) }))
      .sort((a, b) => a.key < b.key ? -1 : 1)
      .forEach(({ query }, index) => parts[DEAL[index % DEAL.length]!].push(query));
  }
  return parts;
}
