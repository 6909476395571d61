/** Sends a request under an idle timer, and sends it again after a failure that may pass. */
import { setTimeout as sleep } from "node:timers/promises";
import { option } from "../support/options.ts";
import type { Attempt } from "./backend.ts";
import { type ProviderConfig, titleOf } from "./config.ts";
import { type CallOptions, ModelError } from "./model.ts";
import { kindOf, ProviderError, toModelError, Unreachable } from "./provider_error.ts";
import { ReplyBuilder } from "./reply_builder.ts";

const LONGEST_WAIT_MS = 60_000;

/** `send` is also told whether an earlier attempt failed on a tool call that the server could not parse. */
export async function withAttempts<T>(
  config: ProviderConfig,
  options: CallOptions,
  send: (attempt: Attempt, hadMalformedCall: boolean) => Promise<T>,
): Promise<T> {
  const { signal } = options;
  let hadMalformedCall = false;
  for (let retries = 0;; retries++) {
    signal?.throwIfAborted();
    const { attempt, end } = startAttempt(config, options);
    let waitMs: number;
    try {
      return await send(attempt, hadMalformedCall).finally(end);
    } catch (error) {
      // An attempt that was stopped from our side fails for our reason, and is not tried again.
      attempt.controller.signal.throwIfAborted();
      attempt.controller.abort();
      const failure = toModelError(error, config);
      waitMs = retryDelay(error, retries);
      if (retries >= allowedRetries(error, attempt.reply.begun) || waitMs > LONGEST_WAIT_MS) throw failure;
      hadMalformedCall ||= isMalformedCall(error);
      options.onRetry?.(failure, waitMs);
    }
    await sleep(waitMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** The attempt is aborted when the caller gives up, when `onText` throws, or when the provider stays silent. */
function startAttempt(config: ProviderConfig, { signal, onText, onProgress }: CallOptions) {
  const controller = new AbortController();
  const giveUp = (): void => controller.abort(signal?.reason);
  signal?.addEventListener("abort", giveUp);

  const reply = new ReplyBuilder(config.apiKey, (text) => {
    try {
      onText?.(text);
    } catch (error) {
      // A failure of the listener, such as a closed stdout, must not be blamed on the provider.
      controller.abort(error);
      throw error;
    }
  }, onProgress);

  let lastHeard = performance.now();
  const checkIdle = (): void => {
    const limit = idleLimitMs(config, reply.begun);
    const left = lastHeard + limit - performance.now();
    if (left > 0) return void (timer = setTimeout(checkIdle, Math.min(left, idleLimitMs(config, true))));
    const message = `${titleOf(config)} stalled: it sent nothing for ${limit / 1000} s. ` +
      `Try again, or allow more seconds with ${option("config.idleTimeoutMs")}.`;
    controller.abort(new ModelError("broken_stream", message));
  };
  let timer = setTimeout(checkIdle, idleLimitMs(config, true));

  return {
    attempt: { controller, reply, heard: () => void (lastHeard = performance.now()) },
    end(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    },
  };
}

/** A model may reason for long before its first token, and Ollama is silent while it loads one or writes a call. */
function idleLimitMs({ idleTimeoutMs, provider }: ProviderConfig, begun: boolean): number {
  return idleTimeoutMs ?? (provider === "ollama" ? 600_000 : begun ? 90_000 : 300_000);
}

function allowedRetries(error: unknown, begun: boolean): number {
  // This alone is retried after part of the reply has come, since models often write a line before a call.
  if (isMalformedCall(error)) return 2;
  if (begun) return 0;
  // A refused connection or an unknown name is a mistake in the set-up, which waiting does not fix.
  if (error instanceof Unreachable) {
    return /refused|dns|lookup|certificate|blocked/i.test(error.message) ? 0 : 2;
  }
  if (!(error instanceof ProviderError)) return 0;
  return kindOf(error.reason) === "rate_limit" ? 4 : error.reason === "server" && !error.inReply ? 2 : 0;
}

function retryDelay(error: unknown, retries: number): number {
  if (isMalformedCall(error)) return 0;
  const asked = error instanceof ProviderError ? error.retryAfterMs : undefined;
  return asked ?? Math.round(500 * 2 ** retries * (1 - Math.random() / 4));
}

function isMalformedCall(error: unknown): boolean {
  return error instanceof ProviderError && error.reason === "malformed_call";
}
