/** Turns a config's variants into solvers, and finds the models that they and the judge need. */
import { modelNameAt, type ProviderConfig } from "../../model/config.ts";
import type { Embedder, Model } from "../../model/model.ts";
import { createModel } from "../../model/provider.ts";
import { startTraces } from "../../observe/observers.ts";
import { findEmbedder, findProvider, namedModel, requireProvider } from "../../project/model.ts";
import type { Settings } from "../../project/settings.ts";
import { findServers, toolEnvironment } from "../../project/tools.ts";
import { COMMAND_RUNTIME, OWN_RUNTIME } from "../../runtimes/table.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { option, type OptionName } from "../../support/options.ts";
import { readMcpConfig } from "../../tools/mcp/config.ts";
import type { Case } from "../dataset/dataset.ts";
import { ALL_EVALUATORS } from "../evaluators/all.ts";
import type { Run } from "../log/result.ts";
import { Recording } from "../recording/store.ts";
import { loopSettings, loopSolver } from "../solvers/loop.ts";
import { recordRuntimeSolver, recordSolver } from "../solvers/record.ts";
import { regradeSolver } from "../solvers/regrade.ts";
import {
  isRecorded,
  recordedRuntimes,
  replayRuntimeSolver,
  replaySolver,
  unrecorded,
} from "../solvers/replay.ts";
import { routerSolver } from "../solvers/router.ts";
import { runtimeSolver } from "../solvers/runtime.ts";
import { NO_GRANTS, type Solver } from "../solvers/solver.ts";
import type { AgentConfig, RunConfig, Variant } from "./config.ts";
import type { ReadyVariant, VariantOptions } from "./variants.ts";

type Runtime = NonNullable<Variant["runtime"]>;

/** What `evaluateVariants` needs beside the cases. Disposing of it sends the last traces. */
export interface Solvers extends Pick<VariantOptions, "variants" | "judge" | "env">, AsyncDisposable {
  /** For the catalogues' routers. */
  embedder?: Embedder;
}

function isSolver(runtime: Runtime): runtime is Solver {
  return typeof runtime === "object" && "solve" in runtime;
}

/** The runtime's name in reports, logs and recordings. */
export function runtimeNameOf(runtime: Runtime): string {
  if (isSolver(runtime)) return runtime.settings?.runtime ?? OWN_RUNTIME;
  return typeof runtime === "string" ? runtime : COMMAND_RUNTIME;
}

/** The config's variants, with the default runtimes filled in. */
export function listVariants({ variants, replay }: AgentConfig): (Variant & { runtime: Runtime })[] {
  function defaultRuntimes(): Runtime[] {
    const others = replay === undefined ? [] : recordedRuntimes(replay);
    return others.length === 0 || isRecorded(replay!) ? [OWN_RUNTIME, ...others] : others;
  }
  return (variants?.length ? variants : [{}]).flatMap((variant: Variant) =>
    (variant.runtime ? [variant.runtime] : defaultRuntimes()).map((runtime) => ({ ...variant, runtime }))
  );
}

export function hasCustomSolver(config: AgentConfig): boolean {
  return listVariants(config).some(({ runtime }) => isSolver(runtime));
}

/** The part of the recording in `root` that each variant would use. */
export function recordingsIn(root: string, config: AgentConfig): Recording[] {
  return listVariants(config).map(({ runtime }) => runtimeNameOf(runtime))
    .map((name) => new Recording(root, name === OWN_RUNTIME ? undefined : name));
}

/** The settings by which to find the provider. A model that is named for our own loop wins over LLM_MODEL. */
export function withChosenModel(settings: Settings, config: AgentConfig): Settings {
  const model = listVariants(config).find(({ runtime }) => runtime === OWN_RUNTIME)?.model;
  return model === undefined ? settings : { ...settings, overrides: { ...settings.overrides, model } };
}

export function needsJudge(cases: Case[], evaluators = ALL_EVALUATORS): boolean {
  return cases.some(({ checks, user }) =>
    user || checks.some(({ evaluator }) => evaluators.get(evaluator)!.judgeCalls)
  );
}

/** Caches one model for each name, so that the agent and its judge share its profile. */
function modelsAt(provider: ProviderConfig): (name: string) => Model {
  const models = new Map<string, Model>();
  return (written) => {
    // A check may name its judge as PROVIDER:MODEL, and only here is the provider known for every runtime.
    const model = written === provider.model ? written : modelNameAt(provider.provider, written);
    if (!models.has(model)) models.set(model, createModel({ ...provider, model }));
    return models.get(model)!;
  };
}

