/**
 * The exports that differ from their counterparts inside. They take plain paths, and a `Model` whose messages hold
 * strings in place of typed parts.
 */
import { resolve } from "node:path";
import * as own from "./agent/agent.ts";
import type { DoneEvent } from "./agent/events.ts";
import { loadDatasets, type LoadOptions } from "./eval/dataset/load.ts";
import type { EvalOptions as OwnEvalOptions } from "./eval/run/evaluate.ts";
import { evaluateVariants } from "./eval/run/variants.ts";
import { type LoopOptions as OwnLoopOptions, loopSolver as loop } from "./eval/solvers/loop.ts";
import { recordSolver as record } from "./eval/solvers/record.ts";
import type { Solver } from "./eval/solvers/solver.ts";
import { buildReport, type Report } from "./eval/summary/report.ts";
import type { ProviderConfig } from "./model/config.ts";
import { type FlatModel, fromFlatModel, toFlatModel } from "./model/flat.ts";
import { createModel as connect } from "./model/provider.ts";
import { openCatalogue } from "./routing/catalogue.ts";
import type { Catalogue } from "./routing/router.ts";
import { InputError } from "./support/errors.ts";

type WithFlatModel<Options> = Omit<Options, "model"> & { model: FlatModel };
export type AgentOptions = WithFlatModel<own.AgentOptions>;
export type LoopOptions = WithFlatModel<OwnLoopOptions>;
export type RunOptions = AgentOptions & own.SendOptions;

export function createModel(config: ProviderConfig): FlatModel {
  return toFlatModel(connect(config));
}

/** A conversation over skills, for several turns. */
export class Conversation extends own.Conversation {
  constructor(options: AgentOptions) {
    super({ ...options, model: fromFlatModel(options.model) });
  }
}

/** The skills below these folders; the first of a name wins. `registry.problems` says what did not load. */
export function loadSkills(folders: string[]): Catalogue {
  return openCatalogue(folders.map((folder) => ({ path: resolve(folder), source: "custom" })));
}

export interface EvalOptions extends LoadOptions, Omit<OwnEvalOptions, "datasets" | "judge" | "judgeModel"> {
  /** The paths of dataset files. */
  datasets: string[];
  catalogue: Catalogue;
  /** For `LLMJudge`. A replay needs none. */
  judge?: FlatModel;
}

/** Runs datasets, and gives the report that `agent eval --format json` prints. */
export async function evaluate(options: EvalOptions): Promise<Report> {
  const { catalogue } = options;
  const files = options.datasets.map((file) => ({ file, registry: catalogue.registry }));
  const datasets = loadDatasets(files, options).map((suite) => ({ ...suite, catalogue }));
  const model = options.judge && fromFlatModel(options.judge);
  const judge = model && ((name: string) => {
    if (name === model.name) return model;
    throw new InputError(`This check asks for the judge "${name}", but the judge is "${model.name}".`);
  });
  const variants = [{ solver: options.solver, judgeModel: model?.name }];
  const run = (await evaluateVariants({ ...options, datasets, judge, variants }))[0]!;
  if (run.ending !== "finished") {
    options.onNotice?.(`Not all cases were run: ${run.ending.replace("_", " ")}.`);
  }
  return buildReport(run);
}

/** Attempts each case with the agent of `agent run`. */
export function loopSolver(options: LoopOptions): Solver {
  return loop({ ...options, model: fromFlatModel(options.model) });
}

/** As `loopSolver`, and records each trial in `folder` for `replaySolver`. */
export function recordSolver(folder: string, options: LoopOptions): Solver {
  return record(folder, { ...options, model: fromFlatModel(options.model) });
}

/** The agent of `agent run` and `agent chat`, for several turns. Close it, or declare it with `await using`. */
export function createAgent(options: AgentOptions): Conversation {
  return new Conversation(options);
}

/** Does one task, as `agent run` does. A failure or a limit is an `outcome`, not an exception. */
export async function runAgent(prompt: string, options: RunOptions): Promise<DoneEvent> {
  await using agent = createAgent(options);
  return await agent.send(prompt, options);
}
