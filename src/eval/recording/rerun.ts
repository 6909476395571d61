/** Runs the recorded tool calls of a trial again, with no model and no loop, and compares their results. */
import { setTimeout as sleep } from "node:timers/promises";
import { structuredPatch } from "diff";
import type { ToolOptions } from "../../agent/agent.ts";
import { callTool } from "../../tools/call.ts";
import type { Toolbox } from "../../tools/tool.ts";
import { TrialTools } from "../solvers/trial_tools.ts";
import type { RunningTask } from "../solvers/solver.ts";
import type { CallStep, Effects, Step, TrialRecord } from "../trial/record.ts";
import { Recorder, withOwnResult } from "./recorder.ts";
import { maskDurations, maskTimestamps, periodOf } from "./times.ts";

const DIFF_LINES = 12;
const DIFF_WIDTH = 200;
/** The time to find a diff grows with the square of this many changed lines. */
const MAX_DIFF_EDITS = 500;
const MAX_PAUSE_MS = 120_000;
/** The note with which a tool marks where it cut a long result. */
const CUT_NOTE = /\n\[(?:Cut|Lines)\b.*\]/;
const PLACEHOLDER = /REDACTED|\{scratch\}|\{skill:/;
/** This many characters beside a cut are not compared, since the cut may fall within a path or a secret. */
const NEAR_CUT = 300;

interface Difference {
  why: string;
  /** A diff from the tool's recorded result to its present one. */
  diff?: string;
}

/** Tools that get recorded replies from servers. They see only the variables that were set when recording. */
export function recordedTools(recorder: Recorder, effects: Effects, own: ToolOptions): TrialTools {
  const { workspace: { env, scrubber }, settings: { grants } } = recorder.task;
  const unset = scrubber.secretNames.map((name) => [name, undefined]);
  // A secret has its real value only if the user passes it on.
  const passed = (grants.env ?? []).map((name) => [name, env[name]]);
  return new TrialTools(recorder.task, recorder, {
    fetch: recorder.exchanges.replayFetch(effects.http ?? []),
    mcp: effects.mcp && recorder.exchanges.replayMcp(effects.mcp),
    env: { ...env, ...Object.fromEntries(unset), ...effects.env, ...Object.fromEntries(passed) },
    ...own,
  });
}

/**
 * Leaves the workspace as the trial did, and returns the first difference from the recording, if any.
 * `isEdited` says whether the case, or a file of a loaded skill, has changed since.
 */
export async function rerunSteps(
  record: TrialRecord,
  task: RunningTask,
  isEdited: boolean,
): Promise<Difference | undefined> {
  const { trace, effects = {} } = record;
  const { catalogue: { registry }, workspace, signal } = task;
  const { restore } = workspace.scrubber;
  const steps = (effects.steps ?? []).map((step) => "tool" in step ? withOwnResult(step, trace.calls) : step)
    .filter((step) => !("tool" in step) || step.result);
  const recorder = new Recorder(task);
  const replies = steps.flatMap((step) => "tool" in step && step.tool === "ask_user" ? step.result! : []);
  function askUser(): Promise<string | undefined> {
    const reply = replies.shift();
    return Promise.resolve(reply?.ok ? restore(reply.content) : undefined);
  }
  const tools = recordedTools(recorder, effects, { askUser });
  const model = recorder.exchanges.replayModel(effects.completions ?? []);
  const toolboxes = new Map<number | undefined, Toolbox>([[undefined, tools.toolbox]]);

  // A background program kept running while the model thought, so once one starts the replay keeps the recorded pace.
  let clockOffset: number | undefined;
  async function waitUntil(recordedTime = 0): Promise<void> {
    const ms = clockOffset === undefined ? 0 : recordedTime + clockOffset - Date.now();
    if (ms > 0) await sleep(Math.min(ms, MAX_PAUSE_MS), undefined, { signal });
  }

  async function run(step: Step, toolbox: Toolbox): Promise<unknown> {
    if ("prompt" in step) return toolbox.notePrompt(restore(step.prompt));
    if ("load" in step) return await toolbox.activate(registry.get(step.load), signal);
    await waitUntil(step.time);
    workspace.make();
    if (leavesProgramRunning(step)) clockOffset = Date.now() - step.time;
    const tool = toolbox.find(step.tool);
    return tool && await callTool(tool, restore(step.arguments), {
      signal,
      model,
      now: step.time,
      skill: step.skill === undefined ? undefined : registry.find(step.skill),
      variables: restore(step.variables),
      onImage: step.pictures && ((): void => {}),
    });
  }

  const taken: (Step | undefined)[] = [];
  try {
    await tools.toolbox.prepare(signal);
    tools.toolbox.surroundings();
    const hasSameInstructions = recorder.instructionsHash === effects.instructions_hash;
    if (!hasSameInstructions) return { why: `the case ${task.testCase.name} changed` };
    for (const step of steps) {
      if (!toolboxes.has(step.task)) toolboxes.set(step.task, tools.toolbox.forDelegate());
      const index = recorder.steps.length;
      await run(step, toolboxes.get(step.task)!);
      taken.push(recorder.steps[index]);
      if (recorder.exchanges.miss) return { why: recorder.exchanges.miss };
    }
    await waitUntil(effects.period?.end);
  } finally {
    await tools.toolbox.close();
  }
  tools.noteBackgroundFailures(trace);
  // An edited script may call a mock in another way and print the same, so today's calls are the ones to grade.
  const mocked = workspace.mocked?.traced();
  // The turns divide the calls by their number, so each must come at the same step. A background program's may drift.
  const countAt = (step?: Step) => step && "tool" in step ? step.mocked_calls : undefined;
  const mayDrift = clockOffset !== undefined && !isEdited;
  const hasMoved = !mayDrift && steps.some((step, at) => countAt(step) !== countAt(taken[at]));
  if (trace.turn_ends?.length && (hasMoved || mocked?.calls.length !== trace.mocked?.calls.length)) {
    return { why: "the mocked programs are called more or less often, or at another step" };
  }
  trace.mocked = mocked;

  const periods = [periodOf(workspace.startedAt), ...effects.period ? [effects.period] : []];
  function mask(text: string): string {
    const masked = maskTimestamps(workspace.scrubber.hide(text), periods);
    // After an edit, a different duration may be the edit itself, as in "Wait 500 ms".
    return isEdited ? masked : maskDurations(masked);
  }
  // A later result may label a secret that an earlier one holds, so the results are compared only now.
  return steps.values().map((step, at) => differenceOf(step, taken[at], mask)).find(Boolean);
}

/** A command that ends in `&` and sends its output to a file gets no id for `command_output`. */
function leavesProgramRunning({ tool, arguments: args, result }: CallStep): boolean {
  return result!.content.includes("call command_output") ||
    (tool === "run_command" && /[^&>|]&(?![&>])/.test(`${args?.command}`));
}

function differenceOf(then: Step, now: Step | undefined, mask: (text: string) => string) {
  if ("prompt" in then) return undefined;
  if ("load" in then) {
    const isSame = then.tools_hash === (now as typeof then).tools_hash;
    return isSame ? undefined : { why: `the tools of the skill ${then.load} changed` };
  }
  if (!now) return { why: `the call of ${then.tool} no longer runs` };
  if (resultOf(then) === resultOf(now as CallStep)) return undefined;
  const [before, after] = [mask(resultOf(then)), mask(resultOf(now as CallStep))];
  if (before === after || differOnlyInCut(before, after)) return undefined;
  return { why: `${then.tool} gives another result`, diff: diffOf(before, after) };
}

function resultOf({ tool, result, pictures = [] }: CallStep): string {
  // The size follows from the arguments, and changes with the length of a path or a secret in them.
  const text = tool === "write_file" ? result?.content.replace(/^Wrote .*? to /, "Wrote ") : result?.content;
  return [`${result?.ok ? "" : "Error: "}${text}`, ...pictures.map((hash) => `[picture ${hash}]`)].join("\n");
}

/** Paths and secrets have other lengths in a replay, so a long result that holds them is cut at another place. */
function differOnlyInCut(before: string, after: string): boolean {
  const [then, now] = [before.split(CUT_NOTE), after.split(CUT_NOTE)];
  if (then.length !== 2 || now.length !== 2 || !PLACEHOLDER.test(before)) return false;
  const shared = (part: number): number => Math.min(then[part]!.length, now[part]!.length) - NEAR_CUT;
  const sameEnd = shared(1) > 0 ? then[1]!.endsWith(now[1]!.slice(-shared(1))) : then[1] === now[1];
  return shared(0) > 0 && before.startsWith(after.slice(0, shared(0))) && sameEnd;
}

function diffOf(before: string, after: string): string {
  const options = { context: 0, maxEditLength: MAX_DIFF_EDITS };
  const lines = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", options)?.hunks
    .flatMap((hunk) => hunk.lines) ?? [`-${before.split("\n")[0]}`, `+${after.split("\n")[0]}`];
  const shown = lines.slice(0, DIFF_LINES).map((line) => `${line[0]} ${line.slice(1, DIFF_WIDTH)}`);
  return [...shown, ...lines.length > DIFF_LINES ? ["…"] : []].join("\n").toWellFormed();
}
