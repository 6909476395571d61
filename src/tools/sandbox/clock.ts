const TICK_MS = 25;

/** A time limit that stands still while someone else, the user or the model, is being waited for. */
export class Clock implements Disposable {
  readonly signal: AbortSignal;
  #stopped = new AbortController();
  #timer: ReturnType<typeof setInterval>;
  #waits = 0;

  constructor(subject: string, limitMs: number, outer: AbortSignal, isPaused: () => boolean = () => false) {
    this.signal = AbortSignal.any([outer, this.#stopped.signal]);
    let [usedMs, last] = [0, performance.now()];
    this.#timer = setInterval(() => {
      const now = performance.now();
      if (this.#waits === 0 && !isPaused()) usedMs += now - last;
      last = now;
      if (usedMs >= limitMs) {
        this.stop(new Error(`${subject} timed out after ${limitMs / 1000} s and was stopped.`));
      }
    }, TICK_MS);
  }

  async pausedFor<T>(work: Promise<T>): Promise<T> {
    this.#waits++;
    return await work.finally(() => this.#waits--);
  }

  stop(reason: Error): void {
    clearInterval(this.#timer);
    this.#stopped.abort(reason);
  }

  /** Also cancels whatever the work started and did not wait for. */
  [Symbol.dispose](): void {
    this.stop(new Error("The call has ended."));
  }
}
