/** What a provider's API must implement, and the rules that all of them share. */
import type { ModelProfile, ModelRequest } from "./model.ts";
import type { ReplyBuilder } from "./reply_builder.ts";

export interface Attempt {
  /** It aborts when the caller gives up, the provider stalls or the attempt fails. */
  controller: AbortController;
  resetIdleTimer(): void;
  reply: ReplyBuilder;
}

/** The part that differs between providers. Retries, timers and error messages are handled around it. */
export interface Backend {
  /** Never rejects. A model that the provider does not describe is assumed to support tools. */
  profile(): Promise<ModelProfile>;
  /** Fills `attempt.reply`. Throws a `ProviderError` for an error that the provider reported. */
  send(request: ModelRequest, attempt: Attempt): Promise<void>;
}

/** Tokens added to an output cap, because hidden reasoning could use up a small cap before the answer starts. */
export const REASONING_ALLOWANCE = 4096;

/** A request with a token cap or a schema is a helper call, such as choosing a skill, and needs no reasoning. */
export function isHelperCall({ schema, maxOutputTokens }: ModelRequest): boolean {
  return schema !== undefined || maxOutputTokens !== undefined;
}

/** Models sold as "4B" start at about 3.9 billion parameters. */
const SMALLEST_RELIABLE = 3.9e9;
const UNITS: Record<string, number> = { K: 1e3, M: 1e6, B: 1e9, T: 1e12 };

/** `size` is a count of parameters, or a label such as "270M" or "26B-A4B". A model of unknown size is trusted. */
export function toolCallsAtSize(size: unknown): "native" | "weak" {
  const [, digits, unit = ""] = /^([\d.]+)([KMBT]|$)/.exec(String(size)) ?? [];
  const count = Number(digits) * (UNITS[unit] ?? 1);
  return count > 0 && count < SMALLEST_RELIABLE ? "weak" : "native";
}
