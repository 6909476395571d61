/** One burst of refusals is one signal, not many. */
const QUIET_MS = 1_000;

/** How many trials may run at once: halved by a rate limit, and raised by one after each calm round. */
export class Throttle {
  #limit: number;
  #calm = 0;
  #slowedAt = -Infinity;

  constructor(private readonly most: number) {
    this.#limit = most;
  }

  get limit(): number {
    return this.#limit;
  }

  rateLimited(now = performance.now()): void {
    this.#calm = 0;
    if (now - this.#slowedAt < QUIET_MS) return;
    this.#slowedAt = now;
    this.#limit = Math.ceil(this.#limit / 2);
  }

  succeeded(): void {
    if (++this.#calm < this.#limit * 2) return;
    this.#calm = 0;
    this.#limit = Math.min(this.most, this.#limit + 1);
  }
}

/** Works through `items` in order, with at most `throttle.limit` under way. Stops starting them on `isOver`. */
export async function forEachThrottled<T>(
  items: T[],
  throttle: Throttle,
  isOver: () => boolean,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  let running = 0;
  let wake = (): void => {};
  const oneEnds = (): Promise<void> => new Promise((resolve) => wake = resolve);
  for (const item of items) {
    while (running >= throttle.limit) await oneEnds();
    if (failures.length > 0 || isOver()) break;
    running++;
    work(item).catch((error) => failures.push(error)).finally(() => {
      running--;
      wake();
    });
  }
  while (running > 0) await oneEnds();
  if (failures.length > 0) throw failures[0];
}
