import { runsLocally } from "../model/config.ts";
import { type CallOptions, ModelError, type Usage } from "../model/model.ts";
import { option } from "../support/options.ts";
import { priced } from "./grade.ts";
import { Outage } from "./outage.ts";
import type { Price, WatchableModel } from "./solver.ts";
import type { Throttle } from "./throttle.ts";

/** Adds up what a run's models cost, tells the throttle how they fare, and stops calling one that cannot be used. */
export class ModelWatch {
  dollars = 0;
  isCostUnknown = false;
  readonly #watched = new Map<WatchableModel, WatchableModel>();

  /** `timeout` is the seconds that a turn has. */
  constructor(
    private readonly throttle: Throttle,
    private readonly price?: Price,
    private readonly timeout?: number,
  ) {}

  watch<M extends WatchableModel>(model: M): M {
    if (!this.#watched.has(model)) this.#watched.set(model, this.#wrap(model));
    return this.#watched.get(model) as M;
  }

  spend(usage: Usage, isFree = false): void {
    const { cost } = priced(usage, this.price);
    this.dollars += cost ?? 0;
    this.isCostUnknown ||= cost === undefined && !isFree;
  }

  #wrap(model: WatchableModel): WatchableModel {
    const { throttle, timeout = Infinity } = this;
    const outage = new Outage<ModelError>();

    /** A turn that runs out of time while the provider is silent for most of it was not the skill's to lose. */
    async function watched<T>(call: (heard: () => void) => Promise<T>, signal?: AbortSignal): Promise<T> {
      if (outage.lasting) throw outage.lasting;
      let heardAt = performance.now();
      try {
        return await call(() => heardAt = performance.now());
      } catch (caught) {
        const hasStalled = signal?.aborted && performance.now() - heardAt > timeout * 1000 / 2;
        const error = hasStalled ? stalled(model, timeout) : caught;
        if (error instanceof ModelError && error.kind === "rate_limit") throttle.rateLimited();
        if (error instanceof ModelError) outage.failed(error);
        throw error;
      }
    }

    const complete = async (request: never, options: CallOptions = {}) => {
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
            if (error.kind === "rate_limit") throttle.rateLimited();
            options.onRetry?.(error, waitMs);
          },
        }), options.signal);
      outage.succeeded();
      throttle.succeeded();
      this.spend(reply.usage, runsLocally(model.provider));
      return reply;
    };
    return {
      provider: model.provider,
      name: model.name,
      profile: (signal) => watched(() => model.profile(signal), signal),
      complete,
    };
  }
}

function stalled({ name }: WatchableModel, timeout: number): ModelError {
  const remedy = `Check the provider, or raise ${option("limits.seconds")}.`;
  return new ModelError(
    "broken_stream",
    `${name} sent nothing for most of the turn's ${timeout} s. ${remedy}`,
  );
}
