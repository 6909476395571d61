/** Makes a `Model` or an `Embedder` from a provider's settings. */
import { isRecord, parseJson } from "../support/json.ts";
import { option } from "../support/options.ts";
import { withRetries } from "./attempts.ts";
import type { Backend } from "./backend.ts";
import { type Endpoint, type ProviderConfig, PROVIDERS } from "./config.ts";
import { withMarkupParsing } from "./markup/read.ts";
import { imagesOf, type Message, textOf, textParts } from "./message.ts";
import type { Embedder, Model, ModelProfile, ModelRequest } from "./model.ts";
import { OllamaBackend } from "./ollama/backend.ts";
import { chooseModel, installedModels, loadedWindow } from "./ollama/models.ts";
import { OpenAIBackend } from "./openai/backend.ts";
import { failure } from "./provider_error.ts";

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
      const repaired = { ...request, messages: withImagesFromUser(request.messages).map(repairCalls) };
      return withRetries(config, options, async (attempt, hadMalformedCall) => {
        await backend.send(hadMalformedCall ? withAdvice(repaired) : repaired, attempt);
        if (!attempt.reply.finishReason) throw failure("broken_stream", config, "the stream ended early");
        return attempt.reply.build(repaired);
      });
    },
  });
}

/** Providers refuse a whole conversation over one past call whose name or arguments the model got wrong. */
function repairCalls(message: Message): Message {
  if (message.role !== "assistant") return message;
  const parts = message.parts.map((part) => {
    if (part.type !== "tool_call") return part;
    const name = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    return { ...part, name, arguments: isRecord(parseJson(part.arguments)) ? part.arguments : "{}" };
  });
  return { ...message, parts };
}

/** Moves images from tool results to a user message after the last result, since most APIs accept them only there. */
function withImagesFromUser(messages: Message[]): Message[] {
  const waiting: Message[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role !== "tool") return [message];
    waiting.push(message);
    const images = messages[index + 1]?.role === "tool" ? [] : waiting.splice(0).flatMap(imagesOf);
    const result = { ...message, parts: textParts(textOf(message)) };
    const parts = [...textParts("The pictures in those results:"), ...images];
    return images.length > 0 ? [result, { role: "user", parts }] : [result];
  });
}

/** The advice joins the last message, since some chat templates refuse two messages in a row from the user. */
function withAdvice(request: ModelRequest): ModelRequest {
  const last = request.messages.at(-1);
  if (!last) return request;
  const advised = { ...last, parts: [...last.parts, ...textParts(MALFORMED_CALL_ADVICE)] } as Message;
  return { ...request, messages: request.messages.with(-1, advised) };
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
