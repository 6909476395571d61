/** Tries descriptions on queries, in temporary copies of the skill. Its own folder is never touched. */
import { basename, dirname, join } from "node:path";
import { EVALUATORS } from "../../eval/evaluators/all.ts";
import type { HeldResult } from "../../eval/log/result.ts";
import type { Budget } from "../../eval/run/limits.ts";
import { evaluateVariants, type VariantOptions } from "../../eval/run/variants.ts";
import { mean } from "../../eval/summary/statistics.ts";
import { copyFile } from "../../eval/workspace/workspace.ts";
import { ModelError } from "../../model/model.ts";
import { catalogueOf, type CatalogueOptions } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { readDocument, textOf } from "../../skill/document.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { findField } from "../../skill/front_matter.ts";
import { readSkill } from "../../skill/load.ts";
import { createRegistry } from "../../skill/registry.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, isInside, removeFolder } from "../../support/files.ts";
import { quote } from "../../validate/edits.ts";
import { OverBudget, requireBudget } from "../writer.ts";
import type { Query } from "./queries.ts";
import type { Outcome } from "./verdict.ts";

export interface TesterOptions {
  skill: Skill;
  registry: SkillRegistry;
  routing: CatalogueOptions;
  budget: Budget;
  /** How the queries are run. */
  run: Omit<VariantOptions, "datasets">;
}

/** The skill with one description, in a folder of its own, which another runtime can install. */
export interface SkillCopy {
  description: string;
  file: string;
  /** Absent if the copy does not load with that description. */
  catalogue?: Catalogue;
  /** A cache of results, so that no query is paid for twice. */
  outcomes: Map<Query, Outcome>;
}

/** Returns the text of SKILL.md before and after replacing its description. Nothing else changes. */
export function rewritten(skill: Skill, description: string): { before: string; after: string } {
  const document = readDocument(skill.file);
  const { text, fields = [], hasByteOrderMark } = document;
  if (textOf(document, "description") !== skill.description) {
    const file = displayPath(skill.file);
    throw new InputError(`The description in ${file} was edited meanwhile. Run this again.`);
  }
  const { valueStart, valueEnd } = findField(fields, "description")!;
  // The range of a YAML block includes its last line break, which has to stay.
  const end = valueStart + text.slice(valueStart, valueEnd).trimEnd().length;
  const mark = hasByteOrderMark ? "\ufeff" : "";
  const before = mark + text;
  if (description === skill.description) return { before, after: before };
  return { before, after: mark + text.slice(0, valueStart) + quote(description) + text.slice(end) };
}

export class DescriptionTester implements Disposable {
  trials = 0;
  readonly #root: string = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-tune-" }));
  #copies = 0;

  constructor(private readonly options: TesterOptions) {}

  copyWith(description: string): SkillCopy {
    const { skill, registry, routing } = this.options;
    const folder = join(this.#root, `${this.#copies++}`, basename(skill.folder));
    const file = join(folder, basename(skill.file));
    const nested = registry.skills.filter((other) => other !== skill && isInside(skill.folder, other.folder));
    Deno.mkdirSync(folder, { recursive: true });
    for (const path of listSkillFiles(skill)) {
      if (nested.some((other) => isInside(other.folder, join(skill.folder, path)))) continue;
      Deno.mkdirSync(dirname(join(folder, path)), { recursive: true });
      copyFile(join(skill.folder, path), join(folder, path));
    }
    Deno.writeTextFileSync(file, rewritten(skill, description).after);
    const copy = readSkill({ file, source: skill.source }).skill;
    if (copy?.description !== description) return { description, file, outcomes: new Map() };
    const skills = registry.skills.map((other) => other === skill ? copy : other);
    const catalogue = catalogueOf(createRegistry(skills, registry.problems), routing);
    return { description, file, catalogue, outcomes: new Map() };
  }

  async test({ catalogue, outcomes }: SkillCopy, queries: Query[]): Promise<Outcome[]> {
    let lastError: string | null = null;
    // A query that ends in an error is retried once, so that a transient error does not waste the whole run.
    for (let round = 0; round < 2; round++) {
      const left = queries.filter((query) => !outcomes.has(query));
      if (left.length === 0) break;
      const resultsByQuery = await this.#run(catalogue!, left);
      for (const [query, results] of resultsByQuery) {
        const failed = results.find(({ status }) => status === "error");
        if (failed) lastError = failed.reason;
        else outcomes.set(query, outcomeOf(query, results, this.options.skill.name));
      }
    }
    if (queries.every((query) => outcomes.has(query))) return queries.map((query) => outcomes.get(query)!);
    const message = `A query ended in an error twice, so nothing can be concluded. ${lastError}`;
    throw new ModelError("bad_reply", message);
  }

  async #run(catalogue: Catalogue, queries: Query[]): Promise<Map<Query, HeldResult[]>> {
    const { skill, budget, run } = this.options;
    requireBudget(budget);
    const cases = queries.map(({ testCase }, index) => ({ ...testCase, name: `${index}` }));
    const datasets = [...Map.groupBy(cases, (_, index) => queries[index]!.file)].map(([file, cases]) => (
      { dataset: { name: file, file, cases, warnings: [] }, catalogue, evaluators: EVALUATORS }
    ));
    const withheld = [join(skill.folder, "evals")];
    const maxCost = budget.left;
    const runs = await evaluateVariants({ ...run, datasets, withheld, selectionOnly: true, maxCost });
    const { trials, dollarsSpent, ending } = runs[0]!;
    this.trials += trials.length;
    budget.spent += dollarsSpent;
    if (ending === "cost_reached" || ending === "cost_unknown") throw new OverBudget(ending);
    return Map.groupBy(trials, ({ name }) => queries[Number(name)]!);
  }

  [Symbol.dispose](): void {
    removeFolder(this.#root);
  }
}

/** Scores each run 1 or 0. A run that was cut short or skipped before the skill loaded is left out. */
function outcomeOf(query: Query, results: HeldResult[], skill: string): Outcome {
  const shouldLoad = query.label === "trigger";
  const scores = results.flatMap(({ status, stage, skills_loaded }) => {
    const hasLoaded = skills_loaded.includes(skill);
    if (!hasLoaded && (status === "skipped" || stage === "limit_reached")) return [];
    return hasLoaded === shouldLoad ? 1 : 0;
  });
  return { query, right: scores.length > 0 ? mean(scores) : undefined };
}
