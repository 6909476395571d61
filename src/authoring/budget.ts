import type { Evaluation } from "../eval/evaluate.ts";
import type { Price } from "../eval/solver.ts";
import { Throttle } from "../eval/throttle.ts";
import { ModelWatch } from "../eval/watch.ts";
import type { Model } from "../model/model.ts";

export type CostStop = Extract<Evaluation["ending"], `cost_${string}`>;

export class OverBudget extends Error {
  constructor(readonly why: CostStop) {
    super(why);
  }
}

/** One limit, in US dollars, for what the model writes and for the evals that try it. */
export class Budget {
  readonly #models: ModelWatch;
  #evals = 0;

  constructor(readonly limit: number = Infinity, readonly price?: Price) {
    this.#models = new ModelWatch(new Throttle(1), price);
  }

  get spent(): number {
    return this.#models.dollars + this.#evals;
  }

  get left(): number {
    return this.limit - this.spent;
  }

  /** The same model, but its calls are counted. */
  watch(model: Model): Model {
    return this.#models.watch(model);
  }

  charge({ dollarsSpent, ending }: Evaluation): void {
    this.#evals += dollarsSpent;
    if (ending === "cost_reached" || ending === "cost_unknown") throw new OverBudget(ending);
  }

  /** To be called before anything is spent. */
  check(): void {
    if (this.left <= 0) throw new OverBudget("cost_reached");
    if (this.#models.isCostUnknown && this.limit < Infinity) throw new OverBudget("cost_unknown");
  }
}
