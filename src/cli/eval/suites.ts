import { join, resolve } from "node:path";
import { loadDatasets, type Suite } from "../../eval/dataset/load.ts";
import type { Run } from "../../eval/result.ts";
import { casesOfRun } from "../../eval/solvers/regrade.ts";
import type { Embedder } from "../../model/model.ts";
import { findDatasets } from "../../project/datasets.ts";
import type { Settings } from "../../project/settings.ts";
import { plural } from "../../report/numbers.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { sum } from "../../support/numbers.ts";
import { realPath } from "../../support/paths.ts";
import { warn } from "../output.ts";
import type { EvalFlags } from "./flags.ts";
import { protectDatasets } from "./overwrites.ts";

export function readDatasets(settings: Settings, flags: EvalFlags) {
  const { sources, skill } = findDatasets(settings, flags);
  const suites = loadDatasets(sources, { skill, filter: flags.filter, onNotice: warn });
  if (flags.output) protectDatasets(flags, sources, suites.flatMap(({ dataset }) => dataset.cases));
  return suites;
}

export function withCatalogues(
  loaded: ReturnType<typeof loadDatasets>,
  { agentHome }: Settings,
  embedder?: Embedder,
): Suite[] {
  const routing = { embedder, cacheFolder: join(agentHome, "cache") };
  const registries = [...new Set(loaded.map(({ registry }) => registry))];
  const catalogues = new Map(registries.map((registry) => [registry, catalogueOf(registry, routing)]));
  return loaded.map((suite) => ({ ...suite, catalogue: catalogues.get(suite.registry)! }));
}

export function needsJudge(suites: ReturnType<typeof loadDatasets>): boolean {
  return suites.some(({ dataset, evaluators }) =>
    dataset.cases.some(({ checks }) => checks.some(({ evaluator }) => evaluators.get(evaluator)!.judgeCalls))
  );
}

/** By default, the datasets are those that the saved run names. */
export function datasetsToRegrade(
  saved: Run[],
  settings: Settings,
  flags: EvalFlags,
): ReturnType<typeof readDatasets> {
  if (flags.log !== undefined && realPath(resolve(flags.log)) === realPath(resolve(flags.regrade!))) {
    throw new InputError("--log would write over the run that --regrade reads. Name another file.");
  }
  const files = [...new Set(saved.flatMap(({ header }) => Object.values(header.files ?? {})))];
  const dataset = flags.dataset ?? (files.length > 0 && files.every(statOrNothing) ? files : undefined);
  const loaded = readDatasets(settings, { ...flags, dataset });
  const suites = casesOfRun(loaded, saved);
  if (suites.length === 0) throw new InputError(`${flags.regrade} has none of these cases.`);
  const [all, left] = [loaded, suites].map((list) => sum(list.map(({ dataset }) => dataset.cases.length)));
  if (left! < all!) warn(`${plural(all! - left!, "case")} left out, as ${flags.regrade} has no run of them.`);
  return suites;
}
