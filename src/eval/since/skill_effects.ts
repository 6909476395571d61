/** Tells which cases a change to skills can affect, directly or by altering which skill is chosen. */
import { bestMatches, invocableSkills, MAX_NAMES, shortlist } from "../../agent/listing.ts";
import type { ChangedSkills } from "../../project/changed_skills.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { withRequired } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { type Case, skillsNamedBy } from "../dataset/dataset.ts";
import type { LoadedSuite } from "../dataset/load.ts";
import { forbids } from "../evaluators/evaluator.ts";
import type { RecordedCase, RecordedTrial } from "./recordings.ts";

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

/** Ranking by words alone needs no model, and gives the same result on every machine. */
type Catalogues = Record<"now" | "before", Catalogue>;

/** By name, the skills whose cases all have to run, each with the first reason that was found. */
async function affectedSkills(
  { edited, listingChanges }: ChangedSkills,
  catalogues: Catalogue[],
): Promise<Map<string, string>> {
  const reasons = new Map([...edited].map((name) => [name, listingChanges.get(name) ?? `${name} changed`]));
  const add = (name: string, why: string) => reasons.set(name, reasons.get(name) ?? why);
  for (const { registry } of catalogues) {
    for (const skill of registry.skills) {
      const required = [...withRequired([skill], registry.find)].find(({ name }) => edited.has(name));
      if (required) add(skill.name, `${required.name} changed, which ${skill.name} requires`);
    }
  }
  // A skill whose description changed may take requests from those that are like it, or lose some to them.
  for (const catalogue of catalogues) {
    for (const { name, description, whenToUse = "" } of catalogue.registry.skills) {
      if (!listingChanges.has(name)) continue;
      const near = await closest(
        catalogue,
        `${name} ${description} ${whenToUse}`,
        CLOSEST + 1,
        NEIGHBOUR_SHARE,
      );
      for (const other of near) add(other, `${listingChanges.get(name)}, and ${other} is its neighbour`);
    }
  }
  return reasons;
}

export class SkillEffects {
  private constructor(
    readonly changed: ChangedSkills,
    private readonly catalogues: Catalogues,
    private readonly affected: Map<string, string>,
  ) {}

  static async of(registry: SkillRegistry, changed: ChangedSkills): Promise<SkillEffects> {
    const [now, before] = [catalogueOf(registry), catalogueOf(changed.before)];
    return new SkillEffects(changed, { now, before }, await affectedSkills(changed, [now, before]));
  }

  /** Why a case has to run, if it has to. */
  async whyRun(testCase: Case, suite: LoadedSuite, recorded: RecordedCase): Promise<string | undefined> {
    if (this.changed.edited.size === 0) return undefined;
    let why = await this.#whyByChecks(testCase, suite);
    for (const trial of why ? [] : recorded.trials()) why ??= await this.#whyByRecording(testCase, trial);
    return why;
  }

  async #whyByChecks(
    { checks, turns }: Case,
    { dataset, evaluators }: LoadedSuite,
  ): Promise<string | undefined> {
    const named = checks.flatMap(skillsNamedBy);
    const positive = checks.filter(({ evaluator, args }) => !forbids(evaluators.get(evaluator)!, args));
    const wanted = [...dataset.skill ? [dataset.skill] : [], ...positive.flatMap(skillsNamedBy)];
    // A case that wants no skill is a test of those that it forbids.
    const tested = wanted.length > 0 ? wanted : named;
    const why = tested.map((name) => this.affected.get(name)).find(Boolean) ??
      this.#listingChangeAmong(named) ?? await this.#whyByRanking(turns);
    if (why || tested.length > 0) return why;
    const checksSelection = checks.some(({ evaluator }) => evaluators.get(evaluator)!.group === "selection");
    return checksSelection ? undefined : "it names no skill, so it may use one that changed";
  }

  #listingChangeAmong(names: (string | undefined)[]): string | undefined {
    return names.map((name) => name && this.changed.listingChanges.get(name)).find(Boolean);
  }

  async #whyByRanking(turns: string[]): Promise<string | undefined> {
    if (this.changed.listingChanges.size === 0) return undefined;
    const { now, before } = this.catalogues;
    for (const [catalogue, ranks] of [[now, "ranks"], [before, "ranked"]] as const) {
      for (const prompt of turns) {
        const chosen = await catalogue.router.choose(prompt);
        const rivals = [...await closest(catalogue, prompt, CLOSEST, CONTENDER_SHARE), chosen?.name];
        const change = this.#listingChangeAmong(rivals);
        if (change) return `${change}, and it ${ranks} high for the prompt`;
      }
    }
  }

  /** A recording knows which skills the case really met. */
  async #whyByRecording(
    { turns }: Case,
    { saw, searchedSkills }: RecordedTrial,
  ): Promise<string | undefined> {
    const { edited, listingChanges, frontMatterEdited } = this.changed;
    const used = [...edited].find((name) =>
      saw(name, "content") || (frontMatterEdited.has(name) && saw(name, "front matter")) ||
      (listingChanges.has(name) && saw(name, "description"))
    );
    if (used) return `${listingChanges.get(used) ?? `${used} changed`}, and the case's recording rests on it`;
    if (searchedSkills) return "a skill changed, and the case's recording rests on a search of them all";

    const { now, before } = this.catalogues;
    const [names, namesBefore] = [invocableNames(now), invocableNames(before)];
    const sawAll = [...namesBefore].every((name) => saw(name, "description") || saw(name, "front matter"));
    // A model that gets only a shortlist is still told the names of all skills, if they are few enough.
    const sawNames = sawAll || Math.min(names.size, namesBefore.size) <= MAX_NAMES;
    // Bodies count in a ranking too, and any edit shifts the weight of its words for every skill.
    const differs = (sawNames && names.symmetricDifference(namesBefore).size > 0) ||
      await rankingsFor(turns, now, !sawAll) !== await rankingsFor(turns, before, !sawAll);
    return differs ? "the list of skills in the case's recording changed" : undefined;
  }
}

function invocableNames(catalogue: Catalogue): Set<string> {
  return new Set(invocableSkills(catalogue).map(({ name }) => name));
}

/**
 * The names that the router's ranking would put before a model, or load unasked. It covers every way to select,
 * since a recording's inputs do not say what kind of model made it.
 */
async function rankingsFor(turns: string[], catalogue: Catalogue, withShortlist: boolean): Promise<string> {
  const { router } = catalogue;
  const lists = [];
  for (const prompt of turns) {
    lists.push(
      [await router.choose(prompt), await router.choose(prompt, undefined, "sure")],
      await bestMatches(catalogue, prompt),
      withShortlist ? await shortlist(catalogue, prompt, { budget: Infinity, recent: [] }) : [],
    );
  }
  return JSON.stringify(lists.map((skills) => skills.map((skill) => skill?.name)));
}
