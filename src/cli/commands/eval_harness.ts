import type { Recording } from "../../eval/recording/store.ts";
import type { EvalSettings, Harness } from "../../eval/trial.ts";
import type { Embedder } from "../../model/model.ts";
import { createModel } from "../../model/provider.ts";
import { createRegistry } from "../../skill/registry.ts";
import { InputError } from "../../support/errors.ts";
import { warn } from "../output.ts";
import { findEmbedder, findProvider, requireProvider } from "../provider_setup.ts";
import type { Settings } from "../settings.ts";
import { toolboxOptions } from "../tool_setup.ts";
import type { EvalFlags } from "../usage/eval.ts";

export interface Setup {
  harnesses: Harness[];
  embedder?: Embedder;
}

/** Flags that were typed win over `base`. */
function withFlags(base: EvalSettings, flags: EvalFlags): EvalSettings {
  return {
    provider: base.provider,
    model: base.model,
    judgeModel: flags.judgeModel ?? base.judgeModel,
    embedder: base.embedder,
    select: flags.select ?? base.select,
    maxSteps: flags.maxSteps ?? base.maxSteps,
    maxTokens: flags.maxTokens ?? base.maxTokens,
    repeat: flags.repeat ?? base.repeat,
    baseline: base.model !== null && (flags.baseline ?? base.baseline),
    grants: base.grants,
    price: flags.price ?? base.price,
  };
}

/** One harness for each model under test. A replay takes its settings from the recording, and needs no provider. */
export async function setUpHarnesses(
  settings: Settings,
  flags: EvalFlags,
  recording?: Recording,
): Promise<Setup> {
  const { env, toolTimeoutMs, grants: { write: _, ...grants } } = toolboxOptions(
    settings,
    flags,
    () => createRegistry([]),
  );
  const tools = { env, toolTimeoutMs };
  const models = [...new Set(flags.model)];
  if (models.length > 1 && (recording || flags.log || typeof flags.resume === "string")) {
    throw new InputError(
      "A recording or a log holds one model. Run each with its own --log, then use --compare.",
    );
  }
  if (recording?.mode === "replay") {
    const recorded = recording.readSettings();
    // With no network and no secrets, hosts and trust cost nothing. Only the user can allow processes.
    const { trust, hosts } = recorded.grants;
    const base = { ...recorded, model: models[0] ?? recorded.model, grants: { ...grants, trust, hosts } };
    return { harnesses: [{ settings: withFlags(base, flags), tools }] };
  }

  const config = await (recording ? requireProvider : findProvider)(settings);
  const embedder = config && await findEmbedder(settings);
  if (!config && flags.baseline) warn("--baseline needs a model, so it is left out.");
  const defaults = {
    provider: config?.provider ?? null,
    select: "auto",
    repeat: 1,
    baseline: false,
    grants,
  } as const;
  const harnesses = (models.length > 0 ? models : [config?.model ?? null]).map((model): Harness => ({
    settings: withFlags({ ...defaults, model, embedder: embedder?.name }, flags),
    modelNamed: config && ((name) => createModel({ ...config, model: name })),
    timeoutSeconds: flags.timeout,
    tools,
  }));
  return { harnesses, embedder };
}
