import { setTimeout as sleep } from "node:timers/promises";
import type { Exchange } from "./backend.ts";
import { type ProviderConfig, titleOf } from "./config.ts";
import { Refusal, toModelError, Unreachable } from "./failures.ts";
import { type CallOptions, ModelError } from "./model.ts";
import { ReplyBuilder } from "./reply_builder.ts";

const LONGEST_WAIT_MS = 60_000;

/** Reasoning comes before the first token, and Ollama is silent while it loads a model or writes a call. */
function idleLimitMs({ idleTimeoutMs, provider }: ProviderConfig, begun: boolean): number {
  return idleTimeoutMs ?? (provider === "ollama" ? 600_000 : begun ? 90_000 : 300_000);
}

function stalled(config: ProviderConfig, limitMs: number): ModelError {
  return new ModelError(
    "broken_stream",
    `${titleOf(config)} stalled: it sent nothing for ${limitMs / 1000} s. ` +
      "Try again, or allow more seconds with LLM_IDLE_TIMEOUT.",
  );
}

/** How long to wait before trying again, or nothing when trying again would not help. */
function retryDelay(error: unknown, { kind }: ModelError, retries: number): number | undefined {
  const backoff = Math.round(500 * 2 ** retries * (1 - Math.random() / 4));
  // A refused connection or an unknown name is a matter of set-up, which waiting does not mend.
  if (error instanceof Unreachable) {
    return retries < 2 && !/refused|dns|lookup|certificate|blocked/i.test(error.message)
      ? backoff
      : undefined;
  }
  if (!(error instanceof Refusal)) return undefined;
  const allowed = kind === "rate_limit" ? 4 : kind === "server" && !error.inReply ? 2 : 0;
  const wait = error.retryAfterMs ?? backoff;
  return retries < allowed && wait <= LONGEST_WAIT_MS ? wait : undefined;
}

/** Runs `attempt` under an idle timer, and again after a passing failure. */
export async function withAttempts<T>(
  config: ProviderConfig,
  { signal, onText, onRetry }: CallOptions,
  attempt: (exchange: Exchange) => Promise<T>,
): Promise<T> {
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
    });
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
    let wait: number | undefined;
    try {
      return await attempt({ controller, reply, heard: () => lastHeard = performance.now() });
    } catch (error) {
      controller.abort();
      signal?.throwIfAborted();
      if (stoppedBy !== undefined) throw stoppedBy;
      const failure = toModelError(error, config);
      wait = reply.begun ? undefined : retryDelay(error, failure, retries);
      if (wait === undefined) throw failure;
      onRetry?.(failure, wait);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    }
    await sleep(wait, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}
