/** Limits on a run: its budget, a provider's rate limits, and a circuit breaker for a failing provider. */
import PQueue from "p-queue";
import { runsLocally } from "../../model/config.ts";
import { type CallOptions, ModelError, type ModelErrorKind, type Usage } from "../../model/model.ts";
import { option } from "../../support/options.ts";
import { priced } from "../grading/grade.ts";
import type { EvalSettings, WatchableModel } from "../solvers/solver.ts";

/** Rate limits that come within this time of each other are one burst, and slow the run down only once. */
const BURST_MS = 1_000;

/** How many errors in a row count as an outage. Kinds that are not listed affect only one request. */
const OUTAGE_THRESHOLDS: Partial<Record<ModelErrorKind, number>> = {
  auth: 3,
  billing: 3,
  unknown_model: 3,
  unreachable: 3,
  rate_limit: 10,
  server: 10,
  broken_stream: 10,
};

export type CostStop = "cost_reached" | "cost_unknown";

/** Adds up what model calls cost, in US dollars. `price` is for a provider that reports no cost. */
export class Budget {
  spent = 0;
  #isCostUnknown = false;

  constructor(readonly limit: number = Infinity, readonly price?: EvalSettings["price"]) {}

  get left(): number {
    return this.limit - this.spent;
  }

  /** Why no more work should start, if there is a reason. */
  get stop(): CostStop | undefined {
    if (this.left <= 0) return "cost_reached";
    return this.#isCostUnknown && this.limit < Infinity ? "cost_unknown" : undefined;
  }

  spend(usage: Usage, model: string | null, isFree = false): void {
    const { cost } = priced(usage, model, this.price);
    this.spent += cost ?? 0;
    this.#isCostUnknown ||= cost === undefined && !isFree;
  }
}

/** A queue whose concurrency is halved by a rate limit, and grows back by one after two rounds without any. */
export class Throttle extends PQueue {
  #successes = 0;
  #slowedAt = -Infinity;

  constructor(private readonly most: number) {
    super({ concurrency: most });
  }

  rateLimited(now: number = performance.now()): void {
    this.#successes = 0;
    if (now - this.#slowedAt < BURST_MS) return;
    this.#slowedAt = now;
    this.concurrency = Math.ceil(this.concurrency / 2);
  }

  succeeded(): void {
    if (++this.#successes < this.concurrency * 2) return;
    this.#successes = 0;
    this.concurrency = Math.min(this.most, this.concurrency + 1);
  }

  /** Works through `items` in order. After a failure it starts no more, and throws once the rest have ended. */
  async forEach<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
    const failures: unknown[] = [];
    for (const item of items) {
      this.add(async () => {
        if (failures.length === 0) await work(item).catch((error) => failures.push(error));
      });
      // Only one item waits at a time, so that a long run does not hold a task for each.
      await this.onEmpty();
    }
    await this.onIdle();
    if (failures.length > 0) throw failures[0];
  }
}

/** Counts the failures in a row of one model or runtime. */
export class Outage<Fault extends { kind: string }> {
  /** The error that confirmed the outage. Once it is set, no more calls should be made. */
  lasting?: Fault;
  #count = 0;

  failed(fault: Fault): void {
    const most = OUTAGE_THRESHOLDS[fault.kind as ModelErrorKind];
    if (most && ++this.#count >= most) this.lasting ??= fault;
  }

  succeeded(): void {
    this.#count = 0;
    this.lasting = undefined;
  }
}

/**
 * Wraps a model so that its calls are charged to the budget, its rate limits slow the throttle, and it is no longer
 * called during an outage. `timeout` is the time limit of a turn, in seconds.
 */
export function watchModel<M extends WatchableModel>(
  model: M,
  budget: Budget,
  throttle?: Throttle,
  timeout = Infinity,
): M {
  const outage = new Outage<ModelError>();

  async function watched<T>(call: (onProgress: () => void) => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (outage.lasting) throw outage.lasting;
    let lastProgressAt = performance.now();
    try {
      return await call(() => lastProgressAt = performance.now());
    } catch (caught) {
      // If the provider was silent for most of a turn that ran out of time, the skill is not to blame.
      const hasStalled = signal?.aborted && performance.now() - lastProgressAt > timeout * 1000 / 2;
      const error = hasStalled ? stalled(model.name, timeout) : caught;
      if (error instanceof ModelError && error.kind === "rate_limit") throttle?.rateLimited();
      if (error instanceof ModelError) outage.failed(error);
      throw error;
    }
  }

  async function complete(request: never, options: CallOptions = {}) {
    const reply = await watched((onProgress) =>
      model.complete(request, {
        ...options,
        onProgress,
        // A custom model may call only `onText`, so that counts as progress too.
        onText(text) {
          onProgress();
          options.onText?.(text);
        },
        onRetry(error, waitMs) {
          if (error.kind === "rate_limit") throttle?.rateLimited();
          options.onRetry?.(error, waitMs);
        },
      }), options.signal);
    outage.succeeded();
    throttle?.succeeded();
    budget.spend(reply.usage, model.name, runsLocally(model.provider));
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
