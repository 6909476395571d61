/** Finds and reads the cases that a run is about. */
import { findDatasets } from "../../project/datasets.ts";
import type { Project } from "../../project/settings.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { counted, sum } from "../../support/numbers.ts";
import { loadDatasets, type LoadedSuite } from "../dataset/load.ts";
import type { Run } from "../log/result.ts";
import type { Narrowed } from "../since/narrow.ts";
import { casesOfRun } from "../solvers/regrade.ts";
import type { RunConfig } from "./config.ts";
import { protectDatasets } from "./outputs.ts";

/** `saved` are the runs that are to be graded again. */
export async function loadSuites(
  config: RunConfig,
  project: Project,
  saved?: Run[],
): Promise<Pick<Narrowed, "suites"> & Partial<Narrowed>> {
  const read = (): LoadedSuite[] =>
    saved ? suitesToRegrade(saved, config, project) : readSuites(config, project);
  if (config.since === undefined) return { suites: read() };
  const suites = await Promise.try(read).catch(async (error) => {
    const { explainLoss } = await import("../since/case_edits.ts");
    throw error instanceof InputError ? await explainLoss(error, project, config) : error;
  });
  const { narrowSince } = await import("../since/narrow.ts");
  const narrowed = await narrowSince(suites, project, config);
  config.onNarrowed?.(narrowed.since);
  return narrowed;
}

function readSuites(config: RunConfig, project: Project): LoadedSuite[] {
  const { filter, evaluators, outputs } = config;
  const { sources, skill } = findDatasets(project, config);
  const { workingFolder, listener } = project;
  const onNotice = listener?.warn;
  const suites = loadDatasets(sources, { skill, filter, evaluators, workingFolder, onNotice });
  if (outputs) protectDatasets(outputs, sources, suites.flatMap(({ dataset }) => dataset.cases));
  return suites;
}

/** By default, the datasets are those that the saved runs name. */
function suitesToRegrade(saved: Run[], config: RunConfig, project: Project): LoadedSuite[] {
  const files = [...new Set(saved.flatMap(({ header }) => Object.values(header.files ?? {})))];
  const dataset = config.dataset ?? (files.length > 0 && files.every(statOrNothing) ? files : undefined);
  const all = readSuites({ ...config, dataset }, project);
  const suites = casesOfRun(all, saved);
  if (suites.length === 0) throw new InputError(`${config.regrade} has none of these cases.`);
  const casesIn = (list: LoadedSuite[]): number => sum(list.map(({ dataset }) => dataset.cases.length));
  const missing = casesIn(all) - casesIn(suites);
  if (missing > 0) {
    project.listener?.warn(`${counted(missing, "case")} left out, as ${config.regrade} has no run of them.`);
  }
  return suites;
}
