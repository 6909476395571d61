/** What holds a run back: how much it may spend, and how many trials it may run at once. */
import PQueue from "p-queue";
import type { Usage } from "../../model/model.ts";
import { priced } from "../grading/grade.ts";
import type { Price } from "../solvers/solver.ts";

/** Rate limits that come within this time of each other are one burst, and slow the run down only once. */
const BURST_MS = 1_000;

export type CostStop = "cost_reached" | "cost_unknown";

/** Adds up what model calls cost, in US dollars. `price` is for a provider that reports no cost. */
export class Budget {
  spent = 0;
  #isCostUnknown = false;

  constructor(readonly limit: number = Infinity, readonly price?: Price) {}

  get left(): number {
    return this.limit - this.spent;
  }

  /** Why no more work should start, if there is a reason. */
  get stop(): CostStop | undefined {
    if (this.left <= 0) return "cost_reached";
    return this.#isCostUnknown && this.limit < Infinity ? "cost_unknown" : undefined;
  }

  spend(usage: Usage, isFree = false): void {
    const { cost } = priced(usage, this.price);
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
