/** A result as it goes to the log and the reports. */
import { Buffer } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { forbids } from "./evaluators/evaluator.ts";
import { checkKey, needsOf } from "./grade.ts";
import type { TrialResult } from "./result.ts";
import { masked, maskedEvidence, type Scrubber } from "./scrub.ts";
import type { Task } from "./solver.ts";
import { MAX_TRACED_TEXT, type Trace } from "./trace.ts";

const MAX_SAVED_PATHS = 10_000;

/** `graded` and `live` still hold the trial's secrets. */
export function forStorage(graded: TrialResult, live: Trace, task: Task, scrubber: Scrubber): TrialResult {
  const { transcript, paths, ...trace } = masked(live, scrubber);
  const checks = graded.checks.map((check) => ({ ...check, reason: scrubber.hide(check.reason) }));
  const verdicts = verdictsToKeep(checks, trace, task, scrubber);
  return {
    ...graded,
    reason: scrubber.hide(graded.reason),
    checks,
    answer: trace.answer,
    transcript,
    trace: {
      ...trace,
      verdicts: verdicts.length > 0 ? Object.fromEntries(verdicts) : undefined,
      files: withinRoom(trace.files),
      paths: paths && paths.length <= MAX_SAVED_PATHS ? paths : undefined,
    },
  };
}

/** A check cannot be made again if it names a secret, or searches text in which one is now masked. */
function verdictsToKeep(
  results: TrialResult["checks"],
  trace: Pick<Trace, "blind_spots">,
  { testCase, evaluators }: Task,
  { masker }: Scrubber,
): [key: string, verdict: NonNullable<Trace["verdicts"]>[string]][] {
  const hasSecret = maskedEvidence(trace);
  return testCase.checks.flatMap((check, at) => {
    const [evaluator, { args }, { status, reason }] = [evaluators.get(check.evaluator)!, check, results[at]!];
    if (evaluator.judgeCalls || evaluator.command || (status !== "pass" && status !== "fail")) return [];
    const searches = needsOf(evaluator, args).some((kind) =>
      hasSecret.includes(kind) && (kind === "answer" || forbids(evaluator, args))
    );
    const isKept = searches || !isDeepStrictEqual(masker.hide(args), args);
    return isKept ? [[checkKey(testCase, check), { passed: status === "pass", reason }]] : [];
  });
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
