/** Narrows datasets to the cases that a change can affect. */
import { basename, dirname, join, resolve } from "node:path";
import { type ChangedSkills, changedSkills } from "../../project/changed_skills.ts";
import { Changes, followLinks } from "../../project/changes.ts";
import { MANIFEST } from "../../project/dataset_files.ts";
import { dotEnvFiles, type Project } from "../../project/settings.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { displayPath, isInside, statOrNothing } from "../../support/files.ts";
import { filesNamedBy } from "../../support/paths.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import type { Case } from "../dataset/dataset.ts";
import type { LoadedSuite } from "../dataset/load.ts";
import { readDataset, type ReadOptions } from "../dataset/read.ts";
import type { Against, Since } from "../log/result.ts";
import { recordedInputs, trialStem } from "../recording/store.ts";
import type { RunConfig } from "../run/config.ts";
import { listVariants, recordingsIn } from "../run/solvers.ts";
import { caseEdits, contentOf, fixturesOf } from "./case_edits.ts";
import { skillEffects, testsNewSkill, uncoveredSkills, type WhyRun } from "./skill_effects.ts";

export interface Narrowed {
  suites: LoadedSuite[];
  since: Since;
  changes: Changes;
  /** Only with `against`. */
  against?: Against;
}

/** A changed project file that affects every case. AGENTS.md is left out, as a case sees it only as a fixture. */
function changedConfiguration(folder: string, config: RunConfig, changes: Changes): string | undefined {
  const { mcpConfig = [] } = config;
  const ofServers = readMcpConfig(mcpConfig, undefined, folder).files;
  const ofRuntimes = listVariants(config).flatMap(({ runtime }) =>
    typeof runtime === "object" && "command" in runtime ? filesNamedBy(runtime.command, folder) : []
  );
  const named = [...mcpConfig, ...ofServers, ...ofRuntimes].map((path) => resolve(folder, path));
  // A `.env` that git ignores belongs to the machine, even if it is a link that leads out of the repository.
  const isInDiff = (file: string): boolean => changes.at(file).some((path) => changes.diff.files.has(path));
  return dotEnvFiles(folder).find(isInDiff) ??
    named.find((path) => isInside(folder, path) && changes.has(path));
}

/** The folder of each runtime's recording, if the run records or replays. */
function recordingFolders(config: RunConfig): string[] {
  const root = config.record ?? config.replay;
  return root === undefined ? [] : recordingsIn(root, config).map(({ folder }) => followLinks(folder));
}

/** The cases of a changed dataset that are new or were edited. `text` is what its file held, if it was there. */
function editedCases(suite: LoadedSuite, text: string | undefined, { workingFolder }: Project): Case[] {
  const { dataset: { file, cases, skill }, registry, evaluators } = suite;
  if (text === undefined) return cases;
  const read = (options: ReadOptions) =>
    readDataset(file, registry, { evaluators, workingFolder, ...options }).dataset;
  const now = read({});
  // Recordings and results are keyed by dataset name, so every case of a renamed dataset is new.
  if (read({ text }).name !== now.name) return cases;
  // If the file names no skill, the user named it, so the old version is read with the same one.
  const before = new Set(
    read({ text, skill: now.skill ? undefined : skill }).cases.map((item) => contentOf(item)),
  );
  return cases.filter((item) => !before.has(contentOf(item)));
}

