import type { Case } from "../../eval/dataset/dataset.ts";
import { dryRun } from "../../eval/dry_run.ts";
import { EVALUATORS } from "../../eval/evaluators/all.ts";
import { NO_GRANTS } from "../../eval/solver.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { createRegistry } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import type { Task } from "./ask.ts";

/** A right answer may put anything longer in other words or with other values, and any answer may hold something shorter by chance. */
const MOST_WORDS = 2;
const FEWEST_CHARACTERS = 3;
const MOST_TERMS = 2;

/** The terms that are worth a check: the skill has them, and a dry run cannot pass on them. */
export async function tellingTerms({ request, key_terms }: Task, skill: Skill): Promise<string[]> {
  const text = skill.body.toLowerCase();
  // The agent reads these, and need not name them.
  const files = listSkillFiles(skill);
  const terms = [...new Set(key_terms.map((term) => term.trim().replace(/^`+|`+$/g, "")))].filter((term) =>
    term.length >= FEWEST_CHARACTERS && term.split(/\s+/).length <= MOST_WORDS &&
    text.includes(term.toLowerCase()) && !files.includes(term)
  );
  // Each alone: beside a check of selection or a judge, none would ever be vacuous.
  const cases = terms.map((term): Case => ({
    name: term,
    turns: [request],
    files: [],
    env: {},
    checks: [{ evaluator: "ResponseContains", args: { text: term } }],
  }));
  const tried = await dryRun({
    datasets: [{
      dataset: { name: skill.name, file: skill.file, cases, warnings: [] },
      catalogue: catalogueOf(createRegistry([])),
      evaluators: EVALUATORS,
    }],
  }, NO_GRANTS);
  return tried.cases.filter(({ vacuous }) => !vacuous).map(({ name }) => name).slice(0, MOST_TERMS);
}