/** Gives a solver for each saved run. A run keeps its original judge unless the provider has changed. */
export async function openRegraders(saved: Run[], config: RunConfig, settings: Settings): Promise<Solvers> {
  const provider = await findProvider(settings);
  return {
    variants: saved.map((run) => ({
      solver: regradeSolver(run, config.regrade!),
      judgeModel: config.judgeModel ??
        (provider?.provider === run.header.provider ? undefined : provider?.model),
      header: config.commandsFor?.({}),
    })),
    judge: provider && modelsAt(provider),
    env: toolEnvironment(settings, config.grants),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

/** Gives a solver for each variant. The variables that `skills` declare are masked in traces. */
export async function openSolvers(
  config: RunConfig,
  given: Settings,
  skills: readonly Skill[],
  isJudged = false,
): Promise<Solvers> {
  const { record, replay, mcpConfig, select, listing, limits, grants, toolTimeoutMs } = config;
  const settings = withChosenModel(given, config);
  const { warn } = settings.listener;
  const variants = listVariants(config);
  const own = variants.filter(({ runtime }) => runtime === OWN_RUNTIME);
  const hasOwn = own.length > 0;
  const hasOthers = own.length < variants.length;
  if (hasOthers) {
    for (const name of loopOnlyOptions(config)) warn(`${option(name)} has no effect on another runtime.`);
  }

  // Traces hold nothing open until a task has ended, so a failure below needs no clean-up.
  const traces = await startTraces(settings, { passed: grants?.env, skills: () => skills });
  // A replay starts no server, so it needs none of their variables.
  const mcp = mcpConfig &&
    (replay === undefined
      ? await findServers(settings, mcpConfig)
      : readMcpConfig(mcpConfig, undefined, settings.workingFolder));
  // If a model was named, a missing key is an error. Falling back to the router would give a misleading score.
  const needsModel = own.some(({ model }) => (model ?? record ?? namedModel(settings)) !== undefined);
  const provider = replay === undefined && (hasOwn || isJudged)
    ? await (needsModel ? requireProvider : findProvider)(settings)
    : undefined;
  const embedder = provider && hasOwn ? await findEmbedder(settings) : undefined;
  const modelNamed = provider && modelsAt(provider);

  function ownSolver(model?: string, replay?: string): Solver {
    const loop = { select, listing, limits, grants, toolTimeoutMs, mcp };
    if (replay !== undefined) {
      return replaySolver(replay, { ...loop, model: model ?? namedModel(settings)?.value });
    }
    if (!provider) {
      if (config.baseline) warn(`${option("baseline")} needs a model, so it is left out.`);
      return { ...routerSolver, settings: { ...loopSettings(loop), model: null } };
    }
    const models = { model: modelNamed!(model ?? provider.model), embedder: embedder?.name };
    const live = { ...loop, ...models, observe: traces.listen };
    return record === undefined ? loopSolver(live) : recordSolver(record, live);
  }

  const ready = variants.map((variant): ReadyVariant => {
    const { runtime, model } = variant;
    const isOwn = runtime === OWN_RUNTIME;
    const solverOf = (replay?: string): Solver =>
      isOwn ? ownSolver(model, replay) : otherSolver(runtime, model, { ...config, replay }, settings);
    const solver = solverOf(replay);
    // A model that runs alone is its own judge. Variants share the provider's, so that their scores can be compared.
    const judgeModel = isJudged && (!isOwn || own.length > 1) ? provider?.model : undefined;
    const recorded = replay ? new Recording(replay, solver.settings?.runtime).findSettings() : undefined;
    return {
      solver,
      replayOf: (folder) =>
        new Recording(folder, solver.settings?.runtime).findSettings()
          ? solverOf(folder)
          : unrecorded(solver),
      judgeModel: config.judgeModel ?? judgeModel,
      header: config.commandsFor?.(
        { ...variant, judgeModel: isOwn ? judgeModel : undefined },
        recorded && { ...recorded, model: solver.settings!.model! },
      ),
    };
  });
  if (hasOthers && isJudged && !provider && replay === undefined) {
    warn(
      'These cases need a judge, and no provider is set up: see "agent doctor". ' +
        `${option("regrade")} can judge them later.`,
    );
  }
  return {
    variants: ready,
    judge: modelNamed,
    embedder,
    env: toolEnvironment(settings, grants),
    [Symbol.asyncDispose]: traces.close,
  };
}

/** The options that are set, and that only our own loop can follow. */
function loopOnlyOptions(config: AgentConfig): OptionName[] {
  const { select, listing, limits, toolTimeoutMs, mcpConfig, grants } = config;
  const values: Partial<Record<OptionName, unknown>> = {
    select,
    listing,
    "limits.steps": limits?.steps,
    "limits.tokens": limits?.tokens,
    toolTimeoutMs,
    mcpConfig,
    "grants.trust": grants?.trust,
  };
  return (Object.keys(values) as OptionName[]).filter((name) => values[name]);
}

function otherSolver(
  runtime: Exclude<Runtime, typeof OWN_RUNTIME>,
  model: string | undefined,
  { record, replay, limits, ...config }: AgentConfig,
  settings: Settings,
): Solver {
  if (isSolver(runtime)) {
    if ((record ?? replay) === undefined) return runtime;
    throw new InputError(`${runtime.name} is a custom solver, so it cannot be recorded or replayed.`);
  }
  const { scripts, commands, hosts, sandbox, env: passed } = { ...NO_GRANTS, ...config.grants };
  const grants = { scripts, commands, hosts, sandbox, env: passed };
  if (replay !== undefined) return replayRuntimeSolver(replay, { runtime, model, grants });
  if (runtime === COMMAND_RUNTIME) throw new InputError("Only a replay can leave out the command itself.");
  // A cloned project's .env must not choose where the user's login is sent.
  const env = settings.userEnv;
  const live = { runtime, model, grants, seconds: limits?.seconds, env };
  return record === undefined ? runtimeSolver(live) : recordRuntimeSolver(record, live);
}
