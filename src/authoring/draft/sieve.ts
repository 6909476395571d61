import { lookupKey } from "../../skill/registry.ts";
import { nearDuplicates } from "../../validate/near_duplicates.ts";

/** The share of their words that two prompts have in common when they test the same thing. */
const SAME_PROMPT = 0.6;

export type Drop = "names_skill" | "repeats" | "vacuous";

/** A one-word name, such as `pdf`, is also what people call the subject. It counts only when used as a name. */
export function namesSkill(prompt: string, name: string): boolean {
  const words = lookupKey(name).split("-").map((word) => word.replace(/[^\p{L}\p{N}]/gu, "\\$&"));
  const spelt = words.join("[-_\\s]+");
  const forms = words.length > 1
    ? [spelt]
    : [`${spelt}\\W? skill`, `skill\\W{1,2}${spelt}`, `[/$@\`]${spelt}`, `(use|load|invoke) ${spelt}`];
  return new RegExp(`(?<![a-z\\d])(${forms.join("|")})(?![a-z\\d])`, "i").test(prompt.normalize("NFKC"));
}

/** Lets through the prompts that test something new, and counts the rest. */
export class Sieve {
  readonly dropped: Record<Drop, number> = { names_skill: 0, repeats: 0, vacuous: 0 };
  readonly #kept: string[];

  /** `existing` are the prompts of the skill's other datasets. */
  constructor(existing: string[]) {
    this.#kept = [...existing];
  }

  /** `names` are those of the skills that the prompt is to choose between. */
  admits(prompt: string, names: string[]): boolean {
    const drop = this.#whyNot(prompt, names);
    if (drop) this.dropped[drop]++;
    else this.#kept.push(prompt);
    return !drop;
  }

  #whyNot(prompt: string, names: string[]): Drop | undefined {
    if (!/\p{L}/u.test(prompt)) return "vacuous";
    if (names.some((name) => namesSkill(prompt, name))) return "names_skill";
    const isRepeat = this.#kept.some((kept) =>
      kept === prompt || nearDuplicates([kept, prompt], SAME_PROMPT).length > 0
    );
    return isRepeat ? "repeats" : undefined;
  }
}
