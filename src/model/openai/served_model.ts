/** Asks an OpenAI-compatible server what it knows about a model. */
import { isRecord } from "../../support/json.ts";
import { toolCallsAtSize } from "../backend.ts";
import { hostedAt, nativeUrlOf, type ProviderConfig, urlOf } from "../config.ts";
import type { KnownDialect } from "../dialect.ts";
import { probe } from "../http.ts";
import type { ModelProfile } from "../model.ts";

export interface ServedModel extends ModelProfile, KnownDialect {
  /** The request fields that it takes, on OpenRouter. */
  parameters?: string[];
  /** Arguments of its chat template that turn thinking off, or as far down as it goes. */
  briefThinking?: Record<string, unknown>;
  /** It may spend a capped reply's tokens on reasoning. */
  reasons?: boolean;
}

/** An entry of `/models`. Each server adds fields of its own. */
interface Listing {
  id?: string;
  aliases?: string[];
  owned_by?: string;
  supported_parameters?: string[];
  architecture?: { input_modalities?: string[] };
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  meta?: { n_params?: number; n_ctx?: number };
  /** From llama-server as a router. `args` is the command that loads the model. */
  status?: { value?: string; args?: string[] };
}

interface LlamaProps {
  default_generation_settings?: { n_ctx?: number };
  modalities?: { vision?: boolean };
}

interface LmStudioModel {
  capabilities?: { vision?: boolean };
  key?: string;
  params_string?: string;
  loaded_instances?: { id?: string; config?: { context_length?: number } }[];
}

const UNKNOWN: ServedModel = { toolCalls: "native" };

/** Any program may be answering at this address, so the shape of its answer is checked. */
function records<T>(list: T[] | undefined): T[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

function firstWindow(...sizes: (number | undefined)[]): number | undefined {
  return sizes.find((size) => typeof size === "number" && size > 0);
}

function onOpenRouter({ supported_parameters, context_length, architecture }: Listing): ServedModel {
  const parameters = Array.isArray(supported_parameters) ? supported_parameters : undefined;
  return {
    toolCalls: parameters?.includes("tools") === false ? "none" : "native",
    contextWindow: firstWindow(context_length),
    parameters,
    enforcesSchema: parameters?.includes("structured_outputs"),
    sees: architecture?.input_modalities?.includes("image"),
    reasons: parameters?.includes("reasoning"),
  };
}

/** The window that a router will load the model with. Its slots divide the size, unless they share one cache. */
function plannedWindow({ status }: Listing): number | undefined {
  const command = [status?.args].flat().join(" ");
  const slots = / (--kv-unified|-kvu)\b/.test(command) ? 1 : / (?:--parallel|-np) (\d+)/.exec(command)?.[1];
  return firstWindow(Math.floor(Number(/ (?:--ctx-size|-c) (\d+)/.exec(command)?.[1]) / Number(slots ?? 1)));
}

async function onLlamaServer(config: ProviderConfig, listing: Listing): Promise<ServedModel> {
  const { id = "", meta, status } = listing;
  const url = new URL(nativeUrlOf(config, "/props"));
  url.searchParams.set("model", id);
  // A router loads the model before it answers this.
  const planned = status?.value === "loaded" ? undefined : plannedWindow(listing);
  const props = planned ? undefined : await probe<LlamaProps>(config, url.href);
  const alwaysThinks = /gpt-oss/i.test(id);
  return {
    server: "llama.cpp",
    toolCalls: toolCallsAtSize(meta?.n_params),
    contextWindow: firstWindow(planned, props?.default_generation_settings?.n_ctx, meta?.n_ctx),
    briefThinking: alwaysThinks ? { reasoning_effort: "low" } : { enable_thinking: false },
    reasons: alwaysThinks,
    sees: props?.modalities?.vision,
  };
}

async function onLmStudio(config: ProviderConfig): Promise<ServedModel> {
  const answer = await probe<{ models?: LmStudioModel[] }>(config, nativeUrlOf(config, "/api/v1/models"));
  for (const { key, params_string, loaded_instances, capabilities } of records(answer?.models)) {
    const loaded = records(loaded_instances).find(({ id }) => id === config.model);
    if (!loaded && key !== config.model) continue;
    // The window is chosen at loading, and is usually far below the model's maximum.
    return {
      server: "llama.cpp",
      toolCalls: toolCallsAtSize(params_string),
      contextWindow: firstWindow(loaded?.config?.context_length),
      sees: capabilities?.vision,
    };
  }
  return UNKNOWN;
}

function findListing(listings: Listing[], { provider, model }: ProviderConfig): Listing | undefined {
  const named = (name?: string): Listing | undefined =>
    listings.find(({ id, aliases }) => [id, aliases].flat().includes(name));
  // Routing suffixes such as ":nitro" are not listed.
  if (provider === "openrouter") return named(model) ?? named(model.split(":")[0]);
  // With one model, llama-server answers to any name.
  return named(model) ??
    (listings.length === 1 && listings[0]?.owned_by === "llamacpp" ? listings[0] : undefined);
}

/** Asks for `/models`, and for a server's own paths only once that list has shown which server it is. */
export async function describeServedModel(config: ProviderConfig): Promise<ServedModel> {
  // These two list only the names of their models.
  if (hostedAt(config.baseUrl) === "openai" || config.provider === "ollama") return UNKNOWN;
  const answer = await probe<{ data?: Listing[] }>(config, urlOf(config, "/models"));
  const listing = findListing(records(answer?.data), config);
  if (!listing) return UNKNOWN;
  if (config.provider === "openrouter") return onOpenRouter(listing);
  if (listing.owned_by === "llamacpp") return await onLlamaServer(config, listing);
  if (listing.owned_by === "organization_owner") return await onLmStudio(config);
  const { max_model_len, context_length, context_window } = listing;
  return { ...UNKNOWN, contextWindow: firstWindow(max_model_len, context_length, context_window) };
}
