/** Adds OpenRouter's own fields to a chat completion request. */
export function addRouting(body: Record<string, unknown>, session: string, supported?: string[]): void {
  // A prompt cache lives at one upstream provider, and the session keeps requests there.
  body.session_id = session;
  if (String(body.model).includes("anthropic/")) body.cache_control = { type: "ephemeral" };
  if (body.response_format && supported?.includes("structured_outputs")) {
    // Otherwise an upstream provider that ignores the schema may be chosen.
    body.provider = { require_parameters: true };
    if (!supported.includes("temperature")) delete body.temperature;
  }
}

export interface Charges {
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

/** What the upstream provider bills to the user's own key. Without such a key it is already in `cost`. */
export function upstreamCost({ cost = 0, is_byok, cost_details }: Charges): number {
  const upstream = Number(cost_details?.upstream_inference_cost) || 0;
  // With the user's key, `cost` is at most a fee of a few percent. Half leaves room for rounding and discounts.
  return (is_byok ?? cost < upstream / 2) ? upstream : 0;
}
