import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";

/** A list may take this much of any window that is four times as large, or of an unknown one. */
const MODEST_CATALOGUE_TOKENS = 4000;
const MAX_SHORTLIST_TOKENS = 2000;
const SHORTLIST_SIZE = 12;
/** The most skills that are worth listing by name alone. */
export const MAX_NAMES = 40;
/** Above the specification's 1,024, so only an invalid description or a long `when_to_use` is cut. */
const MAX_ENTRY_CHARACTERS = 1536;

/** Level 1 of disclosure: one line a skill. */
export function listSkills(skills: readonly Skill[]): string {
  return skills.map((skill) => {
    const about = `${skill.description} ${skill.whenToUse ?? ""}`.replace(/\s+/g, " ").trim();
    return `- ${skill.name}: ${about}`.slice(0, MAX_ENTRY_CHARACTERS).toWellFormed();
  }).join("\n");
}

/** The skills that a model may choose from, and what it is told of them. */
export interface Listing {
  skills: readonly Skill[];
  text: string;
}

export function listing(skills: readonly Skill[]): Listing {
  return { skills, text: listSkills(skills) };
}

/** The tokens that a list of skills may take: a quarter of a small window, and a tenth of a large one. */
export function catalogueBudget(contextWindow?: number): number {
  if (contextWindow === undefined) return MODEST_CATALOGUE_TOKENS;
  return Math.floor(Math.max(contextWindow / 10, Math.min(MODEST_CATALOGUE_TOKENS, contextWindow / 4)));
}

/** The leading skills whose lines fit in `budget` tokens, and always the first. */
export function withinBudget(skills: readonly Skill[], budget: number): Skill[] {
  let spent = 0;
  const firstOver = skills.findIndex((skill) => (spent += estimateTokens(listSkills([skill]))) > budget);
  return skills.slice(0, firstOver === -1 ? undefined : Math.max(1, firstOver));
}

export function invocableSkills({ registry }: Catalogue): Skill[] {
  return registry.skills.filter((skill) => skill.modelInvocable);
}

export interface ShortlistOptions {
  budget: number;
  /** The skills of the previous turn, which a follow-up such as "and in Paris?" does not name. */
  recent: readonly Skill[];
  signal?: AbortSignal;
}

/** The skills that may suit this prompt, best first. */
export async function shortlist(
  catalogue: Catalogue,
  prompt: string,
  { budget, recent, signal }: ShortlistOptions,
): Promise<Skill[]> {
  // Extra matches make up for the ones that only the user may invoke.
  const matches = await catalogue.router.search(prompt, SHORTLIST_SIZE * 3, signal);
  const skills = [...new Set([...recent, ...matches.map(({ skill }) => skill)])];
  return withinBudget(
    skills.filter((skill) => skill.modelInvocable).slice(0, SHORTLIST_SIZE),
    Math.min(budget, MAX_SHORTLIST_TOKENS),
  );
}
