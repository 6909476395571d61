/** Makes a `Model` or an `Embedder` from a provider's settings. */
import { option } from "../support/options.ts";
import { withRetries } from "./attempts.ts";
import type { Backend } from "./backend.ts";
import { type Endpoint, type ProviderConfig, PROVIDERS } from "./config.ts";
import { withMarkupParsing } from "./markup/read.ts";
import type { Embedder, Model, ModelProfile } from "./model.ts";
import { OllamaBackend } from "./ollama/backend.ts";
import { chooseModel, installedModels, loadedWindow } from "./ollama/models.ts";
import { OpenAIBackend } from "./openai/backend.ts";
import { failure } from "./provider_error.ts";
import { withNote } from "./request.ts";

/** This is added to a retry, because the same request tends to give the same mistake. */
const MALFORMED_CALL_ADVICE =
  "Your last tool call was malformed and did not run. Write it again, in exactly the required format.";

export function createModel(config: ProviderConfig): Model {
  const backend: Backend = config.provider === "ollama"
    ? new OllamaBackend(config)
    : new OpenAIBackend(config);
  let profile: Promise<ModelProfile> | undefined;
  return withMarkupParsing({
    provider: config.provider,
    name: config.model,
    // The probe is shared by all callers and brief, so one caller's abort does not cancel it.
    async profile(signal) {
      const known = await (profile ??= backend.profile());
      signal?.throwIfAborted();
      return known;
    },
    complete(request, options = {}) {
      return withRetries(config, options, async (attempt, hadMalformedCall) => {
        await backend.send(hadMalformedCall ? withNote(request, MALFORMED_CALL_ADVICE) : request, attempt);
        if (!attempt.reply.finishReason) throw failure("broken_stream", config, "the stream ended early");
        return attempt.reply.build(request);
      });
    },
  });
}

/** The named model, or else the best guess. An Ollama that is not `configured` is used only if it has models. */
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

/** Whether the server or each request sets the context window. `hidden` means an Ollama proxy that exposes only `/v1`. */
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
    embed: (texts, signal) => withRetries(config, { signal }, (attempt) => backend.embed(texts, attempt)),
  };
}
