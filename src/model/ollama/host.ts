/**
 * The `/v1` address for an OLLAMA_HOST value, read as Ollama reads it: `host`, `host:port`, `:port`, an IPv6
 * address or a URL. Without a scheme the port is 11434; with one it is that scheme's.
 */
export function ollamaBaseUrl(value: string): string | undefined {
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
