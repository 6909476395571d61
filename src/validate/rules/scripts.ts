import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

import { didYouMean } from "../../support/nearest.ts";
import { BEFORE_PATH, SKILL_FOLDER } from "../path_patterns.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const MENTION = /scripts\/[\w./-]{1,200}\.(?:py|sh|bash|js|mjs|cjs|ts|ps1|rb)(?![\w-])/g;
const IN_SKILL = new RegExp(`${SKILL_FOLDER}$`);
const STANDS_ALONE = new RegExp(String.raw`${BEFORE_PATH}(?:\./)?$`);
const IS_RUN =
  /(?:\b(?:runs?|execute|call|use|python3?|bash|sh|node|bun|tsx|pwsh|ruby):?(?: --?[\w-]+)* [`"']?(?:\.\/)?|\.\/)$/i;
/** A step of a sample CI workflow runs in the user's repository. */
const IS_WORKFLOW_STEP = /[\r\n] +(?:- )?run: [\w ./-]*$/;
const PLACEHOLDER = /\/(?:script[_-]name|(?:my|your)[_-]script)\.\w+$/;
/** How far above a skill its repository's root may be, as in plugins/pdf/skills/forms. */
const MOST_LEVELS_UP = 4;

const missingScript: Rule = {
  id: "missing-script",
  severity: "warning",
  summary: "SKILL.md says to run a script that is not in its `scripts/` folder.",
  explanation:
    "The model will try to run it. A script that exists in a folder above the skill is taken for the " +
    "project's own.",
};

const mentionedScript: Rule = {
  id: "mentioned-script",
  severity: "note",
  summary: "SKILL.md mentions a path under `scripts/` that is not in the skill.",
  explanation:
    "Such a path is often the user's own or another repository's, but a model looks in the skill first.",
};

function existsAbove(folder: string, path: string): boolean {
  for (let level = 0; level <= MOST_LEVELS_UP; level++, folder = dirname(folder)) {
    if (level > 0 && existsSync(join(folder, path))) return true;
  }
  return false;
}

export const scripts: RuleGroup = {
  title: "Scripts",
  rules: [missingScript, mentionedScript],
  *checkFolder({ folder, paths, pages: [{ text }] }) {
    const [missing, mentioned] = [new Set<string>(), new Set<string>()];
    for (const { 0: path, index } of text.matchAll(MENTION)) {
      if (paths.has(path) || missing.has(path) || PLACEHOLDER.test(path)) continue;
      const before = text.slice(Math.max(0, index - 80), index);
      if (!IN_SKILL.test(before) && (!STANDS_ALONE.test(before) || existsAbove(folder, path))) continue;
      const isOwn = IN_SKILL.test(before) ||
        (IS_RUN.test(before) && !IS_WORKFLOW_STEP.test(before) && path.split("/").length === 2);
      if (!isOwn && mentioned.has(path)) continue;
      (isOwn ? missing : mentioned).add(path);
      yield {
        rule: isOwn ? missingScript : mentionedScript,
        at: index,
        end: index + path.length,
        message: `The skill has no ${path}.`,
        hint: `Add the script, or say where it is.${didYouMean(path, paths)}`,
      };
    }
  },
};
