/** Recording and replaying another agent. We cannot run it from its traffic, so a tape holds its trace and files. */
import { COMMAND_OBSERVES } from "../../runtimes/program.ts";
import { COMMAND_RUNTIME, RUNTIME_NAMES, RUNTIMES } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { isTool } from "../dataset/tool_names.ts";
import { snapshotOf } from "../files/snapshot.ts";
import {
  describeChanges,
  givenDependencies,
  installedDependencies,
  stale,
} from "../recording/dependencies.ts";
import { filesLeft, restoreFiles } from "../recording/left_files.ts";
import { recorder, steadyDuration, type Take } from "../recording/recorder.ts";
import { Recording } from "../recording/store.ts";
import { RuntimeTape, TAPE_VERSION } from "../recording/tape.ts";
import { tapedJudge } from "../recording/verdicts.ts";
import { learnSecrets, masked, type Scrubber } from "../scrub.ts";
import { NO_GRANTS, type Solver, type Task } from "../solver.ts";
import { emptyTrace, faultOf, type Trace } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import { type RuntimeOptions, runtimeSettings, runtimeSolver } from "./runtime.ts";

/** The other agents of which `folder` holds a recording, even a damaged one. */
export function recordedRuntimes(folder: string): ReplayedRuntime[] {
  return ([...RUNTIME_NAMES, COMMAND_RUNTIME] as const)
    .filter((name) => statOrNothing(new Recording(folder, RuntimeTape, name).folder));
}

/** As `runtimeSolver`, and stores each trial in `folder`. */
export function recordRuntimeSolver(folder: string, options: RuntimeOptions): Solver {
  const live = runtimeSolver(options);
  return recorder(live, new Recording(folder, RuntimeTape, live.name), {
    record: (task, workspace, signal) => record(live, task, workspace, signal),
    replay,
  });
}

/** The text of a command is not stored, so a replay may go by its name. */
type ReplayedRuntime = RuntimeOptions["runtime"] | typeof COMMAND_RUNTIME;

/** The model and the grants default to what was recorded. Others make the recording stale, and say so. */
export interface RuntimeReplayOptions extends Pick<RuntimeOptions, "model" | "grants"> {
  runtime: ReplayedRuntime;
}

/** Needs neither the runtime nor a key. The checks are today's, on the files as the runtime left them. */
export function replayRuntimeSolver(folder: string, { runtime, ...options }: RuntimeReplayOptions): Solver {
  const name = typeof runtime === "string" ? runtime : COMMAND_RUNTIME;
  const recording = new Recording(folder, RuntimeTape, name);
  const recorded = recording.findSettings();
  if (!recorded) {
    throw new InputError(
      `${folder} holds no readable recording of ${name}. Make one with ${option("recordSolver", folder)}.`,
    );
  }
  const grants = { ...NO_GRANTS, ...options.grants };
  const { command = recorded.command } = typeof runtime === "string" ? {} : runtimeSettings({ runtime });
  const tapes = new WeakMap<Task, { tape: RuntimeTape; scrubber: Scrubber }>();
  return {
    name: "replay",
    observes: new Set(name === COMMAND_RUNTIME ? COMMAND_OBSERVES : RUNTIMES[name].observes),
    isTool,
    withheld: [folder],
    settings: { ...recorded, model: options.model ?? recorded.model, command, grants },
    solve(given, workspace) {
      // Here the grants are only for the dataset's own commands, which a recording must not allow.
      const task = { ...given, settings: { ...given.settings, grants: recorded.grants } };
      const tape = recording.load(task);
      tapes.set(given, { tape, scrubber: workspace.scrubber });
      return replay(tape, task, workspace);
    },
    aroundGrading: (task, grade) => grade(tapedJudge(task, tapes.get(task)!, {})),
  };
}

async function record(
  live: Solver,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Take<RuntimeTape>> {
  const { scrubber } = workspace;
  const before = snapshotOf(workspace.folder);
  const solved = {
    ...emptyTrace(),
    ...await live.solve(task, workspace, signal),
    observed: [...live.observes],
  };
  const trace = { ...solved, duration_ms: steadyDuration(task, solved.duration_ms) };
  learnSecrets(trace, scrubber.masker);
  const files = filesLeft(before, workspace.folder, scrubber);
  const tape: RuntimeTape = {
    version: TAPE_VERSION,
    prompts: scrubber.hide(task.testCase.turns),
    depends_on: { ...givenDependencies(task), ...installedDependencies(task, trace, workspace.answerKeys) },
    trace: masked(trace, scrubber),
    files,
    judge: {},
    selection_only: task.selectionOnly || undefined,
    failed: trace.fault && true,
  };
  return { trace, tape };
}

function replay(tape: RuntimeTape, task: Task, workspace: Workspace): Trace {
  const { version, trace, files, depends_on, verdicts } = tape;
  const why = describeChanges(depends_on, {
    ...givenDependencies(task),
    ...installedDependencies(task, trace, workspace.answerKeys, version),
  });
  if (why) return { ...trace, fault: faultOf(stale(why)) };
  restoreFiles(files, workspace.folder, workspace.scrubber);
  return { ...trace, verdicts };
}
