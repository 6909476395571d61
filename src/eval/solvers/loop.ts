import { createAgent, openToolbox, type ToolOptions } from "../../agent/agent.ts";
import type { AgentEvent, EventListener, ListingMode, SelectMode } from "../../agent/events.ts";
import { invocableSkills } from "../../agent/listing.ts";
import type { Limits } from "../../agent/state.ts";
import { runsLocally } from "../../model/config.ts";
import { type Model, ModelError } from "../../model/model.ts";
import type { McpConfig } from "../../tools/mcp/config.ts";
import type { McpSource, McpTool } from "../../tools/tool.ts";
import { isTool } from "../dataset/tool_names.ts";
import type { Recorder } from "../recording/recorder.ts";
import { fileHasher, hashOf } from "../trial/hash.ts";
import { EVIDENCE, faultOf, type Trace, traceOf } from "../trial/trace.ts";
import { mockedFetch, mockedHosts } from "../workspace/mocks.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  type BackgroundFailure,
  closedTools,
  noteBackgroundFailures,
  noteOtherReads,
} from "./beyond_events.ts";
import { isSelectionKnown } from "./selection_only.ts";
import { type EvalSettings, NO_GRANTS, type Solver, type Task } from "./solver.ts";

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

function hashOfServers({ written, files }: McpConfig): string {
  return hashOf([written, files.map(fileHasher())]);
}

export function loopSettings(
  { select, listing, limits, grants, mcp }: Omit<LoopOptions, "model">,
): Partial<EvalSettings> {
  return {
    select,
    // The default is left out, since saved runs are matched by a hash of these.
    listing: listing === "full" ? listing : undefined,
    maxSteps: limits?.steps,
    maxTokens: limits?.tokens,
    grants: { ...NO_GRANTS, ...grants },
    mcp: mcp && hashOfServers(mcp),
  };
}

/** Runs each case in a fresh conversation, on the same loop as `run`. */
export function loopSolver(options: LoopOptions): Solver {
  const { model, embedder } = options;
  return {
    name: "agent",
    observes: new Set(EVIDENCE),
    settings: { ...loopSettings(options), provider: model.provider, model: model.name, embedder },
    timeout: options.limits?.seconds,
    secrets: options.mcp?.secrets,
    isTool,
    // A local model answers one request at a time, and the queue would count towards MaxDuration.
    concurrency: runsLocally(model.provider) ? 1 : undefined,
    solve: (task, workspace, signal) => runLoop(task, workspace, signal, options),
  };
}

/**
 * The options for a trial's tools, live or replayed. Approvals that were remembered on this machine play no part, since
 * a run must be the same everywhere. The programs that fail in the background are added to `failures`.
 */
export function toolOptionsFor(
  { testCase: { http, env, files }, settings: { grants }, notice }: Task,
  workspace: Workspace,
  failures: BackgroundFailure[],
  own: ToolOptions,
): ToolOptions {
  // These are read or run before any tool is called.
  if (files.length > 0 || grants.commands || grants.sandbox || own.mcp) workspace.make();
  const given = own.env ?? workspace.env;
  return {
    ...own,
    ...http && { fetch: mockedFetch(http), wrapFetch: undefined, mockedHosts: mockedHosts(http) },
    env: Object.keys(env).length > 0 ? { ...given, ...env } : given,
    onNotice: notice,
    onBackgroundFailure: (note, failure) => void failures.push([note, failure]),
    workingFolder: workspace.path,
    withheld: workspace.answerKeys,
    grants: { ...grants, write: true },
    isolated: true,
    sandbox: workspace.sandbox,
  };
}

export async function runLoop(
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  options: LoopOptions,
  recorder?: Recorder,
): Promise<Trace> {
  const { testCase, catalogue, settings, selectionOnly } = task;
  const events: AgentEvent[] = [];
  const listener = options.observe?.();
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "tool_call") workspace.make();
    events.push(event);
    listener?.(event);
  };

  const failures: BackgroundFailure[] = [];
  let servers: McpSource | undefined;
  const toolbox = openToolbox(
    () => catalogue.registry,
    toolOptionsFor(task, workspace, failures, {
      mcp: options.mcp,
      toolTimeoutMs: options.toolTimeoutMs,
      ...recorder?.toolOptions,
      wrapMcp: (live) => servers = recorder?.toolOptions.wrapMcp?.(live) ?? live,
    }),
  );

  const selectionKnown = new AbortController();
  // If the provider is silent until the time is up, the loop reports its own time limit, but the skill is not at fault.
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
        if (selectionOnly && await isSelectionKnown(task, events)) selectionKnown.abort();
        selectionKnown.signal.throwIfAborted();
        return await model.complete(request, callOptions).catch(noteStall);
      },
    },
    catalogue,
    toolbox: recorder?.watchToolbox(toolbox) ?? toolbox,
    select: settings.select,
    listing: settings.listing,
    limits: { steps: settings.maxSteps, tokens: settings.maxTokens, seconds: options.limits?.seconds },
  });

  const stop = selectionOnly ? AbortSignal.any([signal, selectionKnown.signal]) : signal;
  let serverTools: McpTool[] | undefined;
  try {
    serverTools = await servers?.tools(signal);
    for (const prompt of testCase.turns) {
      const { outcome } = await agent.send(prompt, { signal: stop, onEvent });
      if (outcome !== "answered") break;
    }
  } finally {
    await agent.close();
  }
  signal.throwIfAborted();
  const trace = traceOfLoop(events, task, workspace, failures, serverTools);
  return stall ? { ...trace, limit: undefined, fault: stall } : trace;
}

/** What the events add up to, with what they do not tell. */
export function traceOfLoop(
  events: AgentEvent[],
  task: Task,
  workspace: Workspace,
  failures: BackgroundFailure[],
  serverTools?: { name: string }[],
): Trace {
  const trace = {
    ...traceOf(events),
    shortlist: shortlistOf(events, invocableSkills(task.catalogue).length),
    server_tools: serverTools?.map(({ name }) => name),
    blind_spots: closedTools(task),
  };
  noteBackgroundFailures(trace, failures);
  noteOtherReads(trace, task, workspace);
  return trace;
}

function shortlistOf(events: AgentEvent[], skills: number): Trace["shortlist"] {
  const shown = Math.min(
    ...events.flatMap((event) => event.type === "skills_offered" && !event.parent ? event.skills.length : []),
  );
  return shown < skills ? { shown, skills } : undefined;
}
