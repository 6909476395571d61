import { invocableSkills, MAX_NAMES, shortlist } from "../../agent/listing.ts";
import type { ChangedSkills } from "../../project/changed_skills.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { withRequired } from "../../skill/registry.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { type Case, skillsNamedBy } from "../dataset/dataset.ts";
import type { Suite } from "../dataset/load.ts";
import { forbids } from "../evaluators/evaluator.ts";
import { type Dependencies, restsOn, SEARCHES } from "../recording/dependencies.ts";

/** How many of the router's best matches count as close. */
const CLOSEST = 3;
/** The least share of the best score that keeps a skill in the running for a prompt. */
const CONTENDER_SHARE = 1 / 3;
/** The same for a neighbour, where the best score is a skill's own on its own description. */
const NEIGHBOUR_SHARE = 0.1;

async function closest({ router }: Catalogue, text: string, count: number, share: number): Promise<string[]> {
  const matches = await router.search(text, count);
  return matches.filter(({ score }) => score >= matches[0]!.score * share).map(({ skill }) => skill.name);
}

/** The skills that a case is a test of, and all that it names. */
function skillsOf({ checks }: Case, { dataset, evaluators }: Omit<Suite, "catalogue">) {
  const asking = checks.filter(({ evaluator, args }) => !forbids(evaluators.get(evaluator)!, args));
  const wanted = [...dataset.skill ? [dataset.skill] : [], ...asking.flatMap(skillsNamedBy)];
  const named = checks.flatMap(skillsNamedBy);
  return { own: wanted.length > 0 ? wanted : named, named };
}

/** Tells which cases the changes to skills can reach. */
export class Reach {
  /** By skill: why all of its cases run. */
  readonly #skills = new Map<string, string>();
  /** Now and before. They rank by words alone, which needs no model. */
  readonly #catalogues: Catalogue[];

  private constructor(registry: SkillRegistry, private readonly changed: ChangedSkills) {
    this.#catalogues = [registry, changed.before].map((skills) => catalogueOf(skills));
  }

  static async of(registry: SkillRegistry, changed: ChangedSkills): Promise<Reach> {
    const reach = new Reach(registry, changed);
    for (const name of changed.edited) {
      reach.#add(name, changed.listingChanges.get(name) ?? `${name} changed`);
    }
    for (const catalogue of reach.#catalogues) {
      for (const skill of catalogue.registry.skills) reach.#addIfRequiring(skill, catalogue.registry);
    }
    for (const catalogue of reach.#catalogues) await reach.#addNeighbours(catalogue);
    return reach;
  }

  /** Why a case has to run, if it has to. */
  async why(testCase: Case, suite: Omit<Suite, "catalogue">): Promise<string | undefined> {
    const { edited, listingChanges } = this.changed;
    const { own, named } = skillsOf(testCase, suite);
    const direct = [
      ...own.map((name) => this.#skills.get(name)),
      ...named.map((name) => listingChanges.get(name)),
    ];
    const reason = direct.find(Boolean) ?? await this.#contest(testCase);
    if (reason || edited.size === 0 || own.length > 0) return reason;
    const wantsNone = testCase.checks.some(({ evaluator }) =>
      suite.evaluators.get(evaluator)!.group === "selection"
    );
    return wantsNone ? undefined : "it names no skill, so it may use one that changed";
  }

  /** A tape knows which skills a case really met. */
  async whyRecorded({ turns }: Case, tape: Dependencies): Promise<string | undefined> {
    const { edited, listingChanges, frontMatterEdited, before } = this.changed;
    const used = [...edited].find((name) =>
      restsOn(tape, name, "content") ||
      (frontMatterEdited.has(name) && restsOn(tape, name, "front matter")) ||
      (listingChanges.has(name) && restsOn(tape, name, "description"))
    );
    if (used) return `${listingChanges.get(used) ?? `${used} changed`}, and the case's recording rests on it`;
    if (SEARCHES in tape) return "a skill changed, and the case's recording rests on a search of them all";
    const listed = before.skills.filter(({ modelInvocable }) => modelInvocable);
    const sawAll = listed.every(({ name }) =>
      restsOn(tape, name, "description") || restsOn(tape, name, "front matter")
    );
    // A shortlist may be empty, and few enough skills are also listed by name.
    const differs = this.#namesDiffer(sawAll ? Infinity : MAX_NAMES) ||
      (!sawAll && await this.#shortlistDiffers(turns));
    return differs ? "the list of skills in the case's recording changed" : undefined;
  }

  /** Past `most`, they are not shown. */
  #namesDiffer(most: number): boolean {
    const [now, before] = this.#catalogues.map((catalogue) =>
      new Set(invocableSkills(catalogue).map(({ name }) => name))
    );
    return Math.min(now!.size, before!.size) <= most && now!.symmetricDifference(before!).size > 0;
  }

  /** Bodies count in a ranking too, and any edit shifts the weight of its words for every skill. */
  async #shortlistDiffers(turns: string[]): Promise<boolean> {
    const lists = this.#catalogues.map(async (catalogue) => {
      const skills = await Promise.all(
        turns.map((turn) => shortlist(catalogue, turn, { budget: Infinity, recent: [] })),
      );
      return skills.flat().map(({ name }) => name).join();
    });
    return new Set(await Promise.all(lists)).size > 1;
  }

  #add(name: string, why: string): void {
    if (!this.#skills.has(name)) this.#skills.set(name, why);
  }

  #addIfRequiring(skill: Skill, registry: SkillRegistry): void {
    const required = [...withRequired([skill], registry.find)].find(({ name }) =>
      this.changed.edited.has(name)
    );
    if (required) this.#add(skill.name, `${required.name} changed, which ${skill.name} requires`);
  }

  async #addNeighbours(catalogue: Catalogue): Promise<void> {
    for (const { name, description, whenToUse = "" } of catalogue.registry.skills) {
      const news = this.changed.listingChanges.get(name);
      if (!news) continue;
      const near = await closest(
        catalogue,
        `${name} ${description} ${whenToUse}`,
        CLOSEST + 1,
        NEIGHBOUR_SHARE,
      );
      for (const other of near) this.#add(other, `${news}, and ${other} is its neighbour`);
    }
  }

  async #contest({ turns }: Case): Promise<string | undefined> {
    const { listingChanges } = this.changed;
    for (const [index, catalogue] of listingChanges.size > 0 ? this.#catalogues.entries() : []) {
      for (const prompt of turns) {
        const chosen = await catalogue.router.choose(prompt);
        const rivals = [...await closest(catalogue, prompt, CLOSEST, CONTENDER_SHARE), chosen?.name];
        const news = rivals.map((name) => name && listingChanges.get(name)).find(Boolean);
        if (news) return `${news}, and it ${index === 0 ? "ranks" : "ranked"} high for the prompt`;
      }
    }
  }
}
