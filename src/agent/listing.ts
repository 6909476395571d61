/** Which skills a model is shown, and how much of each description, within a budget of tokens. */
import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";

/** The default budget, used if the window is unknown or has between 16,000 and 40,000 tokens. */
const DEFAULT_CATALOGUE_TOKENS = 4000;
const MAX_SHORTLIST_TOKENS = 2000;
const SHORTLIST_SIZE = 12;
/** The most skills that are worth listing by name alone. */
export const MAX_NAMES = 40;
/** Above the specification's 1,024, so only an invalid description or a long `when_to_use` is cut. */
const MAX_ENTRY_CHARACTERS = 1536;
/** Past this size, full descriptions are slow on a CPU and do not help a small model choose. */
const SMALL_MODEL_LIST_TOKENS = 500;
/** How many skills each section of a hint describes in full. */
const HINTED_SKILLS = 2;
export const SHARING_WORDS = "Skills that share words with the request";

/** The skills that a model may choose from, and what it is told of them. */
export interface Candidates {
  skills: readonly Skill[];
  text: string;
  /** The part that depends on the request. It follows `text`, so that the server can cache `text`. */
  hint?: string;
  hinted?: readonly Skill[];
}

interface ShortlistOptions {
  budget: number;
  /** The skills of the previous turn, which a follow-up such as "and in Paris?" does not name. */
  recent: readonly Skill[];
  signal?: AbortSignal;
}

export function invocableSkills({ registry }: Catalogue): Skill[] {
  return registry.skills.filter((skill) => skill.modelInvocable);
}

/** Gives each skill one line, which is all that the model knows of it until it is loaded. */
export function listSkills(skills: readonly Skill[]): string {
  return skills.map((skill) => {
    const about = `${skill.description} ${skill.whenToUse ?? ""}`.replace(/\s+/g, " ").trim();
    return `- ${skill.name}: ${about}`.slice(0, MAX_ENTRY_CHARACTERS).toWellFormed();
  }).join("\n");
}

/** The tokens that a list of skills may take: a quarter of a small window, and a tenth of a large one. */
export function catalogueBudget(contextWindow?: number): number {
  if (contextWindow === undefined) return DEFAULT_CATALOGUE_TOKENS;
  return Math.floor(Math.max(contextWindow / 10, Math.min(DEFAULT_CATALOGUE_TOKENS, contextWindow / 4)));
}

/** The leading skills whose lines fit in `budget` tokens, and always the first. */
export function withinBudget(skills: readonly Skill[], budget: number): Skill[] {
  let spent = 0;
  const firstOver = skills.findIndex((skill) => (spent += estimateTokens(listSkills([skill]))) > budget);
  return skills.slice(0, firstOver === -1 ? undefined : Math.max(1, firstOver));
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
  const best = skills.filter((skill) => skill.modelInvocable).slice(0, SHORTLIST_SIZE);
  return withinBudget(best, Math.min(budget, MAX_SHORTLIST_TOKENS));
}

/** Every skill if there are few, since a request often shares no word with its skill. Otherwise, the shortlist. */
export async function candidatesForSmallModel(
  catalogue: Catalogue,
  prompt: string,
  options: ShortlistOptions,
): Promise<Candidates> {
  const all = invocableSkills(catalogue);
  const few = all.length <= MAX_NAMES &&
    withinBudget(all.map(withFirstSentence), options.budget).length === all.length;
  const skills = few ? all : await shortlist(catalogue, prompt, options);
  const whole = listSkills(skills);
  if (estimateTokens(whole) <= SMALL_MODEL_LIST_TOKENS) return { skills, text: whole };
  const sections = {
    [SHARING_WORDS]: await bestMatches(catalogue, prompt, options.signal),
    "Skills in use, for a request that follows on from the earlier one": options.recent.slice(-HINTED_SKILLS),
  };
  const hint = Object.entries(sections).flatMap(([heading, named]) => {
    const shown = named.filter((skill) => skills.includes(skill));
    return shown.length > 0 ? `${heading}:\n${listSkills(shown)}` : [];
  }).join("\n\n");
  return {
    skills,
    text: listSkills(skills.map(withFirstSentence)),
    hint,
    hinted: Object.values(sections).flat(),
  };
}

function withFirstSentence(skill: Skill): Skill {
  const [first] = new Intl.Segmenter("en", { granularity: "sentence" })
    .segment(skill.description.replace(/\s+/g, " "));
  return { ...skill, description: first?.segment ?? "", whenToUse: undefined };
}

/** The router's top matches, or none if it would choose no skill. */
export async function bestMatches(
  catalogue: Catalogue,
  prompt: string,
  signal?: AbortSignal,
): Promise<Skill[]> {
  return await catalogue.router.choose(prompt, signal) ? await topMatches(catalogue, prompt, signal) : [];
}

export async function topMatches(
  { router }: Catalogue,
  query: string,
  signal?: AbortSignal,
): Promise<Skill[]> {
  const matches = await router.search(query, HINTED_SKILLS, signal);
  return matches.filter(({ skill, score }) => skill.modelInvocable && score >= matches[0]!.score / 2).map((
    { skill },
  ) => skill);
}
