/** The providers, and how the address of one is read from settings and used in requests and messages. */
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
const HOSTED = ["openrouter", "openai"] as const;

/** Such a provider costs nothing, answers one request at a time, and can constrain any reply to a schema. */
export function runsLocally(provider: string): boolean {
  return provider === "ollama";
}

/** The provider's name for a model that is written `provider:model`, as in Pydantic Evals' datasets. */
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

/** Whether the address differs from the provider's usual one. */
export function isCustom({ provider, baseUrl }: Endpoint): boolean {
  return baseUrl !== PROVIDERS[provider].baseUrl;
}

export function isKnownProvider(baseUrl: string): boolean {
  const { origin } = new URL(baseUrl);
  return HOSTED.some((name) => new URL(PROVIDERS[name].baseUrl).origin === origin);
}

/** The base URL for messages, without its query, which may hold a key. */
export function addressOf({ baseUrl }: Endpoint): string {
  return baseUrl.replace(/\?.*/, "");
}

/** A path of the OpenAI-compatible API. The base URL's query stays at the end. */
export function urlOf({ baseUrl }: Endpoint, path: string): string {
  return baseUrl.replace(/(?=\?|$)/, path);
}

/** The URL of a path in the server's native API, which is outside `/v1`. */
export function nativeUrlOf({ baseUrl }: Endpoint, path: string): string {
  return baseUrl.replace(/(\/v1)?(?=\?|$)/, path);
}

/** The provider's name for messages, capitalised to start a sentence. */
export function titleOf(endpoint: Endpoint): string {
  const { title } = PROVIDERS[endpoint.provider];
  if (!isCustom(endpoint)) return title;
  return `${endpoint.provider === "openai" ? "The server" : title} at ${new URL(endpoint.baseUrl).host}`;
}

/** Paths that people paste after the API's root. A bare `/models` is kept, since it is the root of Azure's API. */
const ENDPOINT = /(\/(chat\/completions|completions|responses|embeddings)|(?<=\/v1)\/models)\/*(?=[?#]|$)/;
const LOCAL_HOST =
  /^([^.:]+|\[::1?\]|(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+|.+\.(localhost|local|lan|internal))$/;
/** A bare word is not taken for a host, since it may be a key in the wrong variable. */
const BARE_HOST = /^(localhost|[\d.]{7,}|[\w.-]+\.[a-z]{2,}|[\w.-]+:\d+|\[[\da-f:]+\](:\d+)?)(\/|$)/;

export function isLocal(hostname: string): boolean {
  return LOCAL_HOST.test(hostname);
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(URL.parse(url)?.hostname ?? "");
}

/** Documentation often shows an address after a method, or in angle brackets. */
function withoutWrapping(pasted: string): string {
  return pasted.replace(/^(POST|GET)\s+/, "").replace(/^<(.*)>$/, "$1");
}

/** An address with no scheme gets HTTPS unless it is local, because plain HTTP would show the key to the network. */
function toUrl(address: string): URL | null {
  if (!BARE_HOST.test(address)) return URL.parse(address);
  const plain = URL.parse(`http://${address}`);
  return plain && isLocal(plain.hostname) ? plain : URL.parse(`https://${address}`);
}

/**
 * The `/v1` address for an OLLAMA_HOST value, read as Ollama reads it: `host`, `host:port`, `:port`, an IPv6
 * address or a URL. Without a scheme the port is 11434; with one it is that scheme's.
 */
function ollamaBaseUrl(value: string): string | undefined {
  if (value === "ollama.com") value = "https://ollama.com";
  const [, scheme, authority = "", path = ""] = /^(?:(\w+):\/\/)?([^/]*)(.*)$/s.exec(value) ?? [];
  let host = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(authority) ? `[${authority}]` : authority;
  if (/^(:|$)/.test(host)) host = `127.0.0.1${host}`;
  if (scheme === undefined && !/:\d+$/.test(host)) host += ":11434";
  const url = URL.parse(`${scheme ?? "http"}://${host}${path}`);
  if (url === null) return undefined;
  url.pathname = `${url.pathname.replace(/(\/v1|\/api(\/(chat|generate|embed|tags))?)?\/*$/, "")}/v1`;
  return url.href;
}

/** The hosted provider that this address belongs to, if any. */
export function hostedAt(pasted = ""): ProviderName | undefined {
  const host = toUrl(withoutWrapping(pasted))?.hostname;
  return HOSTED.find((name) => new URL(PROVIDERS[name].baseUrl).hostname === host);
}

/** Finds the API's base URL in an address that was copied from documentation or a server's log. */
export function readBaseUrl(provider: ProviderName, pasted: string): URL | undefined {
  const address = withoutWrapping(pasted).replace(ENDPOINT, "");
  const url = provider === "ollama" ? URL.parse(ollamaBaseUrl(address) ?? "") : toUrl(address);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  // These are addresses to listen on, not to connect to.
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  const hosted = hostedAt(pasted);
  if (hosted && !/\/v\d/.test(url.pathname)) url.pathname = new URL(PROVIDERS[hosted].baseUrl).pathname;
  // A local server's log gives only its port, so `/v1` is added. Some hosted APIs really are at the root.
  if (url.pathname === "/" && isLocal(url.hostname) && !ENDPOINT.test(pasted)) url.pathname = "/v1";
  return url;
}
