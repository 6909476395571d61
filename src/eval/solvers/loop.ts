import { Conversation } from "../../agent/conversation.ts";
import type { AgentEvent, EventListener, ListingMode, SelectMode } from "../../agent/events.ts";
import { invocableSkills } from "../../agent/listing.ts";
import type { Limits } from "../../agent/state.ts";
import { runsLocally } from "../../model/config.ts";
import { type Model, ModelError } from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import type { McpConfig } from "../../tools/mcp/config.ts";
import { connectMcp } from "../../tools/mcp/source.ts";
import { programVariables } from "../../tools/policy/environment.ts";
import type { McpSource, ToolboxOptions } from "../../tools/tool.ts";
import { createToolbox } from "../../tools/toolbox.ts";
import { isTool } from "../dataset/tool_names.ts";
import { fileHasher, hashOf } from "../hash.ts";
import { mockedFetch, mockedHosts } from "../mocks.ts";
import type { OlderAgent } from "../recording/older.ts";
import { isSelectionKnown } from "../selection_only.ts";
import { type EvalSettings, NO_GRANTS, type Solver, type Task } from "../solver.ts";
import { EVIDENCE, faultOf, type Trace, traceOf } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import { closedTools, noteFailedLater, noteOtherReads } from "./beyond_events.ts";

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

/** What a recording puts in place of the live world. */
export interface StandIns extends Partial<Pick<ToolboxOptions, "env" | "fetch" | "wrapFetch">>, OlderAgent {
  router?: Router;
  /** Gives what the toolbox gets, for the live servers if there are any. */
  wrapMcp?: (live?: McpSource) => McpSource | undefined;
  /** By the index of a call: how the program that it left in the background failed. The trial adds to it. */
  failedLater?: Map<number, string>;
}

/** The default leaves no mark, so that settings hash as they did before there was a choice. */
export function fullOrNothing(listing?: ListingMode): EvalSettings["listing"] {
  return listing === "full" ? listing : undefined;
}

export function hashOfServers({ written, files }: McpConfig): string {
  return hashOf([written, files.map(fileHasher())]);
}

export function loopSettings(
  { select, listing, limits, grants, mcp }: Partial<LoopOptions>,
): Solver["settings"] {
  return {
    select,
    listing: fullOrNothing(listing),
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
    solve: (task, workspace, signal) =>
      converse(task, workspace, signal, { ...options, model: task.watch(model) }),
  };
}

export async function converse(
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  options: LoopOptions & StandIns,
): Promise<Trace> {
  const { testCase: { turns, http, env }, catalogue: { registry, router }, settings, notice } = task;
  const events: AgentEvent[] = [];
  const listener = options.observe?.();
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "tool_call") workspace.make();
    events.push(event);
    listener?.(event);
  };
  const given = options.env ?? workspace.env;
  const { grants } = settings;
  // These are read or run before any tool is called.
  if (task.testCase.files.length > 0 || grants.commands || grants.sandbox || options.mcp) workspace.make();
  const live = options.mcp && connectMcp(options.mcp, {
    cwd: workspace.path,
    env: programVariables(given, grants.env),
    timeoutMs: options.toolTimeoutMs,
  });
  const mcp = options.wrapMcp ? options.wrapMcp(live) : live;
  const backgroundFailures: [note: string, failure: string][] = [];
  // Approvals that were remembered on this machine play no part: a run must be the same everywhere.
  const made = createToolbox({
    ...http ? { fetch: mockedFetch(http) } : { fetch: options.fetch, wrapFetch: options.wrapFetch },
    env: Object.keys(env).length > 0 ? { ...given, ...env } : given,
    toolTimeoutMs: options.toolTimeoutMs,
    onNotice: notice,
    onBackgroundFailure: (note, failure) => void backgroundFailures.push([note, failure]),
    registry: () => registry,
    workingFolder: workspace.path,
    withheld: workspace.answerKeys,
    grants: { ...grants, write: true },
    mockedHosts: mockedHosts(http ?? []),
    isolated: true,
    sandbox: workspace.sandbox,
    mcp,
  });
  const toolbox = options.wrapToolbox?.(made) ?? made;
  const enough = new AbortController();
  const { model } = options;
  // The loop takes a provider that is silent until the time is up for its own time limit.
  let stall: Trace["fault"];
  function noteStall(error: unknown): never {
    if (error instanceof ModelError && error.kind === "broken_stream") stall = faultOf(error);
    throw error;
  }
  const complete: Model["complete"] = async (request, callOptions) => {
    if (task.selectionOnly && await isSelectionKnown(task, events)) enough.abort();
    enough.signal.throwIfAborted();
    return await model.complete(request, callOptions).catch(noteStall);
  };
  const conversation = new Conversation({
    model: { ...model, complete, profile: (signal) => model.profile(signal).catch(noteStall) },
    catalogue: { registry, router: options.router ?? router },
    toolbox,
    select: settings.select,
    listing: settings.listing,
    protocol: options.protocol,
    catalogueTokens: options.catalogueTokens,
    basic: options.basic,
    limits: { steps: settings.maxSteps, tokens: settings.maxTokens, seconds: options.limits?.seconds },
  });
  const stop = task.selectionOnly ? AbortSignal.any([signal, enough.signal]) : signal;
  let serverTools: string[] | undefined;
  try {
    serverTools = (await mcp?.tools(signal))?.map(({ name }) => name);
    for (const prompt of turns) {
      const { outcome } = await conversation.send(prompt, { signal: stop, onEvent });
      if (outcome !== "answered") break;
    }
  } finally {
    await toolbox.close();
  }
  signal.throwIfAborted();
  const shortlist = shortlistOf(events, invocableSkills(task.catalogue).length);
  const trace = { ...traceOf(events), shortlist, server_tools: serverTools, blind_spots: closedTools(task) };
  noteFailedLater(trace, backgroundFailures, options.failedLater);
  noteOtherReads(trace, task, workspace);
  return stall ? { ...trace, limit: undefined, fault: stall } : trace;
}

function shortlistOf(events: AgentEvent[], skills: number): Trace["shortlist"] {
  const shown = Math.min(
    ...events.flatMap((event) => event.type === "skills_offered" && !event.parent ? event.skills.length : []),
  );
  return shown < skills ? { shown, skills } : undefined;
}
