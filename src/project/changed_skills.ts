/** Compares the skills of a registry with what they were before some changes. */
import { dirname, join } from "node:path";
import { CODEX_SETTINGS } from "../runtimes/table.ts";
import { discoverSkills } from "../skill/discover.ts";
import { parseSkillDocument, readDocument, type SkillDocument } from "../skill/document.ts";
import { isSkillFile } from "../skill/files.ts";
import { skillFromDocument } from "../skill/load.ts";
import { createRegistry, withRequired } from "../skill/registry.ts";
import { ownRoots } from "../skill/roots.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { isInside } from "../support/files.ts";
import { type Changes, followLinks } from "./changes.ts";
import { evalsFoldersIn } from "./dataset_files.ts";
import type { Project } from "./settings.ts";

/** The sets and the map hold the names of skills. */
export interface ChangedSkills {
  before: SkillRegistry;
  /** The skills that changed in any way. */
  edited: Set<string>;
  /** Those that a model or the router may now choose or load differently, each with what happened to it. */
  listingChanges: Map<string, string>;
  /** Those with an edit outside the body. Another runtime reads that part of every skill. */
  frontMatterEdited: Set<string>;
}

/** Bundled and installed skills come with the program or the machine, so no change to the project alters them. */
const isOwn = ({ source }: Skill): boolean => source === "project" || source === "custom";

/** The skills as they were. Those whose SKILL.md is unchanged are the very objects that `registry` holds. */
async function earlierSkills(registry: SkillRegistry, project: Project, changes: Changes): Promise<Skill[]> {
  const { workingFolder, skillsDirs } = project;
  const roots = skillsDirs.length > 0 ? skillsDirs : ownRoots(workingFolder).map(({ path }) => path);
  const changed = new Set(registry.skills.filter((skill) => isOwn(skill) && changes.has(skill.file)));
  const unloaded = registry.problems.map(({ file }) => file).filter((file) => changes.has(file));
  // A skill that holds a dataset, or that another one requires, may lie outside the roots.
  const folders = [...changed.values().map(({ file }) => file), ...unloaded]
    .map((path) => isSkillFile(path) ? dirname(path) : path);
  const places = [...roots, ...folders].map((path) => changes.realPathAsBefore(path) ?? path);
  const earlierFiles = await changes.withEarlierTree(({ toCopy, fromCopy }) => {
    const { found } = discoverSkills(places.map((path) => ({ path: toCopy(path), source: "project" })));
    return found.map(({ file }) => ({ file: fromCopy(file), real: fromCopy(followLinks(file)) }));
  }, isSkillFile);

  const present = new Map(registry.skills.map((skill) => [followLinks(skill.file), skill]));
  const edited = new Set(earlierFiles.filter(({ file }) => changes.has(file)).map(({ real }) => real));
  const texts = await changes.committedTexts([...edited]);
  const skills = earlierFiles.flatMap(({ file, real }) => {
    if (!edited.has(real)) return present.get(real) ?? [];
    return skillFromDocument(parseSkillDocument(texts.get(real) ?? ""), file, "project").skill ?? [];
  });
  // The earlier tree lacks the skills that git ignores, and those from outside the project.
  return [...new Set([...skills, ...registry.skills.filter((skill) => !changed.has(skill))])];
}

/** The fields, other than the body, that a model sees or the router ranks a skill by. */
function listingOf({ description, whenToUse = "", tags, category, modelInvocable }: Skill): string {
  return JSON.stringify([`${description} ${whenToUse}`.trim().split(/\s+/), tags, category, modelInvocable]);
}

function requiredBy(skill: Skill, { find }: SkillRegistry): Set<string> {
  return new Set(withRequired([skill], find).values().map(({ name }) => name));
}

/** The names of those among `skills` with an edit outside the body. */
async function withEditedFrontMatter(skills: Skill[], changes: Changes): Promise<Set<string>> {
  const texts = await changes.textsBefore(skills.map(({ file }) => file));
  const headOf = ({ text, bodyStart }: SkillDocument): string =>
    text.slice(0, bodyStart).replaceAll("\r\n", "\n");
  const edited = skills.filter(({ file, folder }) =>
    changes.has(join(folder, CODEX_SETTINGS)) ||
    (changes.has(file) && headOf(parseSkillDocument(texts.get(file) ?? "")) !== headOf(readDocument(file)))
  );
  return new Set(edited.map(({ name }) => name));
}

/** A change to a skill's tests does not count as an edit. Tests are its `evals` folders and the `datasetFiles`. */
export async function changedSkills(
  registry: SkillRegistry,
  project: Project,
  datasetFiles: string[],
  changes: Changes,
): Promise<ChangedSkills> {
  const before = createRegistry(await earlierSkills(registry, project, changes));
  const earlier = new Map(before.skills.map((skill) => [skill.name, skill]));
  const datasets = new Set(datasetFiles.map((file) => followLinks(file)));
  const edited = new Set<string>();
  const listingChanges = new Map<string, string>();
  for (const skill of registry.skills) {
    const { name, folder } = skill;
    const was = earlier.get(name);
    earlier.delete(name);
    const change = was ? `the description of ${name} changed` : `${name} is new`;
    if (!was || listingOf(was) !== listingOf(skill)) listingChanges.set(name, change);
    if (!isOwn(skill)) continue;

    const isTest = (file: string): boolean =>
      datasets.has(file) || evalsFoldersIn(followLinks(folder)).some((evals) => isInside(evals, file));
    if (was !== skill || !changes.inSkill(folder).every(isTest)) edited.add(name);
    if (!was) continue;
    for (const other of requiredBy(was, before).symmetricDifference(requiredBy(skill, registry))) {
      if (!listingChanges.has(other)) listingChanges.set(other, `what ${name} requires changed`);
    }
  }
  for (const name of earlier.keys()) listingChanges.set(name, `${name} is gone`);
  const editedSkills = registry.skills.filter(({ name }) => edited.has(name));
  const frontMatterEdited = await withEditedFrontMatter(editedSkills, changes);
  return { before, edited: edited.union(listingChanges), listingChanges, frontMatterEdited };
}
