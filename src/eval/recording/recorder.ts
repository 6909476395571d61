import { ModelError } from "../../model/model.ts";
import { toSeconds } from "../evaluators/budget.ts";
import { forbids } from "../evaluators/evaluator.ts";
import { checkKey, needsOf } from "../grade.ts";
import { maskedEvidence, type Scrubber } from "../scrub.ts";
import type { Solver, Task } from "../solver.ts";
import type { Trace } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import type { Recording } from "./store.ts";
import type { AnyTape } from "./tape.ts";
import { tapedJudge } from "./verdicts.ts";

export interface Take<T> {
  trace: Trace;
  tape: T;
}

/** How one kind of solver makes its tapes, and plays them. */
export interface Deck<T> {
  record(task: Task, workspace: Workspace, signal: AbortSignal): Promise<Take<T>>;
  /** Undefined if a new take would say more. */
  replay(tape: T, task: Task, workspace: Workspace, signal: AbortSignal): Promise<Trace | undefined> | Trace;
}

/** `live`, with its trials stored. It replays first, and makes a new take only for a stale tape. */
export function recorder<T extends AnyTape>(live: Solver, recording: Recording<T>, deck: Deck<T>): Solver {
  // This refuses to write over a newer format.
  recording.findSettings();
  const counts = { recorded: 0, kept: 0 };
  const takes = new WeakMap<Task, Take<T> & { how: keyof typeof counts; scrubber: Scrubber }>();

  async function keep(task: Task, workspace: Workspace, signal: AbortSignal): Promise<Take<T> | undefined> {
    try {
      const tape = recording.load(task);
      if (tape.failed) return undefined;
      const trace = await deck.replay(tape, task, workspace, signal);
      if (trace && !trace.fault && !needsSecrets(task, trace)) return { trace, tape };
      await workspace.prepare(signal);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
  }

  return {
    ...live,
    withheld: [recording.root],
    summary: () => `${recording.folder}: ${counts.recorded} recorded, ${counts.kept} still up to date.`,
    async solve(task, workspace, signal) {
      recording.writeSettings(task.settings);
      const kept = await keep(task, workspace, signal);
      const take = kept ?? await deck.record(task, workspace, signal);
      takes.set(task, { ...take, how: kept ? "kept" : "recorded", scrubber: workspace.scrubber });
      return take.trace;
    },
    async aroundGrading(task, grade, judge) {
      const { tape, how, scrubber } = takes.get(task)!;
      const verdicts = {};
      const result = await grade(tapedJudge(task, { tape, scrubber }, verdicts, judge));
      // An outage must not cost a tape that was good until a small edit.
      if ((result.stage === "provider" || result.stage === "runtime") && recording.has(task)) return result;
      recording.save(task, { ...tape, judge: verdicts, verdicts: result.trace?.verdicts });
      counts[how]++;
      return result;
    },
  };
}

/** Whether the case has a new negative check that only a live run can decide, since the tape has masks. */
function needsSecrets({ testCase, evaluators }: Task, trace: Trace): boolean {
  const maskedKinds = maskedEvidence(trace);
  return testCase.checks.some((check) => {
    const evaluator = evaluators.get(check.evaluator)!;
    return forbids(evaluator, check.args) && !trace.verdicts?.[checkKey(testCase, check)] &&
      needsOf(evaluator, check.args).some((kind) => maskedKinds.includes(kind));
  });
}

/** Whole seconds keep noise out of diffs. Rounding up changes no verdict, unless a limit has a fraction. */
export function steadyDuration({ testCase }: Task, durationMs: number): number {
  const needsPrecision = testCase.checks.some(({ evaluator, args }) =>
    evaluator === "MaxDuration" && !Number.isInteger(toSeconds(args.seconds as number | string))
  );
  return needsPrecision ? durationMs : Math.ceil(durationMs / 1000) * 1000;
}
