import { join, resolve } from "node:path";
import type { EventListener } from "../../agent/events.ts";
import type { EvalOptions } from "../../eval/evaluate.ts";
import type { Run } from "../../eval/result.ts";
import { loopSettings, loopSolver } from "../../eval/solvers/loop.ts";
import { recordSolver } from "../../eval/solvers/record.ts";
import { regradeSolver } from "../../eval/solvers/regrade.ts";
import { replaySolver } from "../../eval/solvers/replay.ts";
import { routerSolver } from "../../eval/solvers/router.ts";
import { modelNameAt, type ProviderConfig } from "../../model/config.ts";
import type { Embedder, Model } from "../../model/model.ts";
import { createModel } from "../../model/provider.ts";
import { findEmbedder, findProvider, requireProvider } from "../../project/model.ts";
import { namedModel } from "../../project/provider.ts";
import type { Settings } from "../../project/settings.ts";
import { findServers } from "../../project/tools.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import { warn } from "../output.ts";
import { loopOptions, permissionsOf } from "../setup.ts";
import type { EvalFlags } from "./flags.ts";
import { otherSolver, type Subject } from "./runtimes.ts";

export interface SolverSetup extends Pick<EvalOptions, "judge"> {
  /** One for each subject, or each saved run. */
  solvers: EvalOptions["solver"][];
  embedder?: Embedder;
}

/** One model for each name, so that the agent and its judge share what is learnt of it. */
function modelsAt(config: ProviderConfig): (name: string) => Model {
  const models = new Map<string, Model>();
  return (name) => models.get(name) ?? models.set(name, createModel({ ...config, model: name })).get(name)!;
}

/** A run on another runtime has no provider, by which a check's name for its judge could have been read. */
function judgesAt(config: ProviderConfig, modelNamed = modelsAt(config)): (name: string) => Model {
  return (name) => modelNamed(name === config.model ? name : modelNameAt(config.provider, name));
}

/** The judge is that of the saved run, unless that ran on another provider. */
export async function chooseRegraders(settings: Settings, saved: Run[], file: string): Promise<SolverSetup> {
  const config = await findProvider(settings);
  const solvers = saved.map((run) => {
    const solver = regradeSolver(run, file);
    if (config && config.provider !== run.header.provider) solver.settings!.judgeModel = config.model;
    return solver;
  });
  return {
    solvers,
    judge: config && (saved.some(({ header }) => header.runtime) ? judgesAt : modelsAt)(config),
  };
}

/**
 * A replay takes its settings from the recording, and needs no provider. With no model, the router stands in.
 * Another runtime needs a provider only for a judge.
 */
export async function chooseSolvers(
  subjects: Subject[],
  needsJudge: boolean,
  settings: Settings,
  flags: EvalFlags,
  observe: () => EventListener,
): Promise<SolverSetup> {
  const { record, replay } = flags;
  const isSaved = (record ?? replay ?? flags.log) !== undefined || typeof flags.resume === "string";
  if (new Set(flags.model).size > 1 && isSaved) {
    throw new InputError(
      "A recording or a log holds one model. Run each with its own --log, then use --compare.",
    );
  }
  const { toolTimeoutMs, grants: { write: _, ...grants } } = permissionsOf(flags);
  const isLive = replay === undefined;
  // A replay starts no server, and so needs none of their variables.
  const mcp = flags.mcpConfig &&
    (isLive
      ? await findServers(settings, flags.mcpConfig)
      : readMcpConfig(flags.mcpConfig, undefined, settings.workingFolder));
  const shared = { ...loopOptions(flags), grants, toolTimeoutMs, mcp };
  const isOwn = subjects.map(({ runtime }) => runtime === OWN_RUNTIME);
  // Whoever names a model must not get the router's score because a key went missing.
  const wantsModel = record !== undefined || namedModel(settings)?.name === "LLM_MODEL";
  const find = wantsModel && isOwn.includes(true) ? requireProvider : findProvider;
  const config = isLive && (needsJudge || isOwn.includes(true)) ? await find(settings) : undefined;
  const embedder = config && isOwn.includes(true) ? await findEmbedder(settings) : undefined;
  const modelNamed = config && modelsAt(config);

  function ownSolver(model?: string): EvalOptions["solver"] {
    if (!isLive) return replaySolver(replay, { ...shared, model });
    if (!config) {
      if (flags.baseline) warn("--baseline needs a model, so it is left out.");
      return { ...routerSolver, settings: { ...loopSettings(shared), model: null } };
    }
    const options = {
      ...shared,
      model: modelNamed!(model ?? config.model),
      embedder: embedder?.name,
      observe,
    };
    return record === undefined ? loopSolver(options) : recordSolver(record, options);
  }

  const solvers = subjects.map(({ runtime, model }) => {
    if (runtime === OWN_RUNTIME) return ownSolver(model);
    const solver = otherSolver(runtime, model, settings, flags);
    if (config && needsJudge) solver.settings!.judgeModel = config.model;
    return solver;
  });
  if (!isOwn.includes(false)) return { solvers, judge: modelNamed, embedder };
  if (isLive && needsJudge && !config) {
    warn(
      'These cases need a judge, and no provider is set up: see "agent doctor". --regrade can judge them later.',
    );
  }
  return { solvers, judge: config && judgesAt(config, modelNamed), embedder };
}

export function checkRecordFolder(record: string, skills: readonly Skill[]): void {
  if (statOrNothing(record)?.isFile) throw new InputError(`--record ${record} is a file. Name a folder.`);
  // There it would be among the skill's files, which the model is shown, and so make itself stale.
  const holder = skills.find(({ folder }) =>
    isInside(folder, resolve(record)) && !isInside(join(folder, "evals"), resolve(record))
  );
  if (holder) {
    throw new InputError(`--record ${record} is inside the skill ${holder.name}. Use its evals folder.`);
  }
}
