import { basename, resolve } from "node:path";
import { owningSkillFolder, stemOf } from "../../project/dataset_files.ts";
import { brokenSkill } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { isRecord } from "../../support/json.ts";
import { EVALUATORS } from "../evaluators/all.ts";
import { unchecked } from "../evaluators/unchecked.ts";
import { isPositional } from "../identity.ts";
import { type ReadContext, resolveSkill } from "./checks.ts";
import { type Case, type Caution, type Dataset, type DatasetProblem, skillsNamedBy } from "./dataset.ts";
import { foreignItems, readForeign } from "./foreign.ts";
import { readNative } from "./native.ts";
import { Source } from "./source.ts";

function owningSkill(file: string, registry: SkillRegistry): string | undefined {
  const folder = owningSkillFolder(file);
  if (folder === undefined) return undefined;
  const own = registry.skills.find((skill) => skill.folder === folder);
  return (own ?? registry.find(basename(folder)) ?? brokenSkill(registry, basename(folder)))?.name;
}

function declaredSkill(context: ReadContext): string | undefined {
  const { value } = context.source;
  const key = ["skill_name", "skill"].find((key) => isRecord(value) && typeof value[key] === "string");
  return key && resolveSkill(context, (value as Record<string, string>)[key]!, [key]);
}

/** A case says nothing about a skill that does not load. One that expects the skill fails by itself. */
function noteBrokenSkills({ checks }: Case, registry: SkillRegistry, owner?: string): void {
  if (checks.some(({ evaluator }) => evaluator === "SkillWasLoaded" || evaluator === "SkillsLoaded")) return;
  for (const name of new Set([owner ?? [], ...checks.map(skillsNamedBy)].flat())) {
    const broken = registry.find(name) ? undefined : brokenSkill(registry, name);
    if (broken) checks.push(unchecked(name, `the skill does not load. ${broken.reason}`, true));
  }
}

/**
 * Reads a dataset in any format. It may be run only if there are no problems. `skill` is the subject of trigger
 * queries, and `text` stands in for what the file holds.
 */
export function readDataset(
  path: string,
  registry: SkillRegistry,
  skill?: string,
  evaluators: ReadContext["evaluators"] = EVALUATORS,
  text?: string,
): { dataset: Dataset; problems: DatasetProblem[]; cautions: Caution[] } {
  const file = resolve(path);
  const source = new Source(file, text);
  const context = { source, registry, evaluators, warnings: new Set<string>() };
  const dataset: Dataset = {
    name: stemOf(file),
    file,
    skill: owningSkill(file, registry),
    cases: [],
    warnings: [],
  };
  const foreign = foreignItems(source.value);
  if (foreign) {
    dataset.skill = skill ?? dataset.skill ?? declaredSkill(context);
    dataset.cases = readForeign(context, foreign.items, foreign.path, dataset.skill);
    // These files have the same name in every skill.
    if (dataset.skill) dataset.name = `${dataset.skill}/${dataset.name}`;
  } else if (source.problems.length === 0) {
    const native = readNative(context);
    Object.assign(dataset, native, { name: native.name ?? dataset.name });
  }
  if (dataset.cases.length === 0 && source.problems.length === 0) {
    source.report([], "This dataset has no cases.", "Add one, or remove the file.");
  }
  for (const testCase of dataset.cases) noteBrokenSkills(testCase, registry, dataset.skill);
  dataset.warnings = [...context.warnings];
  return {
    dataset,
    problems: source.problems.sort((a, b) => a.line - b.line),
    cautions: source.cautions.sort((a, b) => a.line - b.line),
  };
}

/** Gives the line at which a case starts. Positions are slow to find, so they are not read with the cases. */
export function caseLinesOf(file: string): (name: string) => number | undefined {
  const source = new Source(file);
  const { value } = source;
  const { items, path } = foreignItems(value) ??
    { items: isRecord(value) && Array.isArray(value.cases) ? value.cases : [], path: ["cases"] };
  return (name) => {
    const named = items.findIndex((item) => isRecord(item) && String(item.id ?? item.name) === name);
    const index = named === -1 && isPositional(name) ? Number(/\d+$/.exec(name)) - 1 : named;
    return index in items ? source.lineOf([...path, index]) : undefined;
  };
}
