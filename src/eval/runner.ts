import { setImmediate } from "node:timers/promises";
import { type Model, ModelError, type ModelErrorKind, type Usage } from "../model/model.ts";
import { priced } from "./grade.ts";
import type { Recording } from "./recording/store.ts";
import type { TrialResult } from "./result.ts";
import { forEachThrottled, Throttle } from "./throttle.ts";
import type { Harness, Trial } from "./trial.ts";
import { TrialRunner } from "./trial_runner.ts";

/** After a few of these in a row, every later call would end the same way. */
const LASTING_FAULTS: ModelErrorKind[] = ["auth", "billing", "unknown_model", "unreachable"];
const MAX_LASTING_FAULTS = 3;
const BREATH_MS = 50;

export interface RunOptions {
  harness: Harness;
  recording?: Recording;
  concurrency: number;
  /** Spent as the run goes. Trials that are under way when it runs out still finish. */
  budget?: { dollars: number };
  signal: AbortSignal;
  onResult: (result: TrialResult) => void;
}

export type RunEnding = "finished" | "interrupted" | "cost_reached" | "cost_unknown";

/** Tells the throttle how calls fare, and stops calling a model that cannot be used at all. */
function watched(model: Model, throttle: Throttle, onReply: (usage: Usage) => void): Model {
  let faults: ModelError[] = [];
  return {
    provider: model.provider,
    name: model.name,
    profile: (signal) => model.profile(signal),
    async complete(request, options) {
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
        onReply(reply.usage);
        return reply;
      } catch (error) {
        if (error instanceof ModelError && error.kind === "rate_limit") throttle.rateLimited();
        if (error instanceof ModelError && LASTING_FAULTS.includes(error.kind)) faults.push(error);
        throw error;
      }
    },
  };
}

/** Runs trials side by side, and hands over each result as it comes. */
export async function runTrials(trials: Trial[], options: RunOptions): Promise<RunEnding> {
  const { harness, recording, budget = { dollars: Infinity }, signal, onResult } = options;
  const { modelNamed, settings: { price, provider } } = harness;
  const throttle = new Throttle(options.concurrency);
  let isCostUnknown = false;
  const spend = (usage: Usage): void => {
    const { cost } = priced(usage, price);
    budget.dollars -= cost ?? 0;
    isCostUnknown ||= cost === undefined && provider !== "ollama";
  };
  const models = new Map<string, Model>();
  const watchedModel = (name: string): Model => {
    if (!models.has(name)) models.set(name, watched(modelNamed!(name), throttle, spend));
    return models.get(name)!;
  };

  using runner = new TrialRunner({ ...harness, modelNamed: modelNamed && watchedModel }, signal, recording);
  let done = 0;
  let breathed = performance.now();
  const isOver = (): boolean =>
    signal.aborted || budget.dollars <= 0 || (isCostUnknown && budget.dollars < Infinity);
  try {
    await forEachThrottled(trials, throttle, isOver, async (trial) => {
      onResult(await runner.run(trial));
      done++;
      // With no network to wait for, Ctrl-C would not be heard until the end.
      if (performance.now() - breathed < BREATH_MS) return;
      await setImmediate();
      breathed = performance.now();
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (done === trials.length) return "finished";
  return signal.aborted ? "interrupted" : budget.dollars <= 0 ? "cost_reached" : "cost_unknown";
}
