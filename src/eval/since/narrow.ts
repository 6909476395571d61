/** Narrows datasets to the cases that a change can affect. */
import { resolve } from "node:path";
import { type ChangedSkills, changedSkills } from "../../project/changed_skills.ts";
import { Changes } from "../../project/changes.ts";
import { dotEnvFiles, type Project } from "../../project/settings.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { displayPath, isInside } from "../../support/files.ts";
import { filesNamedBy } from "../../support/paths.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import type { Case } from "../dataset/dataset.ts";
import type { LoadedSuite } from "../dataset/load.ts";
import { readDataset, type ReadOptions } from "../dataset/read.ts";
import type { Since } from "../log/result.ts";
import { isPositional } from "../trial/identity.ts";
import { recordingsIn } from "./recordings.ts";
import { SkillEffects } from "./skill_effects.ts";

export interface SinceOptions {
  ref: string;
  mcpConfig?: string[];
  runtimeCommand?: string;
  /** The folder that the run records to, or replays from. */
  recording?: string;
  /** The names of the runtimes whose recordings count. */
  runtimes?: string[];
}

/** The project's files that shape every case. An AGENTS.md is not one: a case sees it only among its own files. */
function configurationOf(
  workingFolder: string,
  { mcpConfig = [], runtimeCommand = "" }: SinceOptions,
): string[] {
  const ofServers = readMcpConfig(mcpConfig, undefined, workingFolder).files;
  const named = [...mcpConfig, ...ofServers, ...filesNamedBy(runtimeCommand, workingFolder)]
    .map((path) => resolve(workingFolder, path)).filter((path) => isInside(workingFolder, path));
  return [...dotEnvFiles(workingFolder), ...named];
}

/** What makes a case the same case: all but its place in the file, and what only describes it. */
function contentOf({ name, id: _, metadata: __, ...rest }: Case): string {
  return JSON.stringify([isPositional(name) ? "" : name, rest]).replaceAll("\\r\\n", "\\n");
}

/** The cases of a changed dataset that are new or were edited. `text` is what its file held, if it was there. */
function editedCases(suite: LoadedSuite, text: string | undefined, { workingFolder }: Project): Set<Case> {
  const { dataset: { file, cases, skill }, registry, evaluators } = suite;
  if (text === undefined) return new Set(cases);
  const read = (options: ReadOptions) =>
    readDataset(file, registry, { evaluators, workingFolder, ...options }).dataset;
  const now = read({});
  // Recordings and results go by the dataset's name, so all cases of a renamed one are new.
  if (read({ text }).name !== now.name) return new Set(cases);
  // Trigger queries that name no skill were given theirs by the user.
  const before = new Set(read({ text, skill: now.skill ? undefined : skill }).cases.map(contentOf));
  return new Set(cases.filter((item) => !before.has(contentOf(item))));
}

/** Every dataset stays, if need be with no case, so that the agent still cannot read it. */
export async function narrowSince<T extends LoadedSuite>(
  suites: T[],
  project: Project,
  options: SinceOptions,
): Promise<{ suites: T[]; since: Since }> {
  const { ref, recording, runtimes = [] } = options;
  const changes = await Changes.since(ref, project.workingFolder);
  const recordings = recordingsIn(recording, runtimes, changes);
  const datasetFiles = suites.map(({ dataset }) => dataset.file);
  const isADatasetChanged = datasetFiles.some((file) => changes.has(file));
  const before = await changes.textsBefore([...datasetFiles, ...recordings.manifests]);
  // A new manifest does not count. It comes with the first recorded trials, which make their own cases run.
  const shared = configurationOf(project.workingFolder, options).find((file) => changes.has(file)) ??
    recordings.manifests.find((file) => before.has(file));
  const effects = new Map<SkillRegistry, SkillEffects>();
  for (const registry of new Set(suites.map(({ registry }) => registry))) {
    effects.set(
      registry,
      await SkillEffects.of(registry, await changedSkills(registry, project, datasetFiles, changes)),
    );
  }

  /** Why a case has to run, if it has to. */
  async function whyRun(item: Case, suite: T, edited: Set<Case>): Promise<string | undefined> {
    if (shared) return `${displayPath(shared)} changed`;
    if (edited.has(item)) return "the case is new or changed";
    const copied = item.files.flatMap((file) => "from" in file ? file.from : []);
    const fixture = [...item.sources ?? [], ...copied].find((path) => changes.has(path));
    if (fixture) return `${displayPath(fixture)} changed`;
    const recorded = recordings.of(suite.dataset.name, item);
    if (recorded.isChanged) return "its recording changed";
    // A new dataset of the same name renames this one, which then has no recorded trials.
    if (isADatasetChanged && recorded.isMissing()) return "it is not recorded, and a dataset changed";
    return await effects.get(suite.registry)!.whyRun(item, suite, recorded);
  }

  const changed = [...effects.values()].map(({ changed }) => changed);
  const since: Since = { ref, affected: [], left_out: [], why_left_out: whyLeftOut(changed) };
  const narrowed: T[] = [];
  for (const suite of suites) {
    const { file } = suite.dataset;
    const edited = changes.has(file) ? editedCases(suite, before.get(file), project) : new Set<Case>();
    const cases: Case[] = [];
    for (const item of suite.dataset.cases) {
      const why = await whyRun(item, suite, edited);
      const name = { dataset: suite.dataset.name, name: item.name };
      if (why) {
        cases.push(item);
        since.affected.push({ ...name, why });
      } else since.left_out.push(name);
    }
    narrowed.push({ ...suite, dataset: { ...suite.dataset, cases } });
  }
  return { suites: narrowed, since };
}

function whyLeftOut(changed: ChangedSkills[]): string {
  if (changed.every(({ edited }) => edited.size === 0)) {
    return "no skill changed, nor did they or their files";
  }
  const start = "they, their files and their skills are unchanged";
  return changed.every(({ listingChanges }) => listingChanges.size === 0)
    ? `${start}, and so is every description`
    : `${start}, and the router ranks no changed description near them, which is an estimate`;
}
