import type { Skill } from "../../skill/skill.ts";
import { didYouMean } from "../../support/text.ts";
import type { Collection, Rule, RuleGroup } from "../rule.ts";

const missing: Rule = {
  id: "missing-dependency",
  severity: "error",
  summary: "`requires_skills` names a skill that does not exist.",
  explanation:
    "The skill cannot be loaded without it. It is looked for among the checked skills, their siblings, " +
    "the project's skills and the bundled ones, but not in the home folder, which other people do not have.",
};

const cyclic: Rule = {
  id: "dependency-cycle",
  severity: "error",
  summary: "Skills require each other in a cycle.",
  explanation: "None of them can be loaded first. Move what they share into a skill of its own.",
};

/** Walks depth first, without recursion since a chain can be long. A skill in `done` is not entered again. */
function* cyclesFrom(root: Skill, find: Collection["find"], done: Set<string>): Generator<Skill[]> {
  const chain = [{ skill: root, next: 0 }];
  const depthOf = new Map([[root.file, 0]]);
  for (let step; (step = chain.at(-1));) {
    const name = step.skill.requiresSkills[step.next++];
    if (name === undefined) {
      done.add(chain.pop()!.skill.file);
      continue;
    }
    const required = find(name);
    if (!required || done.has(required.file)) continue;
    const depth = depthOf.get(required.file);
    if (depth !== undefined) yield chain.slice(depth).map(({ skill }) => skill);
    else depthOf.set(required.file, chain.push({ skill: required, next: 0 }) - 1);
  }
}

export const dependencies: RuleGroup = {
  title: "Dependencies",
  rules: [missing, cyclic],
  *checkCollection({ entries, find, registry }) {
    const done = new Set<string>();
    const placeOf = new Map(entries.map(({ skill, places }) => [skill.file, places.requires]));
    for (const { skill, places } of entries) {
      for (const name of skill.requiresSkills.filter((name) => !find(name))) {
        const suggestion = didYouMean(name, registry().skills.map((skill) => skill.name));
        const hint = `Add that skill, or remove it from requires_skills.${suggestion}`;
        yield {
          rule: missing,
          at: places.requires,
          message: `The required skill "${name}" does not exist.`,
          hint,
        };
      }
      if (skill.requiresSkills.length === 0 || done.has(skill.file)) continue;
      for (const cycle of cyclesFrom(skill, find, done)) {
        yield {
          rule: cyclic,
          at: placeOf.get(cycle[0]!.file) ?? places.requires,
          message: `Skills require each other in a cycle: ${
            [...cycle, cycle[0]!].map(({ name }) => name).join(" → ")
          }.`,
          hint: "Remove one of these from requires_skills.",
        };
      }
    }
  },
};
