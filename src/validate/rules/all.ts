/** The list of all rules, and their reference text. */
import { InputError } from "../../support/errors.ts";
import { didYouMean } from "../../support/text.ts";
import { isInGroup, type Rule, type RuleGroup } from "../rule.ts";
import { audit } from "./audit.ts";
import { body, description, name } from "./basics.ts";
import { datasets, dependencies, duplicates, similar } from "./collection.ts";
import { keys, values } from "./front_matter.ts";
import { links } from "./links.ts";
import { references } from "./references.ts";
import { scripts } from "./scripts.ts";
import { strays } from "./strays.ts";
import { syntax } from "./syntax.ts";
import { targets } from "./targets.ts";
import { credentials, invisible, unchecked } from "./text.ts";
import { tools } from "./tools.ts";

/** The groups are listed in the order of the rule reference. */
export const GROUPS: RuleGroup[] = [
  ...[syntax, name, description, values, keys, body],
  ...[links, scripts, references, credentials, invisible, unchecked],
  ...[strays, duplicates, dependencies, similar, tools, datasets, targets, audit],
];

export const RULES: Rule[] = GROUPS.flatMap((group) => group.rules);

export function getRule(id: string): Rule {
  const rule = RULES.find((rule) => rule.id === id);
  if (rule) return rule;
  const suggestion = didYouMean(id, RULES.map((rule) => rule.id));
  throw new InputError(`There is no rule "${id}".${suggestion || ' "agent validate --explain" lists them.'}`);
}

export function isAboutSafety(rule: string): boolean {
  return [credentials, invisible, audit].some((group) => isInGroup(group, rule));
}

/** One rule's entry, in Markdown that also reads well as plain text. */
export function explainRule({ summary, explanation, fix }: Rule): string {
  return [summary, explanation, ...fix ? [`With \`--fix\`: ${fix}`] : []].join("\n\n");
}
