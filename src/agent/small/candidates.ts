import type { Catalogue } from "../../routing/router.ts";
import type { Skill } from "../../skill/skill.ts";
import { estimateTokens } from "../../support/numbers.ts";
import {
  invocableSkills,
  listSkills,
  MAX_NAMES,
  shortlist,
  type ShortlistOptions,
  withinBudget,
} from "../listing.ts";
import type { Candidates } from "../preselect.ts";

/** Whole descriptions take a CPU long to read, and past this they make a small model choose no better. */
const WHOLE_LIST_TOKENS = 500;
const CONTENDERS = 2;
/** A small model hardly ever says "none", but it does name the kind of request. */
export const EVERYDAY = {
  "chat": "Greetings, thanks and small talk.",
  "general-knowledge": "Explains a topic or answers a general question from memory.",
  "advice": "Gives personal advice or an opinion.",
  "creative-writing": "Writes poems, stories, jokes and slogans.",
};

/** Every skill if there are few, since a request often shares no word with its skill. Else the router's best. */
export async function candidatesFor(
  catalogue: Catalogue,
  prompt: string,
  options: ShortlistOptions,
): Promise<Candidates> {
  const all = invocableSkills(catalogue);
  const few = all.length <= MAX_NAMES && withinBudget(all.map(inBrief), options.budget).length === all.length;
  const skills = few ? all : await shortlist(catalogue, prompt, options);
  const whole = listSkills(skills);
  if (estimateTokens(whole) <= WHOLE_LIST_TOKENS) return { skills, text: whole, others: EVERYDAY };
  const sections = {
    "Skills that share words with the request": await contenders(catalogue, prompt, options.signal),
    "Skills in use, for a request that follows on from the earlier one": options.recent.slice(-CONTENDERS),
  };
  const hint = Object.entries(sections).flatMap(([heading, named]) => {
    const shown = named.filter((skill) => skills.includes(skill));
    return shown.length > 0 ? `${heading}:\n${listSkills(shown)}` : [];
  }).join("\n\n");
  const hinted = Object.values(sections).flat();
  return { skills, text: listSkills(skills.map(inBrief)), others: EVERYDAY, hint, hinted };
}

function inBrief(skill: Skill): Skill {
  const [first] = new Intl.Segmenter("en", { granularity: "sentence" })
    .segment(skill.description.replace(/\s+/g, " "));
  return { ...skill, description: first?.segment ?? "", whenToUse: undefined };
}

/** The router's choice, if it has one, and what came close. */
export async function contenders(
  { router }: Catalogue,
  prompt: string,
  signal?: AbortSignal,
): Promise<Skill[]> {
  if (!await router.choose(prompt, signal)) return [];
  const matches = await router.search(prompt, CONTENDERS, signal);
  return matches.filter(({ score }) => score >= matches[0]!.score / 2).map(({ skill }) => skill);
}
