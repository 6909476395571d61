import { isOf } from "../findings.ts";
import type { Rule, RuleGroup } from "../rule.ts";
import { audit } from "./audit.ts";
import { body } from "./body.ts";
import { credentials } from "./credentials.ts";
import { datasets } from "./datasets.ts";
import { dependencies } from "./dependencies.ts";
import { description } from "./description.ts";
import { duplicates } from "./duplicates.ts";
import { invisible } from "./invisible.ts";
import { keys } from "./keys.ts";
import { links } from "./links.ts";
import { name } from "./name.ts";
import { references } from "./references.ts";
import { scripts } from "./scripts.ts";
import { similar } from "./similar.ts";
import { strays } from "./strays.ts";
import { syntax } from "./syntax.ts";
import { targets } from "./targets.ts";
import { tools } from "./tools.ts";
import { unchecked } from "./unchecked.ts";
import { values } from "./values.ts";

/** In the order of the rule reference. */
export const GROUPS: RuleGroup[] = [
  ...[syntax, name, description, values, keys, body],
  ...[links, scripts, references, credentials, invisible, unchecked],
  ...[strays, duplicates, dependencies, similar, tools, datasets, targets, audit],
];

export const RULES: Rule[] = GROUPS.flatMap((group) => group.rules);

/** Whether a rule looks for what may harm whoever installs the skill. */
export function isAboutSafety(rule: string): boolean {
  return [credentials, invisible, audit].some((group) => isOf(group, rule));
}
