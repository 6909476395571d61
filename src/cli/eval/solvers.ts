import { join, resolve } from "node:path";
import type { EventListener } from "../../agent/events.ts";
import type { EvalOptions } from "../../eval/evaluate.ts";
import type { Run } from "../../eval/result.ts";
import { loopSettings, loopSolver } from "../../eval/solvers/loop.ts";
import { recordSolver } from "../../eval/solvers/record.ts";
import { regradeSolver } from "../../eval/solvers/regrade.ts";
import { replaySolver } from "../../eval/solvers/replay.ts";
import { routerSolver } from "../../eval/solvers/router.ts";
import type { Embedder, Model } from "../../model/model.ts";
import { createModel, type ProviderConfig } from "../../model/provider.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import { loopOptions } from "../loop_setup.ts";
import { warn } from "../output.ts";
import { findEmbedder, findProvider, requireProvider } from "../provider_setup.ts";
import type { Settings } from "../settings.ts";
import { permissionsOf } from "../tool_setup.ts";
import type { EvalFlags } from "./flags.ts";

export interface SolverSetup extends Pick<EvalOptions, "judge"> {
  /** One for each model under test. */
  solvers: EvalOptions["solver"][];
  embedder?: Embedder;
}

/** One model for each name, so that the agent and its judge share what is learnt of it. */
function modelsAt(config: ProviderConfig): (name: string) => Model {
  const models = new Map<string, Model>();
  return (name) => models.get(name) ?? models.set(name, createModel({ ...config, model: name })).get(name)!;
}

/** The judge is that of the saved run, unless that ran on another provider. */
export async function chooseRegrader(settings: Settings, saved: Run, file: string): Promise<SolverSetup> {
  const solver = regradeSolver(saved, file);
  const config = await findProvider(settings);
  if (config && config.provider !== saved.header.provider) solver.settings!.judgeModel = config.model;
  return { solvers: [solver], judge: config && modelsAt(config) };
}

/** A replay takes its settings from the recording, and needs no provider. With no model, the router stands in. */
export async function chooseSolvers(
  settings: Settings,
  flags: EvalFlags,
  observe: () => EventListener,
): Promise<SolverSetup> {
  const { record, replay } = flags;
  const names = [...new Set(flags.model)];
  const isSaved = (record ?? replay ?? flags.log) !== undefined || typeof flags.resume === "string";
  if (names.length > 1 && isSaved) {
    throw new InputError(
      "A recording or a log holds one model. Run each with its own --log, then use --compare.",
    );
  }
  const { toolTimeoutMs, grants: { write: _, ...grants } } = permissionsOf(flags);
  // A replay starts no server, and so needs none of their variables.
  const variables = replay === undefined ? settings.env : undefined;
  const mcp = flags.mcpConfig && readMcpConfig(flags.mcpConfig, variables, settings.workingFolder);
  const shared = { ...loopOptions(flags), grants, toolTimeoutMs, mcp };
  if (replay !== undefined) return { solvers: [replaySolver(replay, { ...shared, model: names[0] })] };

  const config = await (record === undefined ? findProvider : requireProvider)(settings);
  if (!config) {
    if (flags.baseline) warn("--baseline needs a model, so it is left out.");
    return { solvers: [{ ...routerSolver, settings: { ...loopSettings(shared), model: null } }] };
  }
  const embedder = await findEmbedder(settings);
  const modelNamed = modelsAt(config);
  const solvers = (names.length > 0 ? names : [config.model]).map((name) => {
    const options = { ...shared, model: modelNamed(name), embedder: embedder?.name, observe };
    return record === undefined ? loopSolver(options) : recordSolver(record, options);
  });
  return { solvers, judge: modelNamed, embedder };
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
