import type { RuleGroup } from "../rule.ts";
import { credentials } from "./credentials.ts";
import { invisible } from "./invisible.ts";
import { links } from "./links.ts";
import { references } from "./references.ts";
import { scripts } from "./scripts.ts";
import { unchecked } from "./unchecked.ts";

/** The rules that search a skill's files. They stand apart so that a helper thread need not load the rest. */
export const FILE_GROUPS: RuleGroup[] = [links, scripts, references, credentials, invisible, unchecked];
