import { lookupKey } from "../../skill/registry.ts";
import type { Collision } from "../findings.ts";
import { nearDuplicates } from "../near_duplicates.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const THRESHOLD = 0.75;
const NEARLY_ALL = 0.95;

const similarDescription: Rule = {
  id: "similar-description",
  severity: "note",
  summary: `Two descriptions share ${THRESHOLD * 100}% of their words or more.`,
  explanation:
    "A model sees only names and descriptions when it chooses, and a small one may confuse the two. " +
    "Lead with what sets each apart, and say when to use the other.",
};

const sameDescription: Rule = {
  id: "same-description",
  severity: "warning",
  summary: `Two descriptions share ${NEARLY_ALL * 100}% of their words or more.`,
  explanation: "No model can tell the two apart. Usually one skill was copied from the other.",
};

export const similar: RuleGroup = {
  title: "Similar skills",
  rules: [sameDescription, similarDescription],
  *checkCollection({ entries }): Generator<Collision> {
    if (entries.length < 2) return;
    // Skills of one name have their own rules, and a model never has to choose between them.
    const byName = new Map(entries.toReversed().map((entry) => [lookupKey(entry.skill.name), entry]));
    const rivals = entries.filter((entry) =>
      entry.skill.modelInvocable && byName.get(lookupKey(entry.skill.name)) === entry
    );
    const texts = rivals.map(({ skill }) => `${skill.description} ${skill.whenToUse ?? ""}`);
    for (const { index, original, similarity } of nearDuplicates(texts, THRESHOLD)) {
      yield {
        rule: similarity >= NEARLY_ALL ? sameDescription : similarDescription,
        at: rivals[index]!.places.description,
        rival: rivals[original]!.skill.file,
        message: `The description shares ${Math.round(similarity * 100)}% of its words with that of "${
          rivals[original]!.skill.name
        }".`,
        hint: "Say what sets this skill apart and when to use the other, or merge them.",
      };
    }
  },
};
