import { basename } from "node:path";
import { brokenSkill } from "../../eval/dataset/checks.ts";
import { owningSkillFolder } from "../../eval/dataset/find.ts";
import { loadRegistry } from "../../skill/load.ts";
import { createRegistry, withRequired } from "../../skill/registry.ts";
import { defaultRoots, ownRoots } from "../../skill/roots.ts";
import type { SkillRegistry, SkillRoot } from "../../skill/skill.ts";
import { BUNDLED_SKILLS } from "../bundled.ts";
import { remark } from "../output.ts";
import type { Settings } from "../settings.ts";
import { openSkills, skillRoots } from "../skill_setup.ts";

async function open(settings: Settings, roots: SkillRoot[]): Promise<SkillRegistry> {
  return (await openSkills(settings, roots, { embeddings: false })).registry;
}

function rootsOf({ workingFolder, homeFolder }: Settings, sources: string[]): SkillRoot[] {
  const all = defaultRoots({ workingFolder, homeFolder, bundledFolder: BUNDLED_SKILLS });
  return sources.flatMap((wanted) => all.filter(({ source }) => source === wanted));
}

/** The project's skills, or those of `--skills-dir`. What is installed, or inherited from above, stays out. */
export function ownSkills(settings: Settings): Promise<SkillRegistry> {
  const { skillsDirs, workingFolder } = settings;
  return open(settings, skillsDirs.length > 0 ? skillRoots(settings) : ownRoots(workingFolder));
}

export function bundledSkills(settings: Settings, included: string[]): Promise<SkillRegistry> {
  return open(
    settings,
    rootsOf(settings, ["bundled", ...included.filter((name) => name === "home")]),
  );
}

function joined(first: SkillRegistry, second: SkillRegistry): SkillRegistry {
  return createRegistry([...first.skills, ...second.skills], [...first.problems, ...second.problems]);
}

function withRequirements(registry: SkillRegistry, settings: Settings): SkillRegistry {
  let installed: SkillRegistry | undefined;
  const skills = withRequired(registry.skills, (name) => {
    if (registry.find(name) || brokenSkill(registry, name)) return undefined;
    return (installed ??= loadRegistry(rootsOf(settings, ["project", "bundled", "home"]))).find(name);
  });
  return installed ? createRegistry(skills, registry.problems) : registry;
}

/** What datasets of the project run against: its skills, those that hold the datasets, and what they require. */
export async function projectSkills(
  own: SkillRegistry,
  datasetFiles: string[],
  settings: Settings,
  included: string[],
): Promise<SkillRegistry> {
  const holders = [...new Set(datasetFiles.flatMap((file) => owningSkillFolder(file) ?? []))]
    .filter((folder) => !own.find(basename(folder)) && !brokenSkill(own, basename(folder)))
    .map((path): SkillRoot => ({ path, source: "custom" }));
  const extraRoots = [...holders, ...rootsOf(settings, included)];
  const registry = extraRoots.length > 0 ? joined(own, await open(settings, extraRoots)) : own;
  if (settings.skillsDirs.length > 0) return registry;
  if (registry.skills.length + registry.problems.length > 0) return withRequirements(registry, settings);
  remark("This project has no skills, so the bundled ones are used.");
  return bundledSkills(settings, included);
}
