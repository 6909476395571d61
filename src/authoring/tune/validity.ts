import type { Skill } from "../../skill/skill.ts";
import type { Finding } from "../../validate/rule.ts";
import { validate } from "../../validate/validate.ts";
import type { Variant } from "./bench.ts";

async function findingsOf({ file }: Variant, neighbours: Skill[]): Promise<Finding[]> {
  const paths = [...neighbours.map((skill) => skill.file), file];
  // An upload is the strictest about descriptions.
  return (await validate(paths, { targets: ["claude-api"] })).findings;
}

/** What `validate` would find with the candidate that it does not with the original, if anything. */
export async function whyInvalid(
  candidate: Variant,
  original: Variant,
  neighbours: Skill[],
): Promise<string | undefined> {
  if (!candidate.catalogue) return "The front matter does not read back with it.";
  const before = (await findingsOf(original, neighbours)).map(({ rule }) => rule);
  for (const { rule, message } of await findingsOf(candidate, neighbours)) {
    if (!before.includes(rule)) return message;
    before.splice(before.indexOf(rule), 1);
  }
}
