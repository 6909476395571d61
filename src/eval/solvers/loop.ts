import { Conversation } from "../../agent/conversation.ts";
import type { AgentEvent, EventListener, ListingMode, SelectMode } from "../../agent/events.ts";
import { invocableSkills } from "../../agent/listing.ts";
import type { SmallModelProtocol } from "../../agent/small/protocol.ts";
import type { Limits } from "../../agent/turn.ts";
import { runsLocally } from "../../model/config.ts";
import type { Model } from "../../model/model.ts";
import type { Router } from "../../routing/router.ts";
import type { ToolboxOptions } from "../../tools/tool.ts";
import { createToolbox } from "../../tools/toolbox.ts";
import { isTool } from "../dataset/tool_names.ts";
import { mockedFetch, mockedHosts } from "../mocks.ts";
import { isSelectionKnown } from "../selection_only.ts";
import { type EvalSettings, NO_GRANTS, type Solver, type Task } from "../solver.ts";
import { EVIDENCE, type Trace, traceOf } from "../trace.ts";
import type { Workspace } from "../workspace.ts";

export interface LoopOptions {
  model: Model;
  select?: SelectMode;
  listing?: ListingMode;
  /** For each turn of a case. */
  limits?: Limits;
  grants?: Partial<EvalSettings["grants"]>;
  toolTimeoutMs?: number;
  /** The name of the embedding model that the catalogues use, if they use one. */
  embedder?: string;
  /** Gives a listener for one conversation. */
  observe?: () => EventListener;
}

/** What a recording puts in place of the live world. */
export interface StandIns extends Partial<Pick<ToolboxOptions, "env" | "fetch" | "wrapFetch">> {
  router?: Router;
  protocol?: SmallModelProtocol;
  catalogueTokens?: number;
}

/** The default leaves no mark, so that settings hash as they did before there was a choice. */
export function fullOrNothing(listing?: ListingMode): EvalSettings["listing"] {
  return listing === "full" ? listing : undefined;
}

export function loopSettings({ select, listing, limits, grants }: Partial<LoopOptions>): Solver["settings"] {
  return {
    select,
    listing: fullOrNothing(listing),
    maxSteps: limits?.steps,
    maxTokens: limits?.tokens,
    grants: { ...NO_GRANTS, ...grants },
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
  // Approvals that were remembered on this machine play no part: a run must be the same everywhere.
  const toolbox = createToolbox({
    ...http ? { fetch: mockedFetch(http) } : { fetch: options.fetch, wrapFetch: options.wrapFetch },
    env: Object.keys(env).length > 0 ? { ...given, ...env } : given,
    toolTimeoutMs: options.toolTimeoutMs,
    onNotice: notice,
    registry: () => registry,
    workingFolder: workspace.path,
    withheld: workspace.answerKeys,
    grants: { ...settings.grants, write: true },
    mockedHosts: mockedHosts(http ?? []),
  });
  const enough = new AbortController();
  const { model } = options;
  const untilSelected: Model["complete"] = async (request, callOptions) => {
    if (await isSelectionKnown(task, events)) enough.abort();
    enough.signal.throwIfAborted();
    return await model.complete(request, callOptions);
  };
  const conversation = new Conversation({
    model: task.selectionOnly ? { ...model, complete: untilSelected } : model,
    catalogue: { registry, router: options.router ?? router },
    toolbox,
    select: settings.select,
    listing: settings.listing,
    protocol: options.protocol,
    catalogueTokens: options.catalogueTokens,
    limits: { steps: settings.maxSteps, tokens: settings.maxTokens, seconds: options.limits?.seconds },
  });
  const stop = task.selectionOnly ? AbortSignal.any([signal, enough.signal]) : signal;
  try {
    for (const prompt of turns) {
      const { outcome } = await conversation.send(prompt, { signal: stop, onEvent });
      if (outcome !== "answered") break;
    }
  } finally {
    await toolbox.close();
  }
  signal.throwIfAborted();
  return { ...traceOf(events), shortlist: shortlistOf(events, invocableSkills(task.catalogue).length) };
}

function shortlistOf(events: AgentEvent[], skills: number): Trace["shortlist"] {
  const shown = Math.min(
    ...events.flatMap((event) => event.type === "skills_offered" ? event.skills.length : []),
  );
  return shown < skills ? { shown, skills } : undefined;
}
