/** Runs trials live and stores them for a replay. A trial whose record is up to date is replayed instead, at no cost. */
import { isDeepStrictEqual } from "node:util";
import { filesNamedBy } from "../../support/paths.ts";
import { toSeconds } from "../evaluators/budget.ts";
import { needsSecrets } from "../grading/verdicts.ts";
import { loopInputs, runtimeInputs } from "../recording/inputs.ts";
import { Recorder } from "../recording/recorder.ts";
import { Recording } from "../recording/store.ts";
import { hashOf } from "../trial/hash.ts";
import { emptyRecord, type TrialRecord } from "../trial/record.ts";
import { learnSecrets } from "../trial/scrubber.ts";
import { StaleError, USER_FAULT } from "../trial/trace.ts";
import { filesLeft, snapshotOf } from "../workspace/snapshot.ts";
import { type LoopOptions, loopSolver, runLoop } from "./loop.ts";
import { replayTrial } from "./replay.ts";
import { type RuntimeOptions, runtimeSolver } from "./runtime.ts";
import { evidenceOf, type RunningTask, type Solver, type Task } from "./solver.ts";

type RecordTrial = (task: RunningTask) => Promise<TrialRecord>;

/** As `loopSolver`, and stores each trial in `folder`. */
export function recordSolver(folder: string, options: LoopOptions): Solver {
  return recordingSolver(loopSolver(options), new Recording(folder), async (task) => {
    const recorder = new Recorder(task);
    const trace = await runLoop(task, options, recorder);
    const effects = recorder.effects(trace);
    return { ...emptyRecord(trace), effects, inputs: await loopInputs(task, trace, effects) };
  }, options.toolTimeoutMs);
}

/** As `runtimeSolver`, and stores each trial in `folder`. We cannot run its tools, so its files are stored instead. */
export function recordRuntimeSolver(folder: string, options: RuntimeOptions): Solver {
  const { runtime } = options;
  const live = runtimeSolver(options);
  const programs = typeof runtime === "string" ? [] : filesNamedBy(runtime.command, Deno.cwd());
  return recordingSolver(live, new Recording(folder, live.name), async (task) => {
    const { workspace, signal } = task;
    const before = snapshotOf(workspace.folder);
    const solved = await live.solve(task, workspace, signal);
    const record = emptyRecord({ ...solved, observed: evidenceOf(live, task) });
    learnSecrets(record.trace, workspace.scrubber.masker);
    const effects = { files: filesLeft(before, workspace) };
    return { ...record, effects, inputs: runtimeInputs(task, record.trace, programs) };
  });
}

function recordingSolver(live: Solver, recording: Recording, run: RecordTrial, toolTimeoutMs?: number) {
  // The settings are read first, because that throws if the recording has a newer format.
  const earlier = recording.findSettings();
  const counts = { recorded: 0, kept: 0 };
  const replayed = new WeakMap<Task, TrialRecord | undefined>();

  async function replayIfCurrent(task: RunningTask): Promise<TrialRecord | undefined> {
    try {
      const record = await replayTrial(recording, task);
      const { fault, limit } = record.trace;
      const hasMoreTime = limit?.kind === "time" && (live.timeout ?? Infinity) > (record.timeout ?? 0);
      if (!fault && !hasMoreTime && !needsSecrets(record, task)) return record;
    } catch (error) {
      if (!(error instanceof StaleError)) throw error;
    }
    if (task.workspace.isUsed) await task.workspace.prepare(task.signal);
  }

  return {
    ...live,
    withheld: [recording.root],
    summary: () => `${recording.folder}: ${counts.recorded} recorded, ${counts.kept} still up to date.`,
    async solve(task, workspace, signal) {
      const running = { ...task, workspace, signal, toolTimeoutMs };
      const kept = await replayIfCurrent(running);
      replayed.set(task, kept);
      if (kept) return kept;
      const record = await run(running);
      record.trace.duration_ms = roundedDuration(task, record.trace.duration_ms);
      return record;
    },
    onGraded(task, result) {
      const kept = replayed.get(task);
      const { stage } = result;
      // An outage or a mistyped model must not overwrite a good record, or the settings that it was made with.
      const hasFailed = stage === "provider" || stage === "runtime" || (kept && stage === "judge") ||
        result.trace.fault?.kind === USER_FAULT;
      const changesSettings = earlier !== undefined && hashOf(earlier) !== hashOf(task.settings);
      if (hasFailed && (recording.find(task) || changesSettings)) return;
      recording.writeSettings(task.settings);
      counts[kept ? "kept" : "recorded"]++;
      if (!kept) recording.save(task, result);
      else if (!task.selectionOnly && hasOtherVerdicts(result, kept)) {
        recording.save(task, { ...result, timeout: kept.timeout });
      }
    },
  } satisfies Solver;
}

function hasOtherVerdicts({ verdicts: now }: TrialRecord, { verdicts: then }: TrialRecord): boolean {
  const replies = ({ judge }: typeof now): Set<unknown> => new Set(Object.values(judge));
  return replies(now).symmetricDifference(replies(then)).size > 0 ||
    !isDeepStrictEqual(now.checks, then.checks);
}

/** Whole seconds keep noise out of diffs. Rounding up changes no verdict, unless a limit has a fraction. */
function roundedDuration({ testCase }: Task, durationMs: number): number {
  const needsPrecision = testCase.checks.some(({ evaluator, args }) =>
    evaluator === "MaxDuration" && !Number.isInteger(toSeconds(args.seconds as number | string))
  );
  return needsPrecision ? durationMs : Math.ceil(durationMs / 1000) * 1000;
}
