/** Answers from a recording, with no key and no network. The tools and the checks are today's, and the loop does not run. */
import { COMMAND_OBSERVES } from "../../runtimes/program.ts";
import { COMMAND_RUNTIME, RUNTIME_NAMES, RUNTIMES } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { isTool } from "../dataset/tool_names.ts";
import { quote } from "../evaluators/evaluator.ts";
import { changedInputs, describeChanges, loopInputs, parseCode, runtimeInputs } from "../recording/inputs.ts";
import { restoreFiles } from "../recording/left_files.ts";
import { rerunSteps } from "../recording/rerun.ts";
import { Recording } from "../recording/store.ts";
import type { Inputs, TrialRecord } from "../trial/record.ts";
import { EVIDENCE, StaleError } from "../trial/trace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type LoopOptions, loopSettings } from "./loop.ts";
import { type RuntimeOptions, runtimeSettings } from "./runtime.ts";
import { type EvalSettings, NO_GRANTS, type Solver, type Task } from "./solver.ts";

/** Each defaults to what was recorded. Another value makes the recording stale, and says so. */
export interface ReplayOptions
  extends Pick<LoopOptions, "select" | "listing" | "limits" | "grants" | "toolTimeoutMs" | "mcp"> {
  model?: string;
}

/** The text of a command is not stored, so a replay may give only the name `command`. */
type ReplayedRuntime = RuntimeOptions["runtime"] | typeof COMMAND_RUNTIME;

/** The model defaults to what was recorded. The grants are only for the dataset's own commands. */
export interface RuntimeReplayOptions extends Pick<RuntimeOptions, "model" | "grants"> {
  runtime: ReplayedRuntime;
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

function replayingSolver({ root }: Recording, own: Pick<Solver, "observes" | "settings" | "solve">): Solver {
  return {
    name: "replay",
    isTool,
    withheld: [root],
    judgeFor: ({ testCase }) => ({ rubric }) =>
      Promise.reject(
        new StaleError(`the case ${testCase.name} has no verdict of this judge on ${quote(rubric)}`),
      ),
    ...own,
  };
}

/** Replays what our own loop did. */
export function replaySolver(folder: string, options: ReplayOptions = {}): Solver {
  const recording = new Recording(folder);
  const recorded = requireSettings(recording);
  const { model = recorded.model, toolTimeoutMs } = options;
  const {
    select = recorded.select,
    listing,
    maxSteps = recorded.maxSteps,
    maxTokens = recorded.maxTokens,
    mcp = recorded.mcp,
  } = loopSettings(options);
  // With no network and no secrets, hosts, trust and recorded servers cost nothing. Only the user can allow programs.
  const { trust, hosts, mcp: mayCallServers } = recorded.grants;
  return replayingSolver(recording, {
    observes: new Set(EVIDENCE),
    settings: {
      ...recorded,
      ...{ model, select, maxSteps, maxTokens, mcp },
      listing: options.listing ? listing : recorded.listing,
      grants: { ...NO_GRANTS, ...options.grants, trust, hosts, mcp: mayCallServers },
    },
    solve: (task, workspace, signal) => replayTrial(recording, task, workspace, signal, toolTimeoutMs),
  });
}

/** Replays what another agent did, on the files as it left them. It need not be installed. */
export function replayRuntimeSolver(
  folder: string,
  { runtime, model, grants }: RuntimeReplayOptions,
): Solver {
  const name = typeof runtime === "string" ? runtime : COMMAND_RUNTIME;
  const recording = new Recording(folder, name);
  const recorded = requireSettings(recording);
  const { command = recorded.command } = typeof runtime === "string" ? {} : runtimeSettings({ runtime });
  return replayingSolver(recording, {
    observes: new Set(name === COMMAND_RUNTIME ? COMMAND_OBSERVES : RUNTIMES[name].observes),
    // A recording must not be able to allow the dataset's commands, so the run's grants are the user's.
    settings: { ...recorded, model: model ?? recorded.model, command, grants: { ...NO_GRANTS, ...grants } },
    solve(task, workspace, signal) {
      const asRecorded = { ...task, settings: { ...task.settings, grants: recorded.grants } };
      return replayTrial(recording, asRecorded, workspace, signal);
    },
  });
}

/** Does the work of a recorded trial again in the workspace. Throws a `StaleError` if the trial would now go otherwise. */
export async function replayTrial(
  recording: Recording,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  toolTimeoutMs?: number,
): Promise<TrialRecord> {
  const stored = recording.load(task);
  let record: TrialRecord;
  if ("trace" in stored) {
    record = stored;
    await (recording.runtime ? replayRuntime : replayLoop)(record, task, workspace, signal, toolTimeoutMs);
  } else {
    const { migrateModelTraffic } = await import("../recording/migration/model_traffic.ts");
    record = await migrateModelTraffic(stored, task, workspace, signal, toolTimeoutMs);
  }
  if (!record.trace.observed.includes("answer") && !task.selectionOnly) {
    throw new StaleError(`the case ${task.testCase.name} was ended once its selection was known`);
  }
  return record;
}

function replayRuntime({ inputs, trace, effects }: TrialRecord, task: Task, workspace: Workspace): void {
  const programs = Object.keys(inputs).map(parseCode).filter(({ kind }) => kind === "program");
  const now = runtimeInputs(task, trace, workspace.answerKeys, programs.map(({ name }) => name));
  requireUnchanged(changedInputs(inputs, now), inputs, now, task);
  restoreFiles(effects?.files, workspace.folder, workspace.scrubber);
}

async function replayLoop(
  record: TrialRecord,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  toolTimeoutMs?: number,
): Promise<void> {
  const { inputs, trace, effects = {} } = record;
  const now = await loopInputs(task, trace, effects, signal);
  const changed = changedInputs(inputs, now);
  // Files reach the model only through results, which are compared. That does not suffice where a server's replies
  // come from the recording, or where time is checked, since an edit can slow a tool and leave its result the same.
  const resultsSuffice = !effects.mcp &&
    !task.testCase.checks.some(({ evaluator }) => evaluator === "MaxDuration");
  const isOfFiles = (code: string): boolean => ["case", "file"].includes(parseCode(code).kind);
  requireUnchanged(resultsSuffice ? changed.filter((code) => !isOfFiles(code)) : changed, inputs, now, task);
  if (trace.fault) return;

  const difference = await rerunSteps(record, task, workspace, signal, toolTimeoutMs);
  if (!difference) return;
  const { why, diff } = difference;
  const edits = changed.length > 0 ? describeChanges(changed, inputs, now, task) : why;
  if (edits !== why) throw new StaleError(`${edits}, and ${why}`, diff);
  const advice = "If it differs on every run, mock it: give the case fixed `files`, `env` or `http`.";
  throw new StaleError(why, diff && `${diff}\n${advice}`);
}

function requireUnchanged(changed: string[], then: Inputs, now: Inputs, task: Task): void {
  if (changed.length > 0) throw new StaleError(describeChanges(changed, then, now, task));
}
