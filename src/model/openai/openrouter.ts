import type { ProviderConfig } from "../config.ts";
import { probe } from "../probe.ts";

export interface Listing {
  id: string;
  context_length?: number | null;
  supported_parameters?: string[];
}

export async function findListing(config: ProviderConfig): Promise<Listing | undefined> {
  const { data } = await probe<{ data?: Listing[] }>(config, `${config.baseUrl}/models`) ?? {};
  if (!Array.isArray(data)) return undefined;
  // Routing suffixes such as ":nitro" are not listed.
  return data.find(({ id }) => id === config.model) ??
    data.find(({ id }) => id === config.model.split(":")[0]);
}

/** Adds OpenRouter's own fields to a chat completion request. */
export function addRouting(body: Record<string, unknown>, session: string, listing?: Listing): void {
  // A prompt cache lives at one upstream provider, and the session keeps requests there.
  body.session_id = session;
  if (String(body.model).includes("anthropic/")) body.cache_control = { type: "ephemeral" };
  const supported = listing?.supported_parameters;
  if (body.response_format && supported?.includes("structured_outputs")) {
    // Otherwise an upstream provider that ignores the schema may be chosen.
    body.provider = { require_parameters: true };
    if (!supported.includes("temperature")) delete body.temperature;
  }
}
