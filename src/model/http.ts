/** Plain HTTP requests to a provider, with a limit on the size of the response. */
import { formatBytes } from "../support/files.ts";
import { option } from "../support/options.ts";
import type { Endpoint } from "./config.ts";
import { ModelError } from "./model.ts";

/** The longest real reply, as a stream of events, is about 40 MB. */
const MAX_BODY_BYTES = 128 * 2 ** 20;
const MAX_ERROR_CHARACTERS = 64 * 1024;
const PROBE_TIMEOUT_MS = 2000;

/**
 * A response's text as it arrives. `response.text()` would follow an endless response until memory ran out.
 * `onBytes` is called for any bytes, since a busy server may send only comments or white space.
 */
export async function* piecesOf(response: Response, onBytes?: () => void): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let size = 0;
  for await (const bytes of response.body ?? []) {
    onBytes?.();
    size += bytes.length;
    if (size > MAX_BODY_BYTES) {
      throw new ModelError(
        "bad_reply",
        `The reply passed ${formatBytes(MAX_BODY_BYTES)} without ending. Check ${option("config.baseUrl")}.`,
      );
    }
    yield decoder.decode(bytes, { stream: true });
  }
}

export async function readBody(response: Response, onBytes?: () => void): Promise<string> {
  const enough = response.ok ? Infinity : MAX_ERROR_CHARACTERS;
  let text = "";
  for await (const piece of piecesOf(response, onBytes)) {
    text += piece;
    if (text.length > enough) break;
  }
  return text;
}

/** Posts `body` as JSON, or makes a GET request if there is none. */
export function requestJson(endpoint: Endpoint, url: string, body: object | undefined, signal: AbortSignal) {
  const { headers, apiKey } = endpoint;
  return fetch(url, {
    method: body ? "POST" : "GET",
    headers: {
      ...headers,
      ...apiKey && { Authorization: `Bearer ${apiKey}` },
      "Content-Type": "application/json",
    },
    body: body && JSON.stringify(body),
    signal,
  });
}

/** Fetches optional metadata from a provider. Callers have defaults, so any failure gives `undefined`. */
export async function probe<T>(endpoint: Endpoint, url: string, body?: object): Promise<T | undefined> {
  try {
    const response = await requestJson(endpoint, url, body, AbortSignal.timeout(PROBE_TIMEOUT_MS));
    const answer = JSON.parse(await readBody(response));
    return response.ok ? answer ?? undefined : undefined;
  } catch {
    return undefined;
  }
}
