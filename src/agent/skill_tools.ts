import type { Catalogue } from "../routing/router.ts";
import type { Skill } from "../skill/skill.ts";
import { didYouMean } from "../support/text.ts";
import { LOAD_SKILL, SEARCH_SKILLS } from "../tools/builtin/names.ts";
import type { CallContext, Tool } from "../tools/tool.ts";
import { invocableSkills, listSkills, withinBudget } from "./listing.ts";

const MAX_RESULTS = 10;
const MAX_RESULT_TOKENS = 2000;

/** Finds the skill that the model named, or throws an error that tells the model what is wrong. */
export function invocableSkill(catalogue: Catalogue, name: string): Skill {
  const skill = catalogue.registry.find(name);
  if (!skill) {
    const suggestion = didYouMean(name, invocableSkills(catalogue).map((known) => known.name));
    throw new Error(`There is no skill "${name}".${suggestion} Use a listed name, or call ${SEARCH_SKILLS}.`);
  }
  if (!skill.modelInvocable) throw new Error(`Only the user can invoke the skill ${skill.name}.`);
  return skill;
}

/** `load` gives the instructions, or "" when the model already has them: see `LoadedSkills.load`. */
export function loadSkillTool(
  catalogue: () => Catalogue,
  load: (skill: Skill, context: CallContext) => Promise<string>,
): Tool {
  return {
    name: LOAD_SKILL,
    description: "Load a skill's instructions and tools. Call it before doing a task that the skill covers.",
    parameters: {
      type: "object",
      properties: { skill_name: { type: "string", description: "The skill's name" } },
      required: ["skill_name"],
    },
    async run({ skill_name }, context): Promise<string> {
      const skill = invocableSkill(catalogue(), String(skill_name));
      return await load(skill, context) ||
        `The skill ${skill.name} is already loaded. Follow its instructions.`;
    },
  };
}

export function searchSkillsTool(catalogue: () => Catalogue): Tool {
  return {
    name: SEARCH_SKILLS,
    description: "Find skills by what they do. With no arguments, lists them; an exact name describes one.",
    parameters: {
      type: "object",
      properties: {
        query: { type: "string", description: "Words for the task, or a skill's name" },
        category: { type: "string", description: "Only this category" },
        tag: { type: "string", description: "Only this tag" },
      },
    },
    readOnly: true,
    async run(args, { signal }): Promise<string> {
      const [query, category, tag] = [args.query, args.category, args.tag]
        .map((value) => String(value ?? "").trim() || undefined);
      const { registry, router } = catalogue();
      const named = query === undefined ? undefined : registry.find(query);
      if (named?.modelInvocable) return describe(named);

      const eligible = new Set(registry.filter({ category, tag }).filter((skill) => skill.modelInvocable));
      const searched = category || tag ? registry.skills.length : MAX_RESULTS * 3;
      const matches = query === undefined ? undefined : await router.search(query, searched, signal);
      const best = matches?.map(({ skill }) => skill).filter((skill) => eligible.has(skill));
      const found = best?.slice(0, MAX_RESULTS) ?? [...eligible];
      if (found.length === 0) return `No skill matches. Try other words.${categoriesOf(catalogue())}`;
      const shown = withinBudget(found, MAX_RESULT_TOKENS);
      const rest = found.length - shown.length;
      return listSkills(shown) +
        (rest > 0 ? `\n${rest} more. Narrow with query, category or tag.${categoriesOf(catalogue())}` : "");
    },
  };
}

function describe(skill: Skill): string {
  const details = Object.entries({
    version: skill.version,
    category: skill.category,
    tags: skill.tags.join(", "),
    requires: skill.requiresSkills.join(", "),
    output: skill.outputType,
    cost: skill.costEstimate,
  }).filter(([, value]) => value);
  return [listSkills([skill]), ...details.map(([key, value]) => `  ${key}: ${value}`)].join("\n");
}

function categoriesOf(catalogue: Catalogue): string {
  const categories = [...new Set(invocableSkills(catalogue).flatMap((skill) => skill.category ?? []))];
  return categories.length === 0 ? "" : ` Categories: ${categories.sort().slice(0, 40).join(", ")}.`;
}
