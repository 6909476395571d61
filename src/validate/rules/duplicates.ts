import { asArchived } from "../../skill/archive.ts";
import { lookupKey } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import type { Collision } from "../findings.ts";
import { collectionOf, routeBetween } from "../paths.ts";
import type { Rule, RuleGroup } from "../rule.ts";

const duplicateName: Rule = {
  id: "duplicate-name",
  severity: "error",
  summary: "Two skills in one `skills` folder have the same name.",
  explanation:
    "Only the first loads. Names that differ only in letter case, or in `_`, `-` and space, count as one.",
};

const shadowedName: Rule = {
  id: "shadowed-name",
  severity: "warning",
  summary: "Skills in different `skills` folders have the same name.",
  explanation: "Whoever has both gets only the first. Identical copies, kept for different runtimes, pass.",
};

export const duplicates: RuleGroup = {
  title: "Duplicate names",
  rules: [duplicateName, shadowedName],
  *checkCollection({ entries }): Generator<Collision> {
    const firstAnywhere = new Map<string, Skill>();
    const firstInCollection = new Map<string, Skill>();
    for (const { skill, places } of entries) {
      const key = lookupKey(skill.name);
      const localKey = `${collectionOf(skill.folder)}\0${key}`;
      const neighbour = firstInCollection.get(localKey);
      const first = neighbour ?? firstAnywhere.get(key);
      if (!neighbour) firstInCollection.set(localKey, skill);
      if (!first) firstAnywhere.set(key, skill);
      else if (neighbour || first.description !== skill.description || first.body !== skill.body) {
        const route = routeBetween(asArchived(skill.folder), asArchived(first.file));
        yield {
          rule: neighbour ? duplicateName : shadowedName,
          at: places.name,
          rival: first.file,
          message: `The name "${skill.name}" is taken by ${route}.`,
          hint: "Rename or remove one of the two.",
        };
      }
    }
  },
};
