/** Decides which of the prompts that the model wrote are worth keeping. */
import { lookupKey } from "../../skill/registry.ts";
import { nearDuplicates } from "../../validate/near_duplicates.ts";

/** Two prompts with this share of their words in common test the same thing. */
const SAME_PROMPT = 0.6;

export type DropReason = "named a skill" | "repeated another" | "tested nothing" | "did not need the skill";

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
