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
import { OverBudget, requireFunds } from "../writer.ts";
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
  /** The queries that have been run, so that none is paid for twice. */
  outcomes: Map<Query, Outcome>;
}

/** A SKILL.md as it is, and with another description. Every other byte stays. */
export function rewritten(skill: Skill, description: string): { before: string; after: string } {
  const document = readDocument(skill.file);
  const { text, fields = [], hasByteOrderMark } = document;
  if (textOf(document, "description") !== skill.description) {
    throw new InputError(
      `The description in ${displayPath(skill.file)} was edited meanwhile. Run this again.`,
    );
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
    const skills = copy?.description === description &&
      registry.skills.map((other) => other === skill ? copy : other);
    const catalogue = skills ? catalogueOf(createRegistry(skills, registry.problems), routing) : undefined;
    return { description, file, catalogue, outcomes: new Map() };
  }

  async test({ catalogue, outcomes }: SkillCopy, queries: Query[]): Promise<Outcome[]> {
    let fault: string | null = null;
    // A query that ends in an error gets a second try, so that a passing fault does not waste what has been paid for.
    for (let round = 0; round < 2; round++) {
      const left = queries.filter((query) => !outcomes.has(query));
      for (const [query, results] of left.length > 0 ? await this.#run(catalogue!, left) : []) {
        const failed = results.find(({ status }) => status === "error");
        if (failed) fault = failed.reason;
        else outcomes.set(query, outcomeOf(query, results, this.options.skill.name));
      }
    }
    if (queries.every((query) => outcomes.has(query))) return queries.map((query) => outcomes.get(query)!);
    throw new ModelError(
      "bad_reply",
      `A query ended in an error twice, so nothing can be concluded. ${fault}`,
    );
  }

  async #run(catalogue: Catalogue, queries: Query[]): Promise<Map<Query, HeldResult[]>> {
    const { skill, budget, run } = this.options;
    requireFunds(budget);
    const cases = queries.map(({ testCase }, index) => ({ ...testCase, name: `${index}` }));
    const datasets = [...Map.groupBy(cases, (_, index) => queries[index]!.file)].map(([file, cases]) => (
      { dataset: { name: file, file, cases, warnings: [] }, catalogue, evaluators: EVALUATORS }
    ));
    const withheld = [join(skill.folder, "evals")];
    const runs = await evaluateVariants({
      ...run,
      datasets,
      withheld,
      selectionOnly: true,
      maxCost: budget.left,
    });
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

/** A run that was cut short, or in which the runtime hid its choice, counts only if the skill had loaded. */
function outcomeOf(query: Query, results: HeldResult[], skill: string): Outcome {
  const rights = results.flatMap(({ status, stage, skills_loaded }) => {
    const hasLoaded = skills_loaded.includes(skill);
    if (!hasLoaded && (status === "skipped" || stage === "limit_reached")) return [];
    return Number(hasLoaded === (query.label === "trigger"));
  });
  return { query, right: rights.length > 0 ? mean(rights) : undefined };
}
