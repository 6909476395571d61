import { type Message, textParts } from "./message.ts";
import type { ModelProfile, ModelRequest } from "./model.ts";
import type { ReplyBuilder } from "./reply_builder.ts";

/** One attempt at a request. */
export interface Exchange {
  /** Aborts when the caller gives up, the provider stalls or the attempt is over. */
  controller: AbortController;
  /** Restarts the idle timer. */
  heard(): void;
  reply: ReplyBuilder;
  /** What the model should know of an earlier attempt. */
  advice?: string;
}

/** What differs between providers. Retries, timers, error messages and redaction are shared. */
export interface Backend {
  /** Never rejects: a provider that will not say gets the benefit of the doubt. */
  profile(): Promise<ModelProfile>;
  /** Fills `exchange.reply`. Throws a `Refusal` for an error that the provider reported. */
  send(request: ModelRequest, exchange: Exchange): Promise<void>;
}

/** Output caps count hidden reasoning, which would use up a small cap before the answer starts. */
export const REASONING_ALLOWANCE = 4096;

/** Capped and constrained calls are side jobs, for which thinking costs more time than it is worth. */
export function isSideJob({ schema, maxOutputTokens }: ModelRequest): boolean {
  return schema !== undefined || maxOutputTokens !== undefined;
}

/** The advice joins the last message, since some chat templates refuse two in a row from the user. */
export function withAdvice(request: ModelRequest, { advice }: Exchange): ModelRequest {
  const last = request.messages.at(-1);
  if (!advice || !last) return request;
  const advised = { ...last, parts: [...last.parts, ...textParts(advice)] } as Message;
  return { ...request, messages: request.messages.with(-1, advised) };
}
