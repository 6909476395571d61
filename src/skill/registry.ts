/** Looks up loaded skills by name, and follows what they require. */
import { basename, dirname } from "node:path";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/text.ts";
import type { LoadProblem, Skill, SkillRegistry } from "./skill.ts";

/** Names that differ only in letter case, or in `_`, `-` and space, share a key. */
export function lookupKey(name: string): string {
  return name.trim().normalize("NFKC").toLowerCase().replace(/[\s_]/g, "-");
}

/** The keys to try for a name: as written, and then without the prefixes of `/plugin:name`, which other runtimes use. */
function keysFor(name: string): string[] {
  const parts = name.trim().replace(/^\//, "").split(":");
  // The router looks up whole requests, and "Translate: weather" names no skill.
  const isName = parts.every((part) => /^[^\s/]+$/.test(part));
  return [name, ...isName ? parts.map((_, index) => parts.slice(index).join(":")) : []].map(lookupKey);
}

/** The skills, and whatever `find` gives for the names that they require, directly or not. */
export function withRequired(
  skills: readonly Skill[],
  find: (name: string) => Skill | undefined,
): Set<Skill> {
  const all = new Set(skills);
  // Iterating a Set also visits the items added meanwhile, so indirect requirements are included.
  for (const skill of all) {
    for (const required of skill.requiresSkills.flatMap((name) => find(name) ?? [])) all.add(required);
  }
  return all;
}

/** The first skill of a name wins. Those that it shadows are added to the problems, unless they are bundled. */
export function createRegistry(
  candidates: Iterable<Skill>,
  loadProblems: Iterable<LoadProblem> = [],
): SkillRegistry {
  const problems = [...loadProblems];
  const byName = new Map<string, Skill>();
  for (const skill of candidates) {
    const key = lookupKey(skill.name);
    const winner = byName.get(key);
    if (!winner) byName.set(key, skill);
    else if (skill.source !== "bundled") {
      const reason = `"${skill.name}" is shadowed by ${winner.file}.`;
      problems.push({ kind: "shadowed", file: skill.file, reason });
    }
  }
  const skills = [...byName.values()];
  let byFolder: Map<string, Skill> | undefined;

  function withKey(key: string): Skill | undefined {
    if (byName.has(key)) return byName.get(key);
    byFolder ??= new Map(
      skills.filter((skill) => basename(skill.folder) !== skill.name).reverse()
        .map((skill) => [lookupKey(basename(skill.folder)), skill]),
    );
    return byFolder.get(key);
  }

  const find = (name: string): Skill | undefined => keysFor(name).map(withKey).find(Boolean);
  const suggest = (name: string): string => didYouMean(name, skills.map((skill) => skill.name));

  function get(name: string): Skill {
    const skill = find(name);
    if (skill) return skill;
    const failed = brokenSkill({ problems }, name);
    if (failed) {
      throw new InputError(`The skill "${name}" did not load from ${failed.file}. ${failed.reason}`);
    }
    throw new InputError(`There is no skill named "${name}".${suggest(name)}`);
  }

  function filter({ category, tag }: { category?: string; tag?: string }): Skill[] {
    const holds = (values: string[], wanted?: string): boolean =>
      !wanted || values.some((value) => lookupKey(value) === lookupKey(wanted));
    return skills.filter((skill) => holds([skill.category ?? ""], category) && holds(skill.tags, tag));
  }

  function withDependencies(root: Skill): Skill[] {
    const ordered = new Set<Skill>();
    const chain: Skill[] = [];
    const visit = (skill: Skill): void => {
      if (ordered.has(skill)) return;
      if (chain.includes(skill)) {
        const cycle = [...chain.slice(chain.indexOf(skill)), skill].map(({ name }) => name).join(" → ");
        throw new InputError(
          `Skills require each other in a cycle: ${cycle}. Remove one from requires_skills.`,
        );
      }
      chain.push(skill);
      for (const name of skill.requiresSkills) {
        const required = find(name);
        if (!required) {
          const remedy = suggest(name) || " Add that skill, or remove it from requires_skills.";
          throw new InputError(`"${skill.name}" requires the skill "${name}", which is missing.${remedy}`);
        }
        visit(required);
      }
      ordered.add(chain.pop()!);
    };
    visit(root);
    return [...ordered];
  }

  return { skills, problems, find, get, filter, withDependencies };
}

/** Finds a skill that failed to load, by the name of its folder. */
export function brokenSkill({ problems }: Pick<SkillRegistry, "problems">, name: string) {
  return problems
    .filter(({ kind }) => kind === "failed")
    .map(({ file, reason }) => ({ name: basename(dirname(file)), file, reason }))
    .find((broken) => keysFor(name).includes(lookupKey(broken.name)));
}
