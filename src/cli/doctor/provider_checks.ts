import { addressOf, PROVIDERS } from "../../model/config.ts";
import { type Model, ModelError, type ModelProfile, type ToolSpec } from "../../model/model.ts";
import { installedModels } from "../../model/ollama/models.ts";
import { createModel, type ProviderConfig } from "../../model/provider.ts";
import { findEmbedder, requireProvider } from "../provider_setup.ts";
import type { Settings } from "../settings.ts";
import { type Check, failed, ok, warning } from "./check.ts";

const PING: ToolSpec = {
  name: "ping",
  description: "Does nothing.",
  parameters: { type: "object", properties: {} },
};
const SMALLEST_USEFUL_WINDOW = 8192;

export async function* providerChecks(settings: Settings): AsyncGenerator<Check> {
  let config: ProviderConfig;
  try {
    config = await requireProvider(settings);
  } catch (error) {
    return yield failed("provider", error);
  }
  const model = createModel(config);
  const profile = await model.profile();
  const started = performance.now();
  const { error, tools } = await tryModel(model, profile.toolCalls);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);

  if (error?.kind === "unreachable") return yield failed("provider", error);
  yield ok("provider", `${config.provider} at ${addressOf(config)}`);
  if (error?.kind === "auth" || error?.kind === "billing") return yield failed("key", error);
  const { keyVariable } = config;
  const origin = keyVariable && settings.fromDotEnv.has(keyVariable) ? ".env" : "the environment";
  yield ok("key", keyVariable ? `${keyVariable}, from ${origin}` : "none needed");
  if (error) return yield failed("model", error);
  yield ok("model", `${config.model} answered in ${seconds} s`);
  yield toolsCheck(tools, config);
  yield await windowCheck(profile, config);
  try {
    const embedder = await findEmbedder(settings);
    const [vector] = await embedder?.embed(["Hello"]) ?? [];
    if (vector) yield ok("embeddings", `${embedder?.name}, ${vector.length} dimensions`);
  } catch (error) {
    yield failed("embeddings", error);
  }
}

async function tryModel(
  model: Model,
  tools: ModelProfile["toolCalls"],
): Promise<{ error?: ModelError; tools: ModelProfile["toolCalls"] }> {
  try {
    await model.complete({
      messages: [{ role: "user", content: "Say OK." }],
      tools: tools === "none" ? undefined : [PING],
      maxOutputTokens: 16,
    });
    return { tools };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    return error.kind === "no_tools" && tools !== "none" ? tryModel(model, "none") : { error, tools };
  }
}

function toolsCheck(level: ModelProfile["toolCalls"], { provider }: ProviderConfig): Check {
  if (level === "native") return ok("tools", "the model accepts tools");
  const problem = level === "none" ? "does not support tools" : "is too small to call tools reliably";
  return warning(
    "tools",
    `The model ${problem}, so its choices are constrained by a schema. ` +
      `For better results, use one such as ${PROVIDERS[provider].model}.`,
  );
}

async function windowCheck({ contextWindow }: ModelProfile, config: ProviderConfig): Promise<Check> {
  if (config.provider === "ollama" && !await installedModels(config)) {
    return warning(
      "window",
      "This server hides Ollama's native API, so the window cannot be set and long requests may be cut. " +
        "Expose /api, or set LLM_CONTEXT_WINDOW to the server's OLLAMA_CONTEXT_LENGTH.",
    );
  }
  if (contextWindow === undefined) return ok("window", "not stated; LLM_CONTEXT_WINDOW sets it");
  const size = `${contextWindow.toLocaleString("en-US")} tokens`;
  if (contextWindow >= SMALLEST_USEFUL_WINDOW) return ok("window", size);
  return warning(
    "window",
    `Long skills will not fit in ${size}. Raise LLM_CONTEXT_WINDOW, or use another model.`,
  );
}
