import { runsLocally } from "../model/config.ts";
import { type CallOptions, ModelError, type ModelErrorKind, type Usage } from "../model/model.ts";
import { priced } from "./grade.ts";
import type { Price, WatchableModel } from "./solver.ts";
import type { Throttle } from "./throttle.ts";

/** After a few of these in a row, every later call would end the same way. */
const LASTING_FAULTS: ModelErrorKind[] = ["auth", "billing", "unknown_model", "unreachable"];
const MAX_LASTING_FAULTS = 3;

/** Adds up what a run's models cost, tells the throttle how they fare, and stops calling one that cannot be used. */
export class ModelWatch {
  dollars = 0;
  isCostUnknown = false;
  readonly #watched = new Map<WatchableModel, WatchableModel>();

  constructor(private readonly throttle: Throttle, private readonly price?: Price) {}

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
    const { throttle } = this;
    let faults: ModelError[] = [];
    const complete = async (request: never, options?: CallOptions) => {
      if (faults.length >= MAX_LASTING_FAULTS) throw faults.at(-1);
      try {
        const reply = await model.complete(request, {
          ...options,
          onRetry(error, waitMs) {
            if (error.kind === "rate_limit") throttle.rateLimited();
            options?.onRetry?.(error, waitMs);
          },
        });
        faults = [];
        throttle.succeeded();
        this.spend(reply.usage, runsLocally(model.provider));
        return reply;
      } catch (error) {
        if (error instanceof ModelError && error.kind === "rate_limit") throttle.rateLimited();
        if (error instanceof ModelError && LASTING_FAULTS.includes(error.kind)) faults.push(error);
        throw error;
      }
    };
    return {
      provider: model.provider,
      name: model.name,
      profile: (signal) => model.profile(signal),
      complete,
    };
  }
}
