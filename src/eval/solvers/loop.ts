import { createAgent } from "../../agent/agent.ts";
import type { AgentEvent, EventListener, ListingMode, SelectMode } from "../../agent/events.ts";
import { WorkClock } from "../../agent/meter.ts";
import type { Limits } from "../../agent/state.ts";
import { runsLocally } from "../../model/config.ts";
import { type Model, ModelError } from "../../model/model.ts";
import type { McpConfig } from "../../tools/mcp/config.ts";
import { CASE_KEYS } from "../dataset/dataset.ts";
import { isTool } from "../dataset/tool_names.ts";
import type { Recorder } from "../recording/recorder.ts";
import { fileHasher, hashOf } from "../trial/hash.ts";
import { EVIDENCE, faultOf, type Trace } from "../trial/trace.ts";
import { isSelectionKnown } from "./selection_only.ts";
import { type EvalSettings, NO_GRANTS, type RunningTask, type Solver } from "./solver.ts";
import { TrialTools } from "./trial_tools.ts";
import { Turns } from "./turns.ts";

export interface LoopOptions {
  model: Model;
  select?: SelectMode;
  listing?: ListingMode;
  /** For each turn of a case. */
  limits?: Limits;
  grants?: Partial<EvalSettings["grants"]>;
  toolTimeoutMs?: number;
  /** Each trial starts its own servers, in its scratch folder. */
  mcp?: McpConfig;
  /** The name of the embedding model that the catalogues use, if they use one. */
  embedder?: string;
  /** Gives a listener for one conversation. */
  observe?: () => EventListener;
}

export function loopSettings(options: Omit<LoopOptions, "model">): Partial<EvalSettings> {
  const { select, listing, limits, grants, mcp } = options;
  return {
    select,
    // The default is left out, since saved runs are matched by a hash of these.
    listing: listing === "full" ? listing : undefined,
    maxSteps: limits?.steps,
    maxTokens: limits?.tokens,
    grants: { ...NO_GRANTS, ...grants },
    mcp: mcp && hashOf([mcp.written, mcp.files.map(fileHasher())]),
  };
}

/** Runs each case in a fresh conversation, on the same loop as `run`. */
export function loopSolver(options: LoopOptions): Solver {
  const { model, embedder, toolTimeoutMs } = options;
  return {
    name: "agent",
    observes: new Set(EVIDENCE),
    follows: CASE_KEYS,
    settings: { ...loopSettings(options), provider: model.provider, model: model.name, embedder },
    timeout: options.limits?.seconds,
    secrets: options.mcp?.secrets,
    isTool,
    // A local model answers one request at a time, and the queue would count towards MaxDuration.
    concurrency: runsLocally(model.provider) ? 1 : undefined,
    solve: (task, workspace, signal) => runLoop({ ...task, workspace, signal, toolTimeoutMs }, options),
  };
}

export async function runLoop(task: RunningTask, options: LoopOptions, recorder?: Recorder): Promise<Trace> {
  const { testCase, catalogue, settings, selectionOnly, workspace, signal } = task;
  const events: AgentEvent[] = [];
  const listener = options.observe?.();
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "tool_call") workspace.make();
    events.push(event);
    listener?.(event);
  };

  const turns = new Turns(task, (): Trace => tools.traceOf(events));
  const clock = new WorkClock();
  const askUser = clock.pausedIn(turns.answer.bind(turns));
  const tools = new TrialTools(task, recorder, { mcp: options.mcp, askUser });
  const selectionKnown = new AbortController();
  // The loop reports a stalled provider as a time limit, but that is the provider's fault and not the skill's.
  let stall: Trace["fault"];
  function noteStall(error: unknown): never {
    if (error instanceof ModelError && error.kind === "broken_stream") stall = faultOf(error);
    throw error;
  }
  const watched = task.watch(options.model);
  const model = recorder?.watchModel(watched) ?? watched;
  const agent = createAgent({
    model: {
      ...model,
      profile: (signal) => model.profile(signal).catch(noteStall),
      async complete(request, callOptions) {
        turns.beforeRequest();
        if (selectionOnly && await isSelectionKnown(task, events)) selectionKnown.abort();
        selectionKnown.signal.throwIfAborted();
        return await model.complete(request, callOptions).catch(noteStall);
      },
    },
    catalogue,
    toolbox: tools.toolbox,
    clock,
    resume: testCase.history && { id: crypto.randomUUID(), messages: testCase.history, skills: [] },
    select: settings.select,
    listing: settings.listing,
    limits: { steps: settings.maxSteps, tokens: settings.maxTokens, seconds: options.limits?.seconds },
  });

  const stop = selectionOnly ? AbortSignal.any([signal, selectionKnown.signal]) : signal;
  let serverTools;
  try {
    serverTools = await tools.servers?.tools(signal);
    await turns.run(async (prompt) => {
      const { outcome } = await agent.send(prompt, { signal: stop, onEvent });
      return outcome === "answered";
    });
  } finally {
    await agent.close();
  }
  signal.throwIfAborted();
  const trace = tools.traceOf(events, serverTools);
  return turns.finish(stall ? { ...trace, limit: undefined, fault: stall } : trace);
}
