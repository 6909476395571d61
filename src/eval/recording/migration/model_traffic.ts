/**
 * Migrates a trial that formats 1 and 5 stored as the model's replies. The replies give its calls and its answer, and
 * running those calls gives the rest. No result was stored to compare with, so any edit to what it read makes it stale.
 */
import { openToolbox } from "../../../agent/agent.ts";
import { linksOut } from "../../../skill/files.ts";
import type { Skill } from "../../../skill/skill.ts";
import { MASK, placeholder } from "../../../support/masker.ts";
import type { BackgroundFailure } from "../../solvers/beyond_events.ts";
import { toolOptionsFor, traceOfLoop } from "../../solvers/loop.ts";
import type { Task } from "../../solvers/solver.ts";
import { hashOf } from "../../trial/hash.ts";
import type { HttpExchange, Inputs, TrialRecord } from "../../trial/record.ts";
import { withMasked } from "../../trial/scrubber.ts";
import { EVIDENCE, saidIn, StaleError } from "../../trial/trace.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { replayingFetch, replayingMcp, takeFirst, takeSameRequest } from "../exchanges.ts";
import {
  changedInputs,
  describeChanges,
  fileInput,
  givenInputs,
  instructionsInput,
  loopInputs,
  parseCode,
  skillsOffered,
} from "../inputs.ts";
import { Recorder } from "../recorder.ts";
import { recordedVariables } from "../rerun.ts";
import type { ModelTraffic } from "./older_formats.ts";
import { ReplyReader } from "./reply_reader.ts";

export async function migrateModelTraffic(
  old: ModelTraffic,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  toolTimeoutMs?: number,
): Promise<TrialRecord> {
  const { scrubber } = workspace;
  const { registry } = task.catalogue;
  requireSame(old.inputs, await inputsNow(old, task, signal), task);
  const recorder = new Recorder(task, workspace);
  const failures: BackgroundFailure[] = [];
  const env = Object.fromEntries(old.env.map((name) => [name, placeholder(name)]));
  const http = old.http.map((exchange) => ({ ...exchange, request: recorder.normalize(exchange.request) }));
  const toolbox = recorder.watchToolbox(openToolbox(
    () => registry,
    toolOptionsFor(task, workspace, failures, {
      ...recorder.toolOptions,
      fetch: replayingFetch(http, recorder, takeNearestRequest),
      mcp: old.mcp && replayingMcp(old.mcp, workspace, recorder),
      env: recordedVariables(env, task, workspace),
      toolTimeoutMs,
    }),
  ));
  const reader = new ReplyReader(old, task, workspace, recorder, signal);
  try {
    await toolbox.prepare(signal);
    toolbox.surroundings();
    await reader.readTurns(toolbox);
  } finally {
    await toolbox.close();
  }
  if (recorder.misses[0] && !old.timed_out) throw new StaleError(`${recorder.misses[0]} was not recorded`);

  const { duration_ms, disclosure, verdicts, timeout, profile } = old;
  const ran = traceOfLoop(reader.events, task, workspace, failures, old.mcp?.tools);
  const observed = old.selection_only ? ["catalogue", "selection"] as const : EVIDENCE;
  // These formats masked declared variables, keys in URLs and a server's secrets, and kept no note of it.
  const variables = [...registry.skills.flatMap((skill) => skill.env), ...task.settings.grants.env ?? []];
  const masks = old.mcp ? [MASK] : [`=${MASK}`, ...variables.map(placeholder)];
  const isMasked = saidIn(ran).some((text) => masks.some((mask) => scrubber.hide(text).includes(mask)));
  const trace = withMasked(
    { ...ran, observed: [...observed], duration_ms, disclosure },
    isMasked ? ["answer"] : [],
  );
  const effects = { ...recorder.effects(trace), env, profile };
  const inputs = await loopInputs(task, trace, effects, signal);
  if (old.inputs.searches && inputs.searches) {
    requireSame({ searches: old.inputs.searches }, { searches: inputs.searches }, task);
  }
  return { inputs, trace, effects, verdicts, timeout };
}

function requireSame(then: Inputs, now: Inputs, task: Task): void {
  const changed = changedInputs(then, now).filter((code) =>
    code in now || !["catalogue", "searches"].includes(code)
  );
  if (changed.length > 0) throw new StaleError(describeChanges(changed, then, now, task));
}

/** The stored inputs, hashed as those formats did, and any further skill that the model would be shown today. */
async function inputsNow(old: ModelTraffic, task: Task, signal: AbortSignal): Promise<Inputs> {
  const inputs = givenInputs(task);
  const describe = ({ name, description, whenToUse }: Skill): void => {
    inputs[`description:${name}`] = hashOf([description, whenToUse]);
  };
  for (const { kind, skill: name, path } of Object.keys(old.inputs).map(parseCode)) {
    const skill = task.catalogue.registry.find(name);
    if (!skill) continue;
    if (kind === "description") describe(skill);
    if (kind === "file") {
      Object.assign(
        inputs,
        fileInput(skill, path, task, old.version > 1 && linksOut(skill.folder).includes(path)),
      );
    }
    if (kind !== "instructions") continue;
    Object.assign(inputs, instructionsInput(skill));
    const { forks, allowedTools } = skill;
    if (old.version > 1 && (forks || allowedTools)) inputs[`loading:${name}`] = hashOf([forks, allowedTools]);
  }
  if (task.settings.embedder) {
    task.catalogue.registry.skills.forEach(describe);
    return inputs;
  }
  // Format 1 showed a small model only the router's best, and a sure choice of the router showed it nothing.
  const isRouted = old.disclosure.catalogue === 0 ||
    (old.version === 1 && old.profile?.toolCalls !== "native");
  const asRun = isRouted ? { ...task, settings: { ...task.settings, select: "router" as const } } : task;
  // Format 1 listed as few skills as fit an unknown window.
  const profile = old.version > 1 ? old.profile : undefined;
  const { offers } = await skillsOffered(asRun, { profile }, signal);
  if (old.profile) offers.flatMap(({ shown, routed }) => [...shown, ...routed]).forEach(describe);
  return inputs;
}

/** These formats kept no clock, and a tool may put today's date in its URL, so the nearest request will do. */
function takeNearestRequest(left: HttpExchange[], asked: HttpExchange): HttpExchange | undefined {
  const takeAlike = (simplify: (request: string) => string): HttpExchange | undefined =>
    takeFirst(left, ({ request }) => simplify(request) === simplify(asked.request));
  return takeSameRequest(left, asked) ??
    takeAlike((request) => request.replace(/\{\w+\}|[\d:-]+/g, "")) ??
    takeAlike((request) => request.split("?")[0]!);
}
