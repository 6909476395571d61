import { basename, dirname, join } from "node:path";
import { type EvalOptions, evaluate } from "../../eval/evaluate.ts";
import { EVALUATORS } from "../../eval/evaluators/all.ts";
import type { HeldResult } from "../../eval/result.ts";
import { mean } from "../../eval/statistics.ts";
import { copyFile } from "../../eval/workspace.ts";
import { ModelError } from "../../model/model.ts";
import { catalogueOf, type CatalogueOptions } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { readSkill } from "../../skill/read.ts";
import { createRegistry } from "../../skill/registry.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { isInside, removeFolder } from "../../support/files.ts";
import type { Budget } from "../../eval/limits.ts";
import { OverBudget, requireFunds } from "../writer.ts";
import type { Query } from "./queries.ts";
import { rewritten } from "./rewrite.ts";

export interface BenchOptions {
  skill: Skill;
  registry: SkillRegistry;
  routing?: CatalogueOptions;
  budget: Budget;
  /** How the queries are run. */
  run: Pick<EvalOptions, "solver" | "repeat" | "concurrency" | "env" | "signal" | "onResult" | "onNotice">;
}

/** The skill with one description, in a copy of its folder, which another runtime can install. */
export interface Variant {
  description: string;
  file: string;
  /** Absent if the copy does not load with that description. */
  catalogue?: Catalogue;
}

export interface Outcome {
  query: Query;
  /** The share of its runs in which the skill loaded, or stayed out, as it should. Absent if no run could tell. */
  right?: number;
}

/** Runs queries against descriptions, each pair only once. The skill's own folder is never touched. */
export class Bench implements Disposable {
  trials = 0;
  readonly #root: string = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-tune-" }));
  readonly #known = new Map<Variant, Map<Query, Outcome>>();

  constructor(private readonly options: BenchOptions) {}

  variant(description: string): Variant {
    const { skill, registry, routing } = this.options;
    const folder = join(this.#root, `${this.#known.size}`, basename(skill.folder));
    const file = join(folder, basename(skill.file));
    const nested = registry.skills.filter((other) => other !== skill && isInside(skill.folder, other.folder));
    Deno.mkdirSync(folder, { recursive: true });
    for (const path of listSkillFiles(skill)) {
      if (nested.some((other) => isInside(other.folder, join(skill.folder, path)))) continue;
      Deno.mkdirSync(dirname(join(folder, path)), { recursive: true });
      copyFile(join(skill.folder, path), join(folder, path));
    }
    Deno.writeTextFileSync(file, rewritten(skill, description).after);
    const copy = readSkill(file, skill.source).skill;
    const skills = copy?.description === description &&
      registry.skills.map((other) => other === skill ? copy : other);
    const catalogue = skills ? catalogueOf(createRegistry(skills, registry.problems), routing) : undefined;
    const variant = { description, file, catalogue };
    this.#known.set(variant, new Map());
    return variant;
  }

  async outcomes(variant: Variant, queries: Query[]): Promise<Outcome[]> {
    const known = this.#known.get(variant)!;
    let fault: string | null = null;
    // One more try, so that a passing fault does not cost all that has been paid for.
    for (let round = 0; round < 2; round++) {
      const left = queries.filter((query) => !known.has(query));
      for (const [query, results] of await this.#run(variant, left)) {
        const failed = results.find(({ status }) => status === "error");
        if (failed) fault = failed.reason;
        else known.set(query, outcomeOf(query, results, this.options.skill.name));
      }
    }
    if (queries.every((query) => known.has(query))) return queries.map((query) => known.get(query)!);
    throw new ModelError(
      "bad_reply",
      `A query ended in an error twice, so nothing can be concluded. ${fault}`,
    );
  }

  async #run({ catalogue }: Variant, queries: Query[]): Promise<Map<Query, HeldResult[]>> {
    if (queries.length === 0) return new Map();
    const { skill, budget, run: shared } = this.options;
    requireFunds(budget);
    const cases = queries.map(({ testCase }, index) => ({ ...testCase, name: `${index}` }));
    const datasets = [...new Set(queries.map(({ file }) => file))].map((file) => ({
      dataset: { name: file, file, cases: cases.filter((_, at) => queries[at]!.file === file), warnings: [] },
      catalogue: catalogue!,
      evaluators: EVALUATORS,
    }));
    const run = await evaluate({
      ...shared,
      datasets,
      selectionOnly: true,
      maxCost: budget.left,
      price: budget.price,
      withheld: [join(skill.folder, "evals")],
    });
    shared.signal?.throwIfAborted();
    this.trials += run.trials.length;
    budget.spent += run.dollarsSpent;
    if (run.ending === "cost_reached" || run.ending === "cost_unknown") throw new OverBudget(run.ending);
    return Map.groupBy(run.trials, ({ name }) => queries[Number(name)]!);
  }

  [Symbol.dispose](): void {
    removeFolder(this.#root);
  }
}

/** A run that was cut short, or that the runtime hid, tells only if the skill had loaded by then. */
function outcomeOf(query: Query, results: HeldResult[], skill: string): Outcome {
  const told = results.filter(({ status, stage, skills_loaded }) =>
    skills_loaded.includes(skill) || (status !== "skipped" && stage !== "limit_reached")
  );
  const rights = told.map(({ skills_loaded }) =>
    skills_loaded.includes(skill) === (query.label === "trigger")
  );
  return { query, right: told.length > 0 ? mean(rights.map(Number)) : undefined };
}
