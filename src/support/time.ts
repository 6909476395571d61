/** Limits on how long work may take. */
import { setImmediate } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import { InputError } from "./errors.ts";

const SYNC_LIMIT_SECONDS = 2;
const SLICE_MS = 50;
const TICK_MS = 25;

/** Waits for `work`, but no longer than `ms`, or until `signal`. */
export async function atMost(ms: number, work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  const { promise: over, resolve } = Promise.withResolvers<unknown>();
  const timer = setTimeout(resolve, signal?.aborted ? 0 : ms);
  signal?.addEventListener("abort", resolve);
  await Promise.race([work, over]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", resolve);
}

let caller: { script: Script; context: { work?: () => unknown } } | undefined;

/** Runs synchronous `work` with a timeout, since no timer can stop a runaway regex. `subject` starts the error. */
export function withinTime<T>(subject: string, work: () => T): T {
  const { script, context } = caller ??= { script: new Script("work()"), context: createContext({}) };
  context.work = work;
  try {
    return script.runInContext(context, { timeout: SYNC_LIMIT_SECONDS * 1000 });
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    const advice = "Avoid a repeat inside a repeat, as in (\\w+\\s?)+.";
    throw new InputError(`${subject} was stopped after ${SYNC_LIMIT_SECONDS} s. ${advice}`);
  } finally {
    context.work = undefined;
  }
}

/** Runs long work in short slices, each under `withinTime`, so that timers and Ctrl-C are handled in between. */
export async function inSlices(subject: string, steps: Generator<void>, signal: AbortSignal): Promise<void> {
  const slice = (): boolean => {
    const end = performance.now() + SLICE_MS;
    while (performance.now() < end) if (steps.next().done) return true;
    return false;
  };
  while (!withinTime(subject, slice)) {
    await setImmediate();
    if (signal.aborted) steps.throw(signal.reason);
  }
}

export function timedOut(subject: string, limitMs: number): string {
  return `${subject} timed out after ${limitMs / 1000} s and was stopped.`;
}

/** Aborts its signal after a time. The time spent waiting for the user or the model does not count. */
export class Timeout implements Disposable {
  readonly signal: AbortSignal;
  readonly #stopped = new AbortController();
  readonly #timer: ReturnType<typeof setInterval>;
  #waits = 0;

  constructor(subject: string, limitMs: number, outer: AbortSignal, isPaused: () => boolean = () => false) {
    this.signal = AbortSignal.any([outer, this.#stopped.signal]);
    let [usedMs, last] = [0, performance.now()];
    this.#timer = setInterval(() => {
      const now = performance.now();
      if (this.#waits === 0 && !isPaused()) usedMs += now - last;
      last = now;
      if (usedMs >= limitMs) this.abort(new Error(timedOut(subject, limitMs)));
    }, TICK_MS);
  }

  async pausedFor<T>(work: Promise<T>): Promise<T> {
    this.#waits++;
    return await work.finally(() => this.#waits--);
  }

  abort(reason: Error): void {
    clearInterval(this.#timer);
    this.#stopped.abort(reason);
  }

  /** This also cancels whatever the work started and did not wait for. */
  [Symbol.dispose](): void {
    this.abort(new Error("The call has ended."));
  }
}
