/** A result as it goes to the log and the reports. */
import { Buffer } from "node:buffer";
import { verdictsToKeep } from "./kept_verdicts.ts";
import type { TrialResult } from "./result.ts";
import { masked, type Scrubber } from "./scrub.ts";
import type { Task } from "./solver.ts";
import { MAX_TRACED_TEXT, type Trace } from "./trace.ts";

const MAX_SAVED_PATHS = 10_000;

/** `graded` and `live` still hold the trial's secrets. */
export function forStorage(graded: TrialResult, live: Trace, task: Task, scrubber: Scrubber): TrialResult {
  const { transcript, paths, ...trace } = masked(live, scrubber);
  const checks = graded.checks.map((check) => ({ ...check, reason: scrubber.hide(check.reason) }));
  return {
    ...graded,
    reason: scrubber.hide(graded.reason),
    checks,
    answer: trace.answer,
    transcript,
    trace: {
      ...trace,
      verdicts: verdictsToKeep(checks, live, task, scrubber),
      files: withinRoom(trace.files),
      paths: paths && paths.length <= MAX_SAVED_PATHS ? paths : undefined,
    },
  };
}

/** A check may read more than a log should hold. */
function withinRoom(files: Trace["files"]): Trace["files"] {
  let room = MAX_TRACED_TEXT;
  return files.map((file) => {
    const size = Buffer.byteLength(file.text ?? "");
    if (size > room) return { ...file, text: undefined, problem: `${file.path} was too large to save.` };
    room -= size;
    return file;
  });
}
