/** Runs the recorded tool calls of a trial again, with no model and no loop, and compares their results. */
import { structuredPatch } from "diff";
import { openToolbox, type ToolOptions } from "../../agent/agent.ts";
import { callTool } from "../../tools/call.ts";
import type { Toolbox } from "../../tools/tool.ts";
import { type BackgroundFailure, noteBackgroundFailures } from "../solvers/beyond_events.ts";
import { toolOptionsFor } from "../solvers/loop.ts";
import type { Task } from "../solvers/solver.ts";
import type { CallStep, Effects, Step, TrialRecord } from "../trial/record.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { replayingFetch, replayingMcp, replayingModel } from "./exchanges.ts";
import { Recorder, withOwnResult } from "./recorder.ts";
import { maskDurations, maskTimestamps, periodOf } from "./times.ts";

const DIFF_LINES = 12;
const DIFF_WIDTH = 200;
/** The time to find a diff grows with the square of this many changed lines. */
const MAX_DIFF_EDITS = 500;

export interface Difference {
  why: string;
  /** Of a tool's result, from what was recorded to what it is now. */
  diff?: string;
}

/** Skills find only the variables that were set when recording, and get a real value only if the user passes it on. */
export function recordedVariables(
  env: Effects["env"],
  { settings }: Task,
  workspace: Workspace,
): ToolOptions["env"] {
  const unset = workspace.scrubber.secretNames.map((name) => [name, undefined]);
  const passed = (settings.grants.env ?? []).map((name) => [name, workspace.env[name]]);
  return { ...workspace.env, ...Object.fromEntries(unset), ...env, ...Object.fromEntries(passed) };
}

/** Leaves the workspace as the trial did. Gives the first way in which the steps went otherwise, if they did. */
export async function rerunSteps(
  { trace, effects = {} }: TrialRecord,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  toolTimeoutMs?: number,
): Promise<Difference | undefined> {
  const { registry } = task.catalogue;
  const { restore } = workspace.scrubber;
  const steps = (effects.steps ?? []).map((step) => "tool" in step ? withOwnResult(step, trace.calls) : step)
    .filter((step) => !("tool" in step) || step.result);
  const recorder = new Recorder(task, workspace);
  const failures: BackgroundFailure[] = [];
  const main = recorder.watchToolbox(openToolbox(
    () => registry,
    toolOptionsFor(task, workspace, failures, {
      fetch: replayingFetch(effects.http ?? [], recorder),
      mcp: effects.mcp && replayingMcp(effects.mcp, workspace, recorder),
      env: recordedVariables(effects.env, task, workspace),
      toolTimeoutMs,
    }),
  ));
  const model = replayingModel(effects.completions ?? [], recorder);
  const toolboxes = new Map<number | undefined, Toolbox>([[undefined, main]]);

  async function run(step: Step, toolbox: Toolbox): Promise<Step | undefined> {
    const index = recorder.steps.length;
    if ("prompt" in step) toolbox.notePrompt(restore(step.prompt));
    else if ("load" in step) await toolbox.activate(registry.get(step.load), signal);
    else {
      workspace.make();
      const tool = toolbox.find(step.tool);
      const context = {
        signal,
        model,
        now: step.time,
        skill: step.skill === undefined ? undefined : registry.find(step.skill),
        variables: restore(step.variables),
        onImage: step.pictures && ((): void => {}),
      };
      if (tool) await callTool(tool, restore(step.arguments), context);
    }
    return recorder.steps[index];
  }

  const taken: (Step | undefined)[] = [];
  try {
    await main.prepare(signal);
    main.surroundings();
    if (recorder.instructionsHash !== effects.instructions_hash) {
      return { why: `the case ${task.testCase.name} changed` };
    }
    for (const step of steps) {
      if (!toolboxes.has(step.task)) toolboxes.set(step.task, main.forDelegate());
      taken.push(await run(step, toolboxes.get(step.task)!));
      if (recorder.misses[0]) return { why: `${recorder.misses[0]} was not recorded` };
    }
  } finally {
    await main.close();
  }
  noteBackgroundFailures(trace, failures);
  // A later result may label a secret that an earlier one holds, so the results are compared only now.
  return steps.values().map((step, at) => differenceOf(step, taken[at], effects, workspace)).find(Boolean);
}

function differenceOf(
  then: Step,
  now: Step | undefined,
  effects: Effects,
  workspace: Workspace,
): Difference | undefined {
  if ("prompt" in then) return undefined;
  if ("load" in then) {
    const isSame = then.tools_hash === (now as typeof then).tools_hash;
    return isSame ? undefined : { why: `the tools of the skill ${then.load} changed` };
  }
  if (!now) return { why: `the call of ${then.tool} no longer runs` };
  const texts = [then, now as CallStep].map(({ result, pictures = [] }) =>
    [`${result?.ok ? "" : "Error: "}${result?.content}`, ...pictures.map((hash) => `[picture ${hash}]`)].join(
      "\n",
    )
  );
  if (texts[0] === texts[1]) return undefined;
  const periods = [periodOf(workspace.startedAt), ...effects.period ? [effects.period] : []];
  const [before, after] = texts.map((text) =>
    maskDurations(maskTimestamps(workspace.scrubber.hide(text), periods))
  );
  return before === after
    ? undefined
    : { why: `${then.tool} gives another result`, diff: diffOf(before!, after!) };
}

function diffOf(before: string, after: string): string {
  const options = { context: 0, maxEditLength: MAX_DIFF_EDITS };
  const lines = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", options)?.hunks
    .flatMap((hunk) => hunk.lines) ?? [`-${before.split("\n")[0]}`, `+${after.split("\n")[0]}`];
  const shown = lines.slice(0, DIFF_LINES).map((line) =>
    `${line[0]} ${line.slice(1, DIFF_WIDTH).toWellFormed()}`
  );
  return [...shown, ...lines.length > DIFF_LINES ? ["…"] : []].join("\n");
}
