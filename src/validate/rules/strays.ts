import { basename, dirname } from "node:path";
import { SKILL_FILE } from "../../skill/folders.ts";
import { START } from "../positions.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const straySkill: Rule = {
  id: "stray-skill",
  severity: "warning",
  summary: "A file has a skill's front matter, but not the name or the place to be found.",
  explanation:
    "It is named `SKILL.md.txt`, `SKILLS.md` or the like, or lies directly in a `skills` folder. " +
    "A skill is a folder of its own with a `SKILL.md`.",
};

export const strays: RuleGroup = {
  title: "Stray files",
  rules: [straySkill],
  checkCollection: ({ strays }) =>
    strays.map((file) => ({
      rule: straySkill,
      at: { file, ...START },
      message: `${basename(file)} looks like a skill, but is not loaded as one.`,
      hint: basename(dirname(file)) === "skills"
        ? `Move it to a folder of its own, as ${SKILL_FILE}.`
        : `Rename it to ${SKILL_FILE}.`,
    })),
};
