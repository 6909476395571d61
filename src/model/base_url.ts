import { type ProviderName, PROVIDERS } from "./config.ts";

/** `/models` alone is not among them, since it is the root of Azure's API. */
const ENDPOINT = /(\/(chat\/completions|completions|responses|embeddings)|(?<=\/v1)\/models)\/*(?=[?#]|$)/;
const LOCAL_HOST =
  /^([^.:]+|\[::1?\]|(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+|.+\.(localhost|local|lan|internal))$/;
/** A bare word is not taken for a host, since it may be a key in the wrong variable. */
const BARE_HOST = /^(localhost|[\d.]{7,}|[\w.-]+\.[a-z]{2,}|[\w.-]+:\d+|\[[\da-f:]+\](:\d+)?)(\/|$)/;

export function isLocal(hostname: string): boolean {
  return LOCAL_HOST.test(hostname);
}

/** Whether the server at this URL is on this machine. */
export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(URL.parse(url)?.hostname ?? "");
}

function withoutWrapping(pasted: string): string {
  return pasted.replace(/^(POST|GET)\s+/, "").replace(/^<(.*)>$/, "$1");
}

/** Without a scheme, only a local address gets plain HTTP, which would show the key to the network. */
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

/** The company whose service is at this address. */
export function hostedAt(pasted = ""): ProviderName | undefined {
  const host = toUrl(withoutWrapping(pasted))?.hostname;
  return (["openrouter", "openai"] as const).find((name) =>
    new URL(PROVIDERS[name].baseUrl).hostname === host
  );
}

/** The API's root, from an address as a provider's page or a server's log gives it. */
export function readBaseUrl(provider: ProviderName, pasted: string): URL | undefined {
  const address = withoutWrapping(pasted).replace(ENDPOINT, "");
  const url = provider === "ollama" ? URL.parse(ollamaBaseUrl(address) ?? "") : toUrl(address);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  // These are addresses to listen on, not to connect to.
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  const hosted = hostedAt(pasted);
  if (hosted && !/\/v\d/.test(url.pathname)) url.pathname = new URL(PROVIDERS[hosted].baseUrl).pathname;
  // Local servers announce only their port. Some hosted APIs do lie at the root.
  if (url.pathname === "/" && isLocal(url.hostname) && !ENDPOINT.test(pasted)) url.pathname = "/v1";
  return url;
}
