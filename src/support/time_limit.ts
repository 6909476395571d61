import { setImmediate } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import { InputError } from "./errors.ts";

const LIMIT_SECONDS = 2;
const SLICE_MS = 50;

let caller: { script: Script; context: { work?: () => unknown } } | undefined;

/** Stops a search that backtracks without end, which no timer or signal can. `subject` starts a sentence. */
export function withinTime<T>(subject: string, work: () => T): T {
  const { script, context } = caller ??= { script: new Script("work()"), context: createContext({}) };
  context.work = work;
  try {
    return script.runInContext(context, { timeout: LIMIT_SECONDS * 1000 });
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new InputError(
      `${subject} was stopped after ${LIMIT_SECONDS} s. Avoid a repeat inside a repeat, as in (\\w+\\s?)+.`,
    );
  } finally {
    context.work = undefined;
  }
}

/** Runs long work to its end, each step `withinTime`. Between slices of it, timers and Ctrl-C are heard. */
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
