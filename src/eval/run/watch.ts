/** Follows a run's model calls, to count their cost and to notice a provider that is in trouble. */
import { runsLocally } from "../../model/config.ts";
import { type CallOptions, ModelError, type ModelErrorKind } from "../../model/model.ts";
import { option } from "../../support/options.ts";
import type { WatchableModel } from "../solvers/solver.ts";
import type { Budget, Throttle } from "./limits.ts";

/** After this many faults in a row, every later try would end the same way. Other kinds concern one request. */
const MOST_FAULTS: Partial<Record<ModelErrorKind, number>> = {
  auth: 3,
  billing: 3,
  unknown_model: 3,
  unreachable: 3,
  rate_limit: 10,
  server: 10,
  broken_stream: 10,
};

/** Counts the failures in a row of one model or runtime. */
export class Outage<Fault extends { kind: string }> {
  /** Once this is set, nothing more should be tried. */
  lasting?: Fault;
  #count = 0;

  failed(fault: Fault): void {
    const most = MOST_FAULTS[fault.kind as ModelErrorKind];
    if (most && ++this.#count >= most) this.lasting ??= fault;
  }

  succeeded(): void {
    this.#count = 0;
    this.lasting = undefined;
  }
}

/**
 * Wraps a model so that its calls are charged to the budget, its rate limits slow the throttle, and it is no longer
 * called once an outage lasts. `timeout` is the seconds that a turn has.
 */
export function watchModel<M extends WatchableModel>(
  model: M,
  budget: Budget,
  throttle?: Throttle,
  timeout = Infinity,
): M {
  const outage = new Outage<ModelError>();

  async function watched<T>(call: (heard: () => void) => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (outage.lasting) throw outage.lasting;
    let heardAt = performance.now();
    try {
      return await call(() => heardAt = performance.now());
    } catch (caught) {
      // If the provider was silent for most of a turn that ran out of time, the skill is not to blame.
      const hasStalled = signal?.aborted && performance.now() - heardAt > timeout * 1000 / 2;
      const error = hasStalled ? stalled(model.name, timeout) : caught;
      if (error instanceof ModelError && error.kind === "rate_limit") throttle?.rateLimited();
      if (error instanceof ModelError) outage.failed(error);
      throw error;
    }
  }

  async function complete(request: never, options: CallOptions = {}) {
    const reply = await watched((heard) =>
      model.complete(request, {
        ...options,
        onProgress: heard,
        // A program's own model may report only its text.
        onText(text) {
          heard();
          options.onText?.(text);
        },
        onRetry(error, waitMs) {
          if (error.kind === "rate_limit") throttle?.rateLimited();
          options.onRetry?.(error, waitMs);
        },
      }), options.signal);
    outage.succeeded();
    throttle?.succeeded();
    budget.spend(reply.usage, runsLocally(model.provider));
    return reply;
  }

  const profile: M["profile"] = (signal) => watched(() => model.profile(signal), signal);
  return { provider: model.provider, name: model.name, profile, complete } as M;
}

function stalled(name: string, timeout: number): ModelError {
  const cause = `${name} sent nothing for most of the turn's ${timeout} s.`;
  return new ModelError(
    "broken_stream",
    `${cause} Check the provider, or raise ${option("limits.seconds")}.`,
  );
}
