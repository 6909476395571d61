import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";

/** How far down a request's ranking a skill is still a rival for it. */
const RIVALS = 5;

/**
 * The skills that a model is likeliest to confuse with this one, closest first. The requests that it is for
 * find them even where its description is vague.
 */
export async function neighboursOf(
  skill: Skill,
  requests: string[],
  { router }: Catalogue,
  count: number,
): Promise<Skill[]> {
  const votes = new Map<Skill, number>();
  for (const text of [`${skill.name}: ${skill.description}`, ...requests]) {
    const rivals = (await router.search(text, RIVALS + 1)).map((match) => match.skill)
      .filter((other) => other.name !== skill.name && other.modelInvocable);
    rivals.forEach((other, rank) => votes.set(other, (votes.get(other) ?? 0) + 1 / (rank + 1)));
  }
  return [...votes].sort(([, a], [, b]) => b - a).slice(0, count).map(([other]) => other);
}
