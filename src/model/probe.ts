import { readBody } from "./body.ts";
import { type Endpoint, headersOf } from "./config.ts";

const PROBE_TIMEOUT_MS = 2000;

/** Asks a provider about itself. The answer only improves on defaults, so any failure gives `undefined`. */
export async function probe<T>(endpoint: Endpoint, url: string, body?: object): Promise<T | undefined> {
  try {
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      headers: { ...headersOf(endpoint), "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    const answer = JSON.parse(await readBody(response));
    return response.ok ? answer ?? undefined : undefined;
  } catch {
    return undefined;
  }
}
