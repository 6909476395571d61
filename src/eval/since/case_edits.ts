/** Finds the cases that a change removes or edits. A run of today's cases cannot show what those tested. */
import { isAbsolute } from "node:path";
import { Changes, earlierProject, type EarlierTree } from "../../project/changes.ts";
import { findDatasets } from "../../project/datasets.ts";
import type { OldFile } from "../../project/git.ts";
import type { Project } from "../../project/settings.ts";
import { InputError, orNothing } from "../../support/errors.ts";
import { displayPath, statOrNothing } from "../../support/files.ts";
import { listed } from "../../support/numbers.ts";
import { type Case, type Dataset, sourcesOf, writtenIn } from "../dataset/dataset.ts";
import type { LoadedSuite } from "../dataset/load.ts";
import { readDataset } from "../dataset/read.ts";
import type { Against } from "../log/result.ts";
import type { RunConfig } from "../run/config.ts";
import { isPositional, promptOf } from "../trial/identity.ts";

type CaseEdits = Pick<Against, "removed_datasets" | "removed_cases" | "edited_cases">;

/** A key for comparing two versions of a case. It ignores the case's position and metadata. */
export function contentOf({ name, id: _, metadata: __, ...rest }: Case, tree?: EarlierTree): string {
  const asToday = (_: string, value: unknown) =>
    tree && typeof value === "string" ? tree.fromCopy(value) : value;
  return JSON.stringify([isPositional(name) ? "" : name, rest], asToday).replaceAll("\\r\\n", "\\n");
}

export function fixturesOf({ files, hiddenFiles = [], sources = [] }: Case): string[] {
  return [...sources, ...sourcesOf([...files, ...hiddenFiles])];
}

/** The datasets that an eval would find, in the working tree or in the earlier `tree`, with all of their cases. */
function datasetsIn(today: Project, config: RunConfig, suite?: LoadedSuite, tree?: EarlierTree): Dataset[] {
  const project = tree ? earlierProject(today, tree) : { ...today, listener: undefined };
  const reading = {
    skill: config.skill?.[0],
    evaluators: suite?.evaluators,
    workingFolder: project.workingFolder,
  };
  // Each name is looked up alone, since it is an error if one is not there.
  const wanted = config.dataset?.map((name) => [tree && isAbsolute(name) ? tree.toCopy(name) : name]);
  return (wanted ?? [undefined])
    .flatMap((dataset) =>
      orNothing(() => findDatasets(project, { ...config, dataset, skill: undefined, bundled: false }))
        ?.sources ?? []
    )
    .map(({ file, registry }) => readDataset(file, registry, reading).dataset);
}

/** Tells apart the cases of all datasets, and stays the same if a dataset's file is moved. */
function keyOf({ skill, name }: Dataset, item: Case): string {
  return JSON.stringify([skill, name, isPositional(item.name) ? promptOf(item) : item.name]);
}

export async function caseEdits(
  suites: LoadedSuite[],
  project: Project,
  config: RunConfig,
  changes: Changes,
): Promise<CaseEdits> {
  const edits: CaseEdits = { removed_datasets: [], removed_cases: [], edited_cases: [] };
  const today = datasetsIn(project, config, suites[0]);
  const isChanged = (file: string): boolean => changes.has(file);
  const inputs = today.flatMap((dataset) => [...writtenIn(dataset), ...dataset.cases.flatMap(fixturesOf)]);
  // An edit can also turn a dataset into some other file, or drop its plugin from a manifest.
  const mayLoseDataset = ({ file }: OldFile): boolean => !statOrNothing(file) || /\.(ya?ml|json)/i.test(file);
  // Copying the earlier tree is slow in a large repository.
  if (!inputs.some(isChanged) && !changes.diff.before.some(mayLoseDataset)) return edits;

  const files = new Set(today.map(({ file }) => file));
  const contents = new Set(today.flatMap(({ cases }) => cases.map((item) => contentOf(item))));
  const keys = new Set(today.flatMap((dataset) => dataset.cases.map((item) => keyOf(dataset, item))));
  await changes.withEarlierTree((tree) => {
    for (const dataset of datasetsIn(project, config, suites[0], tree)) {
      const file = tree.fromCopy(dataset.file);
      const mayDiffer = !files.has(file) || writtenIn(dataset).map(tree.fromCopy).some(isChanged);
      const differs = (item: Case): boolean => mayDiffer && !contents.has(contentOf(item, tree));
      const named = (item: Case) => ({ dataset: dataset.name, name: item.name, prompt: promptOf(item) });
      const removed = new Set(
        dataset.cases.filter((item) => differs(item) && !keys.has(keyOf(dataset, item))),
      );
      if (removed.size > 0 && !files.has(file)) edits.removed_datasets.push(displayPath(file));
      for (const item of dataset.cases) {
        const hasOtherFiles = files.has(file) && fixturesOf(item).map(tree.fromCopy).some(isChanged);
        if (removed.has(item)) edits.removed_cases.push(named(item));
        else if (differs(item) || hasOtherFiles) edits.edited_cases.push(named(item));
      }
    }
  });
  return edits;
}

/** Words `error` anew if the ref had datasets and none is left. CI lets a project pass that never had any. */
export async function explainLoss(
  error: InputError,
  project: Project,
  config: RunConfig,
): Promise<InputError> {
  if (datasetsIn(project, config).length > 0) return error;
  const changes = await Changes.since(config.since!, project.workingFolder);
  const { removed_datasets: lost } = await caseEdits([], project, config, changes);
  return lost.length === 0 ? error : new InputError(`This change removes ${listed(lost)}. ${error.message}`);
}
