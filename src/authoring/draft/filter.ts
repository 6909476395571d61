/** Decides which of the prompts and checks that the model wrote are worth keeping. */
import { EVALUATORS } from "../../eval/evaluators/all.ts";
import type { CheckContext } from "../../eval/evaluators/evaluator.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { lookupKey } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import { nearDuplicates } from "../../validate/near_duplicates.ts";
import type { Task } from "./ask.ts";

/** Two prompts with this share of their words in common test the same thing. */
const SAME_PROMPT = 0.6;
/** Longer terms are dropped, because a correct answer may paraphrase them. */
const MOST_WORDS = 2;
/** Shorter terms are dropped, because any answer may contain them by chance. */
const FEWEST_CHARACTERS = 3;
const MOST_TERMS = 2;

export type DropReason = "named a skill" | "repeated another" | "tested nothing";

/** A one-word name, such as `pdf`, is also what people call the subject. It counts only when used as a name. */
export function namesSkill(prompt: string, name: string): boolean {
  const words = lookupKey(name).split("-").map((word) => word.replace(/[^\p{L}\p{N}]/gu, "\\$&"));
  const spelt = words.join("[-_\\s]+");
  const forms = words.length > 1
    ? [spelt]
    : [`${spelt}\\W? skill`, `skill\\W{1,2}${spelt}`, `[/$@\`]${spelt}`, `(use|load|invoke) ${spelt}`];
  return new RegExp(`(?<![a-z\\d])(${forms.join("|")})(?![a-z\\d])`, "i").test(prompt.normalize("NFKC"));
}

/** `names` are those of the skills that the prompt is to choose between, and `kept` are the prompts so far. */
export function whyDrop(prompt: string, names: string[], kept: string[]): DropReason | undefined {
  if (!/\p{L}/u.test(prompt)) return "tested nothing";
  if (names.some((name) => namesSkill(prompt, name))) return "named a skill";
  const isAlike = (other: string): boolean =>
    other === prompt || nearDuplicates([other, prompt], SAME_PROMPT).length > 0;
  return kept.some(isAlike) ? "repeated another" : undefined;
}

/** The terms that are worth a check: the skill has them, and an answer that only repeats the request does not. */
export async function termsToCheck({ request, key_terms }: Task, skill: Skill): Promise<string[]> {
  const body = skill.body.toLowerCase();
  // The agent reads these files, and need not name them in its answer.
  const files = listSkillFiles(skill);
  const echo = { trace: { answer: request } } as CheckContext;
  const terms = [];
  for (const text of new Set(key_terms.map((term) => term.trim().replace(/^`+|`+$/g, "")))) {
    if (text.length < FEWEST_CHARACTERS || text.split(/\s+/).length > MOST_WORDS) continue;
    if (!body.includes(text.toLowerCase()) || files.includes(text)) continue;
    const { status } = await EVALUATORS.get("ResponseContains")!.evaluate({ text }, echo);
    if (status === "fail") terms.push(text);
  }
  return terms.slice(0, MOST_TERMS);
}
