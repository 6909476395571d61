/** Loads a project's skills: all that the agent can use, or only those that an eval runs against. */
import { basename } from "node:path";
import type { Embedder } from "../model/model.ts";
import { openCatalogue } from "../routing/catalogue.ts";
import type { Catalogue } from "../routing/router.ts";
import { loadRegistry, readSkill } from "../skill/load.ts";
import { brokenSkill, createRegistry, withRequired } from "../skill/registry.ts";
import { ownRoots } from "../skill/roots.ts";
import type { SkillRegistry, SkillRoot } from "../skill/skill.ts";
import { isInside } from "../support/files.ts";
import { counted } from "../support/numbers.ts";
import { homeOf, owningSkillFolder } from "./dataset_files.ts";
import { type Project, skillRoots } from "./settings.ts";

/** This many take about a second to read and index. */
const SLOW_START_SKILLS = 1000;

/** Loads the skills, and tells the listener which ones did not load and why. */
export function openSkills(
  project: Project,
  { roots = skillRoots(project), embedder }: { roots?: SkillRoot[]; embedder?: Embedder } = {},
): Catalogue {
  let hasRemarked = false;
  const onUncached = (count: number): void => {
    if (hasRemarked || count < SLOW_START_SKILLS) return;
    hasRemarked = true;
    const skills = counted(count, "skill");
    project.listener?.remark(`Indexing ${skills}. This takes some seconds, and later starts are quick.`);
  };
  const catalogue = openCatalogue(roots, { cacheFolder: project.cacheFolder, embedder, onUncached });
  project.listener?.onSkillProblems(catalogue.registry.problems);
  return catalogue;
}

/** The usual places of skills from these sources, in the order given. */
function usualRoots(project: Project, sources: string[]): SkillRoot[] {
  const all = skillRoots({ ...project, skillsDirs: [], bundled: true });
  return sources.flatMap((wanted) => all.filter(({ source }) => source === wanted));
}

/** The project's skills, or those of `skillsDirs`. Installed skills and those of parent folders are left out. */
export function ownSkills(project: Project): SkillRegistry {
  const roots = project.skillsDirs.length > 0 ? skillRoots(project) : ownRoots(project.workingFolder);
  return openSkills(project, { roots }).registry;
}

/** What the bundled datasets run against. Of the `included` sources, only "home" adds anything. */
export function bundledSkills(project: Project, included: string[]): SkillRegistry {
  const roots = usualRoots(project, included.includes("home") ? ["bundled", "home"] : ["bundled"]);
  return openSkills(project, { roots }).registry;
}

/**
 * What a project's datasets run against: its own skills, those that hold the dataset files, those of the
 * `included` sources, and whatever these require.
 */
export function skillsUnderTest(
  project: Project,
  included: string[] = [],
  datasetFiles: string[] = [],
  own: SkillRegistry = ownSkills(project),
): SkillRegistry {
  const owners = datasetFiles.flatMap((file) => owningSkillFolder(file, project.workingFolder) ?? []);
  const unknown = [...new Set(owners)].filter((folder) => !knows(own, basename(folder)));
  const roots = unknown.map((path): SkillRoot => ({ path, source: "custom" }));
  roots.push(...usualRoots(project, included));
  const registry = roots.length > 0 ? joined(own, openSkills(project, { roots }).registry) : own;
  if (project.skillsDirs.length > 0) return registry;
  if (registry.skills.length + registry.problems.length > 0) return withRequirements(registry, project);
  project.listener?.remark("This project has no skills, so the bundled ones are used.");
  return bundledSkills(project, included);
}

/** Two plugins may have skills of one name. A dataset must test the one in its own `folder`, even if that is shadowed. */
function preferring(folder: string, registry: SkillRegistry): SkillRegistry {
  const holdsWinner = (name: string): boolean => isInside(folder, registry.find(name)?.file ?? "/");
  const shadowed = registry.problems.filter(({ kind, file }) => kind === "shadowed" && isInside(folder, file))
    .flatMap(({ file }) => readSkill({ file, source: "project" }).skill ?? [])
    .filter(({ name }) => !holdsWinner(name));
  return shadowed.length > 0
    ? createRegistry([...shadowed, ...registry.skills], registry.problems)
    : registry;
}

/** Gives the skills that each dataset file runs against. The files of one skill or plugin share a registry. */
export function skillsByDataset(
  tested: SkillRegistry,
  workingFolder: string,
): (file: string) => SkillRegistry {
  const byHome = new Map<string, SkillRegistry>();
  return (file) =>
    byHome.getOrInsertComputed(homeOf(file, workingFolder), (home) => preferring(home, tested));
}

/** A skill that failed to load counts, so that no other of its name is tested in its place. */
function knows(registry: SkillRegistry, name: string): boolean {
  return Boolean(registry.find(name) ?? brokenSkill(registry, name));
}

function joined(first: SkillRegistry, second: SkillRegistry): SkillRegistry {
  return createRegistry([...first.skills, ...second.skills], [...first.problems, ...second.problems]);
}

/** Adds the installed skills that the registry's skills require. They are read only if one is missing. */
function withRequirements(registry: SkillRegistry, project: Project): SkillRegistry {
  let installed: SkillRegistry | undefined;
  const skills = withRequired(registry.skills, (name) => {
    if (knows(registry, name)) return undefined;
    installed ??= loadRegistry(usualRoots(project, ["project", "bundled", "home"]));
    return installed.find(name);
  });
  return installed ? createRegistry(skills, registry.problems) : registry;
}
