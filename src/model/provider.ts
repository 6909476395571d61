import { withAttempts } from "./attempts.ts";
import { type Backend, withAdvice } from "./backend.ts";
import type { ProviderConfig } from "./config.ts";
import { failure } from "./failures.ts";
import { mendHistory } from "./history.ts";
import { readingMarkup } from "./markup/read.ts";
import type { Embedder, Model, ModelProfile } from "./model.ts";
import { OllamaBackend } from "./ollama/backend.ts";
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
      const mended = { ...request, messages: mendHistory(request.messages) };
      return withAttempts(config, options, async (exchange) => {
        await backend.send(withAdvice(mended, exchange), exchange);
        if (!exchange.reply.finishReason) throw failure("broken_stream", config, "the stream ended early");
        return exchange.reply.build(mended);
      });
    },
  });
}

/** `config.model` is the embedding model. */
export function createEmbedder(given: ProviderConfig): Embedder {
  const config = { ...given, modelSetting: "EMBEDDING_MODEL" };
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
