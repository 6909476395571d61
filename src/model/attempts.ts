/** Sends a request with an idle timeout, and retries it after a transient failure. */
import { setTimeout as sleep } from "node:timers/promises";
import { option } from "../support/options.ts";
import type { Attempt } from "./backend.ts";
import { type ProviderConfig, titleOf } from "./config.ts";
import { type CallOptions, ModelError, type ModelErrorKind } from "./model.ts";
import { ProviderError, toModelError, Unreachable } from "./provider_error.ts";
import { ReplyBuilder } from "./reply_builder.ts";

const LONGEST_WAIT_MS = 60_000;
const RETRIES: Partial<Record<ModelErrorKind, number>> = {
  rate_limit: 4,
  server: 2,
  broken_stream: 2,
  unreachable: 2,
};
/** These depend on what the model wrote, so they are retried at once, even after some text has arrived. */
const IMMEDIATE_RETRIES: Record<string, number> = { malformed_call: 2, window_full: 8 };

/** `send` is also told whether an earlier attempt failed on a tool call that the server could not parse. */
export async function withRetries<T>(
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
      // If we aborted the attempt ourselves, this throws the abort reason instead of retrying.
      attempt.controller.signal.throwIfAborted();
      attempt.controller.abort();
      const failure = toModelError(error, config);
      waitMs = retryDelay(error, retries);
      const allowed = allowedRetries(error, failure, attempt.reply.started);
      if (retries >= allowed || waitMs > LONGEST_WAIT_MS) throw failure;
      hadMalformedCall ||= causeOf(error) === "malformed_call";
      options.onRetry?.(failure, waitMs);
    }
    await sleep(waitMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** The attempt is aborted when the caller's signal aborts, `onText` throws, or the idle timeout expires. */
function startAttempt(config: ProviderConfig, { signal, onText, onProgress }: CallOptions) {
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal?.reason);
  signal?.addEventListener("abort", abort);

  const reply = new ReplyBuilder(config.apiKey, (text) => {
    try {
      onText?.(text);
    } catch (error) {
      // An error in the callback, such as a closed stdout, must not be reported as the provider's.
      controller.abort(error);
      throw error;
    }
  }, onProgress);

  const streamingLimit = idleLimitMs(config, true);
  let lastActivity = performance.now();
  const checkIdle = (): void => {
    const limit = idleLimitMs(config, reply.started);
    const left = lastActivity + limit - performance.now();
    if (left > 0) {
      // The limit gets shorter once the reply starts, so the next check must not wait longer than that.
      timer = setTimeout(checkIdle, Math.min(left, streamingLimit));
      return;
    }
    const message = `${titleOf(config)} stalled: it sent nothing for ${limit / 1000} s. ` +
      `Try again, or allow more seconds with ${option("config.idleTimeoutMs")}.`;
    controller.abort(new ModelError("broken_stream", message));
  };
  let timer = setTimeout(checkIdle, streamingLimit);

  return {
    attempt: { controller, reply, resetIdleTimer: () => lastActivity = performance.now() },
    end(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    },
  };
}

/** A model may reason for minutes before its first token, and Ollama is silent while it loads or writes a call. */
function idleLimitMs({ idleTimeoutMs, provider }: ProviderConfig, started: boolean): number {
  if (provider === "ollama") return idleTimeoutMs ?? 600_000;
  return idleTimeoutMs ?? (started ? 90_000 : 300_000);
}

function allowedRetries(error: unknown, { kind }: ModelError, started: boolean): number {
  // A refused connection or a DNS failure is a configuration error, which a retry does not fix.
  if (error instanceof Unreachable && /refused|dns|lookup|certificate|blocked/i.test(error.message)) return 0;
  return IMMEDIATE_RETRIES[causeOf(error)] ?? (started ? 0 : RETRIES[kind] ?? 0);
}

function retryDelay(error: unknown, retries: number): number {
  if (causeOf(error) in IMMEDIATE_RETRIES) return 0;
  const asked = error instanceof ProviderError ? error.retryAfterMs : undefined;
  return asked ?? Math.round(500 * 2 ** retries * (1 - Math.random() / 4));
}

function causeOf(error: unknown): string {
  return error instanceof ProviderError ? error.reason : "";
}
