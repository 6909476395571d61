import { setTimeout as sleep } from "node:timers/promises";
import { option } from "../support/options.ts";
import type { Exchange } from "./backend.ts";
import { kindOf } from "./causes.ts";
import { type ProviderConfig, titleOf } from "./config.ts";
import { Refusal, toModelError, Unreachable } from "./failures.ts";
import { type CallOptions, ModelError } from "./model.ts";
import { ReplyBuilder } from "./reply_builder.ts";

const LONGEST_WAIT_MS = 60_000;
/** The same request tends to give the same mistake. */
const MALFORMED_CALL_ADVICE =
  "Your last tool call was malformed and did not run. Write it again, in exactly the required format.";

/** Reasoning comes before the first token, and Ollama is silent while it loads a model or writes a call. */
function idleLimitMs({ idleTimeoutMs, provider }: ProviderConfig, begun: boolean): number {
  return idleTimeoutMs ?? (provider === "ollama" ? 600_000 : begun ? 90_000 : 300_000);
}

function stalled(config: ProviderConfig, limitMs: number): ModelError {
  return new ModelError(
    "broken_stream",
    `${titleOf(config)} stalled: it sent nothing for ${limitMs / 1000} s. ` +
      `Try again, or allow more seconds with ${option("config.idleTimeoutMs")}.`,
  );
}

function allowedRetries(error: unknown, begun: boolean): number {
  // The only failure worth a second try after part of the reply, since models often write a line before a call.
  if (isMalformedCall(error)) return 2;
  if (begun) return 0;
  // A refused connection or an unknown name is a matter of set-up, which waiting does not fix.
  if (error instanceof Unreachable) {
    return /refused|dns|lookup|certificate|blocked/i.test(error.message) ? 0 : 2;
  }
  if (!(error instanceof Refusal)) return 0;
  return kindOf(error.reason) === "rate_limit" ? 4 : error.reason === "server" && !error.inReply ? 2 : 0;
}

function retryDelay(error: unknown, retries: number): number {
  if (isMalformedCall(error)) return 0;
  const asked = error instanceof Refusal ? error.retryAfterMs : undefined;
  return asked ?? Math.round(500 * 2 ** retries * (1 - Math.random() / 4));
}

function isMalformedCall(error: unknown): boolean {
  return error instanceof Refusal && error.reason === "malformed_call";
}

/** Runs `attempt` under an idle timer, and again after a passing failure. */
export async function withAttempts<T>(
  config: ProviderConfig,
  { signal, onText, onProgress, onRetry }: CallOptions,
  attempt: (exchange: Exchange) => Promise<T>,
): Promise<T> {
  let advice: string | undefined;
  for (let retries = 0;; retries++) {
    signal?.throwIfAborted();
    const controller = new AbortController();
    const giveUp = (): void => controller.abort(signal?.reason);
    const reply = new ReplyBuilder(config.apiKey, (text) => {
      try {
        onText?.(text);
      } catch (error) {
        // The listener's failure, such as a closed stdout, is not the provider's.
        stop(error);
        throw error;
      }
    }, onProgress);
    let stoppedBy: unknown;
    const stop = (reason: unknown): void => controller.abort(stoppedBy = reason);
    let lastHeard = performance.now();
    const checkIdle = (): void => {
      const limit = idleLimitMs(config, reply.begun);
      const left = lastHeard + limit - performance.now();
      if (left > 0) timer = setTimeout(checkIdle, Math.min(left, idleLimitMs(config, true)));
      else stop(stalled(config, limit));
    };
    let timer = setTimeout(checkIdle, idleLimitMs(config, true));
    signal?.addEventListener("abort", giveUp);
    let wait: number;
    try {
      return await attempt({ controller, reply, advice, heard: () => lastHeard = performance.now() });
    } catch (error) {
      controller.abort();
      signal?.throwIfAborted();
      if (stoppedBy !== undefined) throw stoppedBy;
      const failure = toModelError(error, config);
      wait = retryDelay(error, retries);
      if (retries >= allowedRetries(error, reply.begun) || wait > LONGEST_WAIT_MS) throw failure;
      if (isMalformedCall(error)) advice = MALFORMED_CALL_ADVICE;
      onRetry?.(failure, wait);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    }
    await sleep(wait, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}
