/** Tells which cases a change to skills can affect, directly or by altering which skill is chosen. */
import { bestMatches, invocableSkills, MAX_NAMES, shortlist } from "../../agent/listing.ts";
import type { ChangedSkills } from "../../project/changed_skills.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { withRequired } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { type Case, skillsNamedBy } from "../dataset/dataset.ts";
import type { LoadedSuite } from "../dataset/load.ts";
import { dependsOn } from "../recording/inputs.ts";
import { skillsWantedBy } from "../run/plan.ts";
import type { Inputs } from "../trial/record.ts";

/** How many of the router's best matches count as close. */
const CLOSEST = 3;
/** A skill competes for a prompt if it scores at least this fraction of the best score. */
const CONTENDER_SHARE = 1 / 3;
/** The fraction is lower for neighbours, since the best score is then a skill matching its own description. */
const NEIGHBOUR_SHARE = 0.1;

async function closest({ router }: Catalogue, text: string, count: number, share: number): Promise<string[]> {
  const matches = await router.search(text, count);
  return matches.filter(({ score }) => score >= matches[0]!.score * share).map(({ skill }) => skill.name);
}

/** Maps each skill whose cases must all run to the first reason found. */
async function affectedSkills(changed: ChangedSkills, catalogues: Catalogue[]): Promise<Map<string, string>> {
  const { edited, listingChanges } = changed;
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
      const change = listingChanges.get(name);
      if (!change) continue;
      const near = await closest(
        catalogue,
        `${name} ${description} ${whenToUse}`,
        CLOSEST + 1,
        NEIGHBOUR_SHARE,
      );
      for (const other of near) add(other, `${change}, and ${other} is its neighbour`);
    }
  }
  return reasons;
}

/** Says why a case has to run, if it has to. `trials` gives what each of its recorded trials read. */
export type WhyRun = (
  item: Case,
  suite: LoadedSuite,
  trials: Iterable<Inputs>,
) => Promise<string | undefined>;

export async function skillEffects(registry: SkillRegistry, changed: ChangedSkills): Promise<WhyRun> {
  const { edited, listingChanges, frontMatterEdited } = changed;
  // Ranking by words alone needs no model, and gives the same result on every machine.
  const [now, before] = [catalogueOf(registry), catalogueOf(changed.before)];
  const affected = await affectedSkills(changed, [now, before]);
  const listingChangeAmong = (names: string[]) => names.map((name) => listingChanges.get(name)).find(Boolean);

  async function whyByChecks(item: Case, suite: LoadedSuite) {
    const [{ checks, turns }, { evaluators }] = [item, suite];
    const named = checks.flatMap(skillsNamedBy);
    const wanted = skillsWantedBy(item, suite);
    // If a case expects no skill, it tests the skills that it forbids.
    const tested = wanted.length > 0 ? wanted : named;
    const why = tested.map((name) => affected.get(name)).find(Boolean) ?? listingChangeAmong(named) ??
      await whyByRanking(turns, now, "ranks") ?? await whyByRanking(turns, before, "ranked");
    if (why || tested.length > 0) return why;
    const checksSelection = checks.some(({ evaluator }) => evaluators.get(evaluator)!.group === "selection");
    return checksSelection ? undefined : "it names no skill, so it may use one that changed";
  }

  async function whyByRanking(turns: string[], catalogue: Catalogue, verb: string) {
    if (listingChanges.size === 0) return undefined;
    for (const prompt of turns) {
      const rivals = await closest(catalogue, prompt, CLOSEST, CONTENDER_SHARE);
      const chosen = await catalogue.router.choose(prompt);
      const change = listingChangeAmong(chosen ? [...rivals, chosen.name] : rivals);
      if (change) return `${change}, and it ${verb} high for the prompt`;
    }
  }

  /** A recording shows which skills the case actually used. */
  async function whyByRecording({ turns }: Case, inputs: Inputs) {
    const sawDescription = (name: string): boolean => dependsOn(inputs, name, "description");
    const sawFrontMatter = (name: string): boolean => dependsOn(inputs, name, "front matter");
    const used = [...edited].find((name) =>
      dependsOn(inputs, name, "content") || (frontMatterEdited.has(name) && sawFrontMatter(name)) ||
      (listingChanges.has(name) && sawDescription(name))
    );
    if (used) {
      return `${listingChanges.get(used) ?? `${used} changed`}, and the case's recording depends on it`;
    }
    if ("searches" in inputs) {
      return "a skill changed, and the case's recording depends on a search of all skills";
    }

    const [names, namesBefore] = [invocableNames(now), invocableNames(before)];
    const sawAll = [...namesBefore].every((name) => sawDescription(name) || sawFrontMatter(name));
    // A model that gets only a shortlist is still told the names of all skills, if they are few enough.
    const sawNames = sawAll || Math.min(names.size, namesBefore.size) <= MAX_NAMES;
    // Bodies count in a ranking too, and any edit shifts the weight of its words for every skill.
    const differs = (sawNames && names.symmetricDifference(namesBefore).size > 0) ||
      await rankingsFor(turns, now, !sawAll) !== await rankingsFor(turns, before, !sawAll);
    return differs ? "the list of skills in the case's recording changed" : undefined;
  }

  return async (item, suite, trials) => {
    if (edited.size === 0) return undefined;
    let why = await whyByChecks(item, suite);
    if (why) return why;
    for (const inputs of trials) why ??= await whyByRecording(item, inputs);
    return why;
  };
}

/** Whether a case tests a skill that `before` lacks. One that names none may have been written for such a skill. */
export function testsNewSkill(
  item: Case,
  suite: LoadedSuite,
  before: SkillRegistry,
  isEdited: boolean,
): boolean {
  const wanted = skillsWantedBy(item, suite);
  const tested = wanted.length === 0 && isEdited ? suite.registry.skills.map(({ name }) => name) : wanted;
  return tested.some((name) => !before.find(name));
}

/** The changed skills that no case is about, nor about a skill that requires them. */
export function uncoveredSkills(suites: LoadedSuite[], changed: ChangedSkills[]): string[] {
  const covered = new Set(suites.flatMap((suite) => {
    const { find } = suite.registry;
    const wanted = suite.dataset.cases.flatMap((item) => skillsWantedBy(item, suite));
    return [
      ...wanted,
      ...withRequired(wanted.flatMap((name) => find(name) ?? []), find).values().map(({ name }) => name),
    ];
  }));
  return [...new Set(changed.flatMap(({ edited }) => [...edited])).difference(covered)].sort();
}

function invocableNames(catalogue: Catalogue): Set<string> {
  return new Set(invocableSkills(catalogue).map(({ name }) => name));
}

/**
 * The skills that the router would show to a model or load automatically. Every selection mode is covered,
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
