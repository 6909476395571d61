/** Narrows datasets to the cases that a change can affect. */
import { basename, dirname, join, resolve } from "node:path";
import { changedSkills } from "../../project/changed_skills.ts";
import { Changes, followLinks } from "../../project/changes.ts";
import { MANIFEST } from "../../project/dataset_files.ts";
import { dotEnvFiles, type Project } from "../../project/settings.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { displayPath, isInside, statOrNothing } from "../../support/files.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import type { Case } from "../dataset/dataset.ts";
import type { loadDatasets } from "../dataset/load.ts";
import { readDataset } from "../dataset/read.ts";
import { isPositional } from "../identity.ts";
import { dependenciesAt, runtimeFolder, tapeStem } from "../recording/store.ts";
import type { Since } from "../result.ts";
import { Reach } from "./reach.ts";

type Loaded = ReturnType<typeof loadDatasets>[number];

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
  const words = runtimeCommand.split(/[\s"'=]+/).map((word) => resolve(workingFolder, word));
  const named = [
    ...mcpConfig,
    ...readMcpConfig(mcpConfig, undefined, workingFolder).files,
    ...words.filter((path) => statOrNothing(path)?.isFile),
  ].map((path) => resolve(workingFolder, path)).filter((path) => isInside(workingFolder, path));
  return [...dotEnvFiles(workingFolder), ...named];
}

/** Not its place in the file, nor what only describes it. */
function essenceOf({ name, id: _, metadata: __, ...rest }: Case): string {
  return JSON.stringify([isPositional(name) ? "" : name, rest]).replaceAll("\\r\\n", "\\n");
}

/** Gives the test of whether a case is new or was edited. */
async function editsTo(
  { dataset, registry, evaluators }: Loaded,
  paths: Changes,
): Promise<(item: Case) => boolean> {
  if (!paths.has(dataset.file)) return () => false;
  const text = await paths.textBefore(dataset.file);
  if (text === undefined) return () => true;
  const read = (text?: string, skill?: string) =>
    readDataset(dataset.file, registry, skill, evaluators, text).dataset;
  // Trigger queries that name no skill were given theirs by the user.
  const [now, given] = [read(), dataset.skill];
  const before = read(text, now.skill ? undefined : given);
  // Recordings and results go by the dataset's name.
  const isRenamed = read(text).name !== now.name;
  const known = new Set(isRenamed ? [] : before.cases.map(essenceOf));
  return (item) => !known.has(essenceOf(item));
}

/** A recording's settings count once they are edited. New ones come with the first tapes, which speak for themselves. */
async function sharedChange(
  configuration: string[],
  recordings: string[],
  paths: Changes,
): Promise<string | undefined> {
  let file = configuration.find((file) => paths.has(file));
  for (const manifest of recordings.map((folder) => join(folder, MANIFEST))) {
    if (paths.has(manifest) && await paths.textBefore(manifest) !== undefined) file ??= manifest;
  }
  return file && `${displayPath(file)} changed`;
}

/** Every dataset stays, if need be with no case, so that the agent still cannot read it. */
export async function narrowSince<T extends Loaded>(
  suites: T[],
  project: Project,
  options: SinceOptions,
): Promise<{ suites: T[]; since: Since }> {
  const { ref, recording, runtimes = [] } = options;
  const paths = await Changes.since(ref, project.workingFolder);
  const recordings = recording === undefined
    ? []
    : runtimes.map((name) =>
      followLinks(resolve(runtimeFolder(recording, name === OWN_RUNTIME ? undefined : name)))
    );
  const shared = await sharedChange(configurationOf(project.workingFolder, options), recordings, paths);
  const changedStems = new Set(
    paths.files.values().map((file) => join(dirname(file), basename(file).split(".")[0]!)),
  );
  const tests = suites.map(({ dataset }) => dataset.file);
  const hasNewTests = tests.some((file) => paths.has(file));
  const reaches = new Map<SkillRegistry, Reach>();
  const [edited, relisted] = [new Set<string>(), new Set<string>()];
  for (const registry of new Set(suites.map(({ registry }) => registry))) {
    const changed = await changedSkills(registry, project, tests, paths);
    for (const name of changed.edited) (changed.listingChanges.has(name) ? relisted : edited).add(name);
    reaches.set(registry, await Reach.of(registry, changed));
  }

  async function whyRun(
    item: Case,
    suite: T,
    isEdited: (item: Case) => boolean,
  ): Promise<string | undefined> {
    if (isEdited(item)) return "the case is new or changed";
    const copied = item.files.flatMap((file) => "from" in file ? file.from : []);
    const source = [...item.sources ?? [], ...copied].find((path) => paths.has(path));
    if (source) return `${displayPath(source)} changed`;
    const stems = recordings.flatMap((folder) =>
      [...new Set([item.id ?? item.name, item.name])].map((name) =>
        tapeStem(folder, suite.dataset.name, name)
      )
    );
    if (stems.some((stem) => changedStems.has(stem))) return "its recording changed";
    // A new dataset of the same name renames this one, which then has no tapes.
    if (hasNewTests && stems.length > 0 && !stems.some((stem) => statOrNothing(`${stem}.json`))) {
      return "it is not recorded, and a dataset changed";
    }
    if (edited.size + relisted.size === 0) return undefined;
    const reach = reaches.get(suite.registry)!;
    const why = await reach.why(item, suite);
    if (why) return why;
    for (const tape of stems.flatMap(dependenciesAt)) {
      const recorded = await reach.whyRecorded(item, tape);
      if (recorded) return recorded;
    }
  }

  const since: Since = { ref, affected: [], left_out: [], why_left_out: whyLeftOut(edited, relisted) };
  const narrowed: T[] = [];
  for (const suite of suites) {
    const isEdited = await editsTo(suite, paths);
    const cases: Case[] = [];
    for (const item of suite.dataset.cases) {
      const why = shared ?? await whyRun(item, suite, isEdited);
      const name = { dataset: suite.dataset.name, name: item.name };
      if (why) cases.push(item);
      if (why) since.affected.push({ ...name, why });
      else since.left_out.push(name);
    }
    narrowed.push({ ...suite, dataset: { ...suite.dataset, cases } });
  }
  return { suites: narrowed, since };
}

function whyLeftOut(edited: Set<string>, relisted: Set<string>): string {
  if (edited.size + relisted.size === 0) return "no skill changed, nor did they or their files";
  const start = "they, their files and their skills are unchanged";
  return relisted.size === 0
    ? `${start}, and so is every description`
    : `${start}, and the router ranks no changed description near them, which is an estimate`;
}
