import type { Catalogue, Match } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { invocableSkills, listSkills, MAX_NAMES, type ShortlistOptions, withinBudget } from "./listing.ts";

const MOST_DESCRIBED = 4;
/** A skill that scores under this share of the best is more likely to distract than to be right. */
const LEAST_SHARE = 0.5;

/** What a model chooses from in `preselect`, besides "none". */
export interface Ballot {
  skills: readonly Skill[];
  listing: string;
  noneFirst?: boolean;
}

/**
 * A small model is lost in a long list and leans to the first line. So it gets only the close contenders, with
 * the router's own verdict first. With no contender it gets bare names, which leaves it free to overrule.
 */
export async function smallModelBallot(
  catalogue: Catalogue,
  prompt: string,
  { budget, recent, signal }: ShortlistOptions,
): Promise<Ballot> {
  const { router } = catalogue;
  const matches = (await router.search(prompt, MAX_NAMES, signal)).filter(({ skill }) =>
    skill.modelInvocable
  );
  const chosen = await router.choose(prompt, signal);
  const close = matches.slice(0, MOST_DESCRIBED).filter(({ score }) =>
    score >= matches[0]!.score * LEAST_SHARE
  );
  const contenders = chosen || close.some(isFirm) ? close.map(({ skill }) => skill) : [];
  const kept = recent.filter((skill) => skill.modelInvocable);
  if (contenders.length > 0) {
    const skills = withinBudget([...new Set([...chosen ? [chosen] : [], ...kept, ...contenders])], budget);
    return { skills, listing: listSkills(skills), noneFirst: !chosen };
  }
  const all = invocableSkills(catalogue);
  const others = all.length <= MAX_NAMES ? all : matches.map(({ skill }) => skill);
  const skills = [...new Set([...kept, ...others])];
  return { skills, listing: skills.map(({ name }) => `- ${name}`).join("\n"), noneFirst: true };
}

/** A word in the body, or one that is only spelt alike, turns up by accident too often. */
function isFirm({ reasons }: Match): boolean {
  return reasons.some(({ near, fields }) => !near && fields.some((field) => field !== "body"));
}
