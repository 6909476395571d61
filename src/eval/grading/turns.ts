import type { Trace } from "../trial/trace.ts";

/**
 * What a check of one turn sees: its calls and what was said in it, and the skills and their files that had been loaded
 * by its end. `turn` counts from 1. Without one, the check sees the whole trace.
 */
export function traceOfTurn(trace: Trace, turn?: number): Trace {
  if (turn === undefined) return trace;
  const { turn_ends: ends = [], observed, calls, transcript, mocked } = trace;
  const [start, end] = [ends[turn - 2], ends[turn - 1]];
  // A turn that was never reached has nothing in it, and no answer.
  if (turn > 1 && !start) return { ...trace, answer: null, calls: [], transcript: [], mocked: undefined };
  return {
    ...trace,
    // A limit that was met later did not cut this turn short.
    ...end && { answer: end.answer, loaded: end.loaded, files_read: end.files_read, limit: undefined },
    observed: observed.filter((kind) => kind !== "files"),
    calls: calls.slice(start?.calls, end?.calls),
    mocked: mocked && { ...mocked, calls: mocked.calls.slice(start?.mocked_calls, end?.mocked_calls) },
    transcript: transcript.slice(start?.transcript, end?.transcript),
  };
}
