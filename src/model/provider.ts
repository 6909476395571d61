import { option } from "../support/options.ts";
import { withAttempts } from "./attempts.ts";
import { type Backend, withAdvice } from "./backend.ts";
import { type Endpoint, type ProviderConfig, PROVIDERS } from "./config.ts";
import { failure } from "./failures.ts";
import { repairHistory } from "./history.ts";
import { readingMarkup } from "./markup/read.ts";
import type { Embedder, Model, ModelProfile } from "./model.ts";
import { OllamaBackend } from "./ollama/backend.ts";
import { chooseModel, installedModels, loadedWindow } from "./ollama/models.ts";
import { OpenAIBackend } from "./openai/backend.ts";

export type { ProviderConfig };

const EMBEDDING_BATCH = 64;

export function createModel(config: ProviderConfig): Model {
  const backend: Backend = config.provider === "ollama"
    ? new OllamaBackend(config)
    : new OpenAIBackend(config);
  let profile: Promise<ModelProfile> | undefined;
  return readingMarkup({
    provider: config.provider,
    name: config.model,
    // The probe is shared by all callers and brief, so one caller's abort does not cancel it.
    async profile(signal) {
      const known = await (profile ??= backend.profile());
      signal?.throwIfAborted();
      return known;
    },
    complete(request, options = {}) {
      const repaired = { ...request, messages: repairHistory(request.messages) };
      return withAttempts(config, options, async (exchange) => {
        await backend.send(withAdvice(repaired, exchange), exchange);
        if (!exchange.reply.finishReason) throw failure("broken_stream", config, "the stream ended early");
        return exchange.reply.build(repaired);
      });
    },
  });
}

/** The named model, or else the best guess. A provider that is not `configured` counts only if it has models. */
export async function findModel(
  endpoint: Endpoint,
  named: string | undefined,
  configured: boolean,
): Promise<string | undefined> {
  let model = named;
  if (endpoint.provider === "ollama" && !(configured && named)) {
    const installed = await installedModels(endpoint);
    model = installed ? named ?? await chooseModel(endpoint, installed) : undefined;
  }
  return configured ? model ?? PROVIDERS[endpoint.provider].model : model;
}

/** Who sets the context window. It is `hidden` where requests should, but a proxy keeps them from it. */
export async function windowControl(
  config: ProviderConfig,
): Promise<{ setBy: "server" | "request" | "hidden"; loaded?: number }> {
  if (config.provider !== "ollama") return { setBy: "server" };
  if (!await installedModels(config)) return { setBy: "hidden" };
  return { setBy: "request", loaded: await loadedWindow(config, config.model) };
}

/** `config.model` is the embedding model. */
export function createEmbedder(given: ProviderConfig): Embedder {
  const config = { ...given, modelSetting: option("embedder") };
  const backend = new OpenAIBackend(config);
  return {
    name: `${config.provider}/${config.model}`,
    async embed(texts, signal) {
      const vectors: number[][] = [];
      for (let start = 0; start < texts.length; start += EMBEDDING_BATCH) {
        const batch = texts.slice(start, start + EMBEDDING_BATCH);
        vectors.push(...await withAttempts(config, { signal }, (exchange) => backend.embed(batch, exchange)));
      }
      return vectors;
    },
  };
}
