export const PROVIDERS = {
  openrouter: {
    title: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    model: "openai/gpt-5.4-mini",
    keyVariable: "OPENROUTER_API_KEY",
    address: undefined,
  },
  openai: {
    title: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    model: "gpt-5.4-mini",
    keyVariable: "OPENAI_API_KEY",
    address: undefined,
  },
  ollama: {
    title: "Ollama",
    baseUrl: "http://127.0.0.1:11434/v1",
    model: "qwen3.5:4b",
    keyVariable: undefined,
    address: { variable: "OLLAMA_HOST", example: "127.0.0.1:11434" },
  },
} as const;

export type ProviderName = keyof typeof PROVIDERS;

/** It costs nothing, answers one request at a time, and can hold any reply to a schema. */
export function runsLocally(provider: string): boolean {
  return provider === "ollama";
}

/** The provider's name for a model that is written `provider:model`, as Python's datasets do. */
export function modelNameAt(provider: string | null, written: string): string {
  const name = written.replace(new RegExp(`^${provider}:`), "");
  return provider === "openrouter" ? name.replace(/^([\w-]+):(?!.*\/)/, "$1/") : name;
}

export interface Endpoint {
  provider: ProviderName;
  /** The root of the OpenAI-compatible API, with no trailing slash. For Ollama it ends in `/v1`. */
  baseUrl: string;
  apiKey?: string;
  /** The setting that gave the key, for messages. */
  keyVariable?: string;
  /** Sent with every request. */
  headers?: Record<string, string>;
}

export interface ProviderConfig extends Endpoint {
  model: string;
  /** The setting that chose the model, for messages, when it is not the usual one. */
  modelSetting?: string;
  /** Overrides what the provider says of the model. */
  contextWindow?: number;
  /** How long the provider may stay silent during a request. */
  idleTimeoutMs?: number;
}

export function isCustom({ provider, baseUrl }: Endpoint): boolean {
  return baseUrl !== PROVIDERS[provider].baseUrl;
}

export function isKnownProvider(baseUrl: string): boolean {
  const { origin } = new URL(baseUrl);
  return [PROVIDERS.openrouter, PROVIDERS.openai].some((known) => new URL(known.baseUrl).origin === origin);
}

/** The base URL for messages. Its query may hold a key. */
export function addressOf({ baseUrl }: Endpoint): string {
  return baseUrl.replace(/\?.*/, "");
}

/** A path of the OpenAI-compatible API. The base URL's query stays at the end. */
export function urlOf({ baseUrl }: Endpoint, path: string): string {
  return baseUrl.replace(/(?=\?|$)/, path);
}

/** A path of the server's own API, which lies beside `/v1`. */
export function urlBeside({ baseUrl }: Endpoint, path: string): string {
  return baseUrl.replace(/(\/v1)?(?=\?|$)/, path);
}

/** Who is being called, as the subject of a sentence. */
export function titleOf(endpoint: Endpoint): string {
  const { title } = PROVIDERS[endpoint.provider];
  if (!isCustom(endpoint)) return title;
  return `${endpoint.provider === "openai" ? "The server" : title} at ${new URL(endpoint.baseUrl).host}`;
}

export function headersOf({ headers, apiKey }: Endpoint): Record<string, string> {
  return apiKey ? { ...headers, Authorization: `Bearer ${apiKey}` } : { ...headers };
}
