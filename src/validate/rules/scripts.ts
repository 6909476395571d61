import { dirname, join } from "node:path";
import { statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/nearest.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const MENTION = /scripts\/[\w./-]{1,200}\.(?:py|sh|bash|js|mjs|cjs|ts|ps1|rb)(?![\w-])/g;
const IN_SKILL = /(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\/$/;
/** Not the end of a longer path, and not a link, which has rules of its own. */
const STANDS_ALONE = /(?:^|[\s`"'*]|(?<!\])\()(?:\.\/)?$/;
/** How far above a skill its repository's root may be, as in plugins/pdf/skills/forms. */
const MOST_LEVELS_UP = 4;

const missingScript: Rule = {
  id: "missing-script",
  severity: "warning",
  summary: "SKILL.md mentions a script under `scripts/` that is not there.",
  explanation:
    "The model will try to run it. A script that exists in a folder above the skill is taken for the " +
    "project's own.",
};

function existsAbove(folder: string, path: string): boolean {
  for (let level = 0; level <= MOST_LEVELS_UP; level++, folder = dirname(folder)) {
    if (level > 0 && statOrNothing(join(folder, path))) return true;
  }
  return false;
}

export const scripts: RuleGroup = {
  title: "Scripts",
  rules: [missingScript],
  *checkFolder({ folder, paths, document: { text } }) {
    const seen = new Set<string>();
    for (const { 0: path, index } of text.matchAll(MENTION)) {
      if (paths.has(path) || seen.has(path)) continue;
      const before = text.slice(Math.max(0, index - 24), index);
      if (!IN_SKILL.test(before) && (!STANDS_ALONE.test(before) || existsAbove(folder, path))) continue;
      seen.add(path);
      yield {
        rule: missingScript,
        at: index,
        message: `The skill has no ${path}.`,
        hint: `Add the script, or say where it is.${didYouMean(path, paths)}`,
      };
    }
  },
};
