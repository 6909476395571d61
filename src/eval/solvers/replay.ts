/** Answers from a recording, with no key and no network. The tools and the checks are today's, and the loop does not run. */
import { isSameModel } from "../../model/ollama/models.ts";
import { COMMAND_OBSERVES } from "../../runtimes/program.ts";
import { COMMAND_RUNTIME, RUNTIME_NAMES, RUNTIMES } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { CASE_KEYS } from "../dataset/dataset.ts";
import { isTool } from "../dataset/tool_names.ts";
import { quote } from "../evaluators/evaluator.ts";
import { describeChanges, loopInputs, namesIn, requireSame, runtimeInputs } from "../recording/inputs.ts";
import { rerunSteps } from "../recording/rerun.ts";
import { Recording } from "../recording/store.ts";
import type { TrialRecord } from "../trial/record.ts";
import { EVIDENCE, StaleError } from "../trial/trace.ts";
import { restoreFiles } from "../workspace/snapshot.ts";
import { type LoopOptions, loopSettings } from "./loop.ts";
import { RUNTIME_FOLLOWS, type RuntimeOptions, runtimeSettings } from "./runtime.ts";
import { endedTooEarly } from "./selection_only.ts";
import { type EvalSettings, NO_GRANTS, type RunningTask, type Solver } from "./solver.ts";

/** Each option defaults to what was recorded. Any other value makes the recording stale. */
export interface ReplayOptions
  extends Pick<LoopOptions, "select" | "listing" | "limits" | "grants" | "toolTimeoutMs" | "mcp"> {
  model?: string;
}

/** The model defaults to what was recorded. The grants are only for the dataset's own commands. */
export interface RuntimeReplayOptions extends Pick<RuntimeOptions, "model" | "grants"> {
  /** The text of a command is not stored, so a replay may give only the name `command`. */
  runtime: RuntimeOptions["runtime"] | typeof COMMAND_RUNTIME;
}

export function isRecorded(folder: string): boolean {
  return new Recording(folder).findSettings() !== undefined;
}

/** The other agents of which `folder` holds a recording, even a damaged one. */
export function recordedRuntimes(folder: string) {
  return ([...RUNTIME_NAMES, COMMAND_RUNTIME] as const)
    .filter((name) => statOrNothing(new Recording(folder, name).folder));
}

function requireSettings(recording: Recording): EvalSettings {
  const { root, runtime } = recording;
  const settings = recording.findSettings();
  if (settings) return settings;
  const what = runtime ? `readable recording of ${runtime}` : "recording";
  throw new InputError(`${root} holds no ${what}. Make one with ${option("recordSolver", root)}.`);
}

function replayingSolver(
  { root, runtime }: Recording,
  own: Pick<Solver, "observes" | "settings" | "solve">,
): Solver {
  const judgeFor: Solver["judgeFor"] = ({ testCase }) => ({ rubric }) => {
    throw new StaleError(`the case ${testCase.name} has no verdict of this judge on ${quote(rubric)}`);
  };
  const follows = runtime ? RUNTIME_FOLLOWS : CASE_KEYS;
  return { name: "replay", follows, isTool, withheld: [root], judgeFor, ...own };
}

/** Takes the place of a replay that has no recording, so that each of its cases is stale. */
export function unrecorded(replay: Solver): Solver {
  return { ...replay, solve: () => Promise.reject(new StaleError("there is no recording")) };
}

/** Replays what our own loop did. */
export function replaySolver(folder: string, options: ReplayOptions = {}): Solver {
  const recording = new Recording(folder);
  const recorded = requireSettings(recording);
  const { model: named, toolTimeoutMs } = options;
  const model = named === undefined || isSameModel(named, recorded.model ?? "") ? recorded.model : named;
  const given = loopSettings(options);
  // These grants are safe to take over, as a replay has no network or secrets. Only the user can allow programs.
  const { trust, hosts, mcp } = recorded.grants;
  return replayingSolver(recording, {
    observes: new Set(EVIDENCE),
    settings: {
      ...recorded,
      model,
      select: given.select ?? recorded.select,
      maxSteps: given.maxSteps ?? recorded.maxSteps,
      maxTokens: given.maxTokens ?? recorded.maxTokens,
      mcp: given.mcp ?? recorded.mcp,
      listing: options.listing ? given.listing : recorded.listing,
      grants: { ...NO_GRANTS, ...options.grants, trust, hosts, mcp },
    },
    solve: (task, workspace, signal) => replayTrial(recording, { ...task, workspace, signal, toolTimeoutMs }),
  });
}

/** Replays what another agent did, on the files as it left them. It need not be installed. */
export function replayRuntimeSolver(folder: string, options: RuntimeReplayOptions): Solver {
  const { runtime, model, grants } = options;
  const name = typeof runtime === "string" ? runtime : COMMAND_RUNTIME;
  const recording = new Recording(folder, name);
  const recorded = requireSettings(recording);
  const { command = recorded.command } = typeof runtime === "string" ? {} : runtimeSettings({ runtime });
  return replayingSolver(recording, {
    observes: new Set(name === COMMAND_RUNTIME ? COMMAND_OBSERVES : RUNTIMES[name].observes),
    // A recording must not be able to allow the dataset's commands, so the run's grants are the user's.
    settings: { ...recorded, model: model ?? recorded.model, command, grants: { ...NO_GRANTS, ...grants } },
    solve(task, workspace, signal) {
      const settings = { ...task.settings, grants: recorded.grants };
      return replayTrial(recording, { ...task, settings, workspace, signal });
    },
  });
}

/** Does the work of a recorded trial again in the workspace. Throws a `StaleError` if the trial would now go differently. */
export async function replayTrial(recording: Recording, task: RunningTask): Promise<TrialRecord> {
  let record = recording.load(task);
  if (!("trace" in record)) {
    const { migrateModelTraffic } = await import("../recording/migration/model_traffic.ts");
    record = await migrateModelTraffic(record, task);
  } else if (recording.runtime) {
    const { inputs, trace, effects } = record;
    requireSame(inputs, runtimeInputs(task, trace, namesIn(inputs, "program")), task);
    restoreFiles(effects?.files, task.workspace);
  } else await replayLoop(record, task);
  if (record.trace.observed.includes("answer")) return record;
  if (task.selectionOnly && !await endedTooEarly(task, record.trace)) return record;
  throw new StaleError(`the case ${task.testCase.name} was ended once its selection was known`);
}

async function replayLoop(record: TrialRecord, task: RunningTask): Promise<void> {
  const { inputs, trace, effects = {} } = record;
  const now = await loopInputs(task, trace, effects);
  // Files reach the model only through results, which are compared. That does not suffice where a server's replies
  // come from the recording, or where time is checked, since an edit can slow a tool and leave its result the same.
  const needsSameFiles = effects.mcp ||
    task.testCase.checks.some(({ evaluator }) => evaluator === "MaxDuration");
  requireSame(inputs, now, task, needsSameFiles ? [] : ["case", "file"]);

  if (trace.fault) return;
  const edits = describeChanges(inputs, now, task);
  const difference = await rerunSteps(record, task, edits !== "");
  if (!difference) return;
  const { why, diff } = difference;
  if (edits && edits !== why) throw new StaleError(`${edits}, and ${why}`, diff);
  const advice =
    "If it differs on every run, mock it: give the case fixed `files`, `env`, `http` or `commands`.";
  throw new StaleError(why, diff && `${diff}\n${advice}`);
}