/** A dataset with no affected case is still returned, so that its file stays hidden from the agent. */
export async function narrowSince(
  suites: LoadedSuite[],
  project: Project,
  config: RunConfig,
): Promise<Narrowed> {
  const changes = await Changes.since(config.since!, project.workingFolder);
  const datasetFiles = suites.map(({ dataset }) => dataset.file);
  const isADatasetChanged = datasetFiles.some((file) => changes.has(file));
  const recordings = recordingFolders(config);
  const manifests = recordings.map((folder) => join(folder, MANIFEST));
  const before = await changes.textsBefore([...datasetFiles, ...manifests]);
  const configuration = changedConfiguration(project.workingFolder, config, changes);
  // A changed workflow may ask more of every case.
  const [workflow] = changes.at(join(changes.diff.root, ".github", "workflows"));
  const obstacle = config.against === undefined ? undefined : await changes.obstacle();
  if (obstacle) {
    const why = `${displayPath(obstacle)} changed, and git cannot rebuild its files as they were`;
    project.listener?.warn(`Every failure counts, as ${why}.`);
  }
  // A new manifest is ignored. It is added with the first recorded trials, whose cases run anyway.
  const shared = configuration ?? workflow ?? manifests.find((file) => before.has(file));
  // The files of a case's trials differ only after the first dot of their names.
  const stemOf = (file: string): string => join(dirname(file), basename(file).split(".")[0]!);
  const changedStems = new Set([...changes.diff.files].map(stemOf));
  const changed = new Map<SkillRegistry, ChangedSkills>();
  const effects = new Map<SkillRegistry, WhyRun>();
  for (const registry of new Set(suites.map(({ registry }) => registry))) {
    changed.set(registry, await changedSkills(registry, project, datasetFiles, changes));
    effects.set(registry, await skillEffects(registry, changed.get(registry)!));
  }

  const changedFixture = (item: Case): string | undefined =>
    fixturesOf(item).find((path) => changes.has(path));

  function factsForAgainst(item: Case, suite: LoadedSuite, edited: Set<Case>) {
    const is_edited = edited.has(item) || changedFixture(item) !== undefined;
    const skills = changed.get(suite.registry)!;
    // A live run gives both sides today's servers and settings, so a failure that they cause would look known.
    const is_new = obstacle !== undefined || (configuration !== undefined && config.replay === undefined) ||
      testsNewSkill(item, suite, skills.before, is_edited);
    return { is_new, is_edited, has_same_skills: skills.edited.size === 0 && configuration === undefined };
  }

  async function whyRun(item: Case, suite: LoadedSuite, edited: Set<Case>): Promise<string | undefined> {
    if (shared) return `${displayPath(shared)} changed`;
    if (edited.has(item)) return "the case is new or changed";
    const fixture = changedFixture(item);
    if (fixture) return `${displayPath(fixture)} changed`;
    const names = [...new Set([item.id ?? item.name, item.name])];
    const stems = recordings.flatMap((root) => names.map((one) => trialStem(root, suite.dataset.name, one)));
    if (stems.some((stem) => changedStems.has(stem))) return "the recording changed";
    // A new dataset of the same name renames this one, which then has no recorded trials.
    if (isADatasetChanged && stems.length > 0 && !stems.some((stem) => statOrNothing(`${stem}.json`))) {
      return "it is not recorded, and a dataset changed";
    }
    return await effects.get(suite.registry)!(item, suite, stems.values().flatMap(recordedInputs));
  }

  const [{ ref, diff: { base: commit } }, all] = [changes, [...changed.values()]];
  const since: Since = { ref, affected: [], left_out: [], why_left_out: whyLeftOut(all) };
  const against = config.against === undefined ? undefined : {
    ref,
    commit,
    uncovered: uncoveredSkills(suites, all),
    ...await caseEdits(suites, project, config, changes),
  };
  const narrowed = await Array.fromAsync(suites, async (suite) => {
    const { dataset } = suite;
    const isChanged = changes.has(dataset.file);
    const edited = new Set(isChanged ? editedCases(suite, before.get(dataset.file), project) : []);
    const cases: Case[] = [];
    for (const item of dataset.cases) {
      const why = await whyRun(item, suite, edited);
      if (why) {
        cases.push(item);
        since.affected.push({
          dataset: dataset.name,
          name: item.name,
          why,
          ...against && factsForAgainst(item, suite, edited),
        });
      } else since.left_out.push({ dataset: dataset.name, name: item.name });
    }
    return { ...suite, dataset: { ...dataset, cases } };
  });
  return { suites: narrowed, since, changes, against };
}

function whyLeftOut(changed: ChangedSkills[]): string {
  const isAnyEdited = changed.some(({ edited }) => edited.size > 0);
  if (!isAnyEdited) return "they, their files and every skill are unchanged";
  const start = "they, their files and their skills are unchanged";
  return changed.every(({ listingChanges }) => listingChanges.size === 0)
    ? `${start}, and so is every description`
    : `${start}, and the router ranks no changed description near them, which is an estimate`;
}
