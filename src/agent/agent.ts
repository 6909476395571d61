import { textMessage } from "../model/message.ts";
import { type Model, ModelError, NO_USAGE } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { option } from "../support/options.ts";
import type { McpConfig } from "../tools/mcp/config.ts";
import { connectMcp } from "../tools/mcp/source.ts";
import { programVariables } from "../tools/policy/environment.ts";
import type { Grants, McpSource, Toolbox, ToolboxOptions } from "../tools/tool.ts";
import { createToolbox } from "../tools/toolbox.ts";
import { type DoneEvent, type EventListener, unfinishedAfter } from "./events.ts";
import { History, type Snapshot } from "./history.ts";
import { Meter, millisecondsSince, Progress, WorkClock } from "./meter.ts";
import type { ConversationState, Ending, Invocation, LoopOptions } from "./state.ts";
import { stoppedAt, Turn } from "./turn.ts";

/** The toolbox's options, all optional. By default the agent works in the current folder, with no variables. */
export interface ToolOptions extends Partial<Omit<ToolboxOptions, "registry" | "grants" | "mcp">> {
  /** What may happen without asking. By default, only reading. */
  grants?: Partial<Grants>;
  /** Servers to start, or tools that are already connected. Both are closed with the agent. */
  mcp?: McpConfig | McpSource;
  /** Called when an MCP server fails to start; the others keep running. Without it, the failure is thrown. */
  onServerFailure?: (message: string) => void;
  /** Wraps the MCP connection, so that its calls can be recorded. */
  wrapMcp?: (live: McpSource) => McpSource;
}

export interface AgentOptions extends LoopOptions, ToolOptions {
  /** A custom toolbox, used instead of the tool options. It is closed with the agent. */
  toolbox?: Toolbox;
  /** The clock for time limits and durations. The maker of a custom toolbox stops it while the user is asked. */
  clock?: WorkClock;
  resume?: Snapshot & { id: string };
  /** At the step limit, makes one more model call to ask what work is left. */
  asksWhatIsLeft?: boolean;
}

export interface SendOptions {
  signal?: AbortSignal;
  /** Skills that the user chose. */
  skills?: string[];
  /** The value of `$ARGUMENTS` in those skills. The default is the prompt. */
  skillArguments?: string;
  /** The part of the prompt that the user typed, by default all of it. Only the hosts that it names are allowed. */
  typed?: string;
  onEvent?: EventListener;
}

const READ_ONLY: Grants = { write: false, scripts: false, commands: false, trust: false, hosts: [] };

/** Puts a model, skills and tools together. `run`, `chat`, `eval` and programs all get their agent here. */
export function createAgent(options: AgentOptions): Conversation {
  return new Conversation(options);
}

/** Creates the tools that an agent with these options would have, so they can be called without a model. */
export function openToolbox(registry: () => SkillRegistry, options: ToolOptions): Toolbox {
  const { workingFolder = Deno.cwd(), env = {}, mcp, wrapMcp = (live) => live } = options;
  const grants = { ...READ_ONLY, ...options.grants };
  const { toolTimeoutMs: timeoutMs, onServerFailure: onFailure } = options;
  const live = mcp && "servers" in mcp
    ? connectMcp(mcp, { cwd: workingFolder, env: programVariables(env, grants.env), timeoutMs, onFailure })
    : mcp;
  return createToolbox({ ...options, registry, workingFolder, env, grants, mcp: live && wrapMcp(live) });
}

/** A conversation over skills. It prints nothing: events are its only output. */
export class Conversation implements AsyncDisposable {
  readonly id: string;
  readonly toolbox: Toolbox;
  /** Set it to add, edit or remove skills from the next turn on. */
  catalogue: Catalogue;
  /** The exception that ended the last turn, kept for its stack trace. */
  lastError: unknown;
  readonly #state: ConversationState;
  readonly #asksWhatIsLeft?: boolean;

  constructor(options: AgentOptions) {
    const { model, catalogue, select = "auto", listing = "auto", limits = {}, resume } = options;
    const registry = (): SkillRegistry => this.catalogue.registry;
    this.id = resume?.id ?? crypto.randomUUID();
    this.catalogue = catalogue;
    this.#asksWhatIsLeft = options.asksWhatIsLeft;
    const { clock = new WorkClock() } = options;
    const ask = options.ask && clock.pausedIn(options.ask);
    const askUser = options.askUser && clock.pausedIn(options.askUser);
    const toolbox = this.toolbox = options.toolbox ?? openToolbox(registry, { ...options, ask, askUser });
    const history = new History(registry, toolbox, resume);
    this.#state = { model, catalogue, toolbox, select, listing, limits, history, clock, badReplies: 0 };
  }

  get loadedSkills(): string[] {
    return this.#state.history.skills.names;
  }

  /** The state that `resume` needs to continue this conversation. */
  snapshot(): Snapshot & { id: string } {
    return { id: this.id, ...this.#state.history.snapshot() };
  }

  /** Runs one turn. Failures are reported in the `done` event, so this throws only if `onEvent` does. */
  async send(prompt: string, options: SendOptions = {}): Promise<DoneEvent> {
    const { model, history, clock, limits: { seconds, tokens = Infinity } } = this.#state;
    this.#state.catalogue = this.catalogue;
    // A listener's failure stops the turn, and must not be mistaken for the provider's or a tool's.
    const listener = new AbortController();
    const progress = new Progress();
    const delegatedSkills: string[] = [];
    let unfinished = "";
    const emit: EventListener = (event) => {
      unfinished = unfinishedAfter(unfinished, event);
      progress.note(event);
      if (event.type === "skill_loaded" && event.parent) delegatedSkills.push(event.skill);
      try {
        options.onEvent?.(event);
      } catch (error) {
        listener.abort(error);
      }
    };
    const cancel = AbortSignal.any([listener.signal, ...options.signal ? [options.signal] : []]);
    const started = clock.now();
    const deadline = new AbortController();
    const cancelTimer = seconds === undefined
      ? undefined
      : clock.after(seconds * 1000, () => deadline.abort());
    const signal = AbortSignal.any([cancel, deadline.signal]);
    const turn = new Turn(this.#state, prompt, signal, emit);

    emit({ type: "start", conversation: this.id, provider: model.provider, model: model.name, prompt });
    let before = history.messages;
    let ending: Ending;
    try {
      const skills = (options.skills ?? []).map((name) => this.catalogue.registry.get(name));
      await turn.prepare();
      before = history.messages;
      const invoked: Invocation = { skills, by: "user", arguments: options.skillArguments ?? prompt };
      ending = await turn.run(invoked, options.typed);
      if (ending.limit === "steps" && this.#asksWhatIsLeft && turn.meter.tokens < tokens) {
        await progress.askWhatIsLeft(turn.meter.modelFor("summary"), history.messages, signal);
      }
    } catch (error) {
      this.lastError = error;
      if (cancel.aborted) ending = { outcome: "aborted", answer: null };
      else if (!deadline.signal.aborted) ending = failure(error);
      else ending = stoppedAt("time", `No answer within ${seconds} s. Raise ${option("limits.seconds")}.`);
    } finally {
      cancelTimer?.();
    }

    const done: DoneEvent = {
      type: "done",
      ...ending,
      ...ending.limit && progress.text && { progress: progress.text },
      skills_loaded: [...new Set([...this.loadedSkills, ...delegatedSkills])],
      ...turn.meter.spent,
      duration_ms: millisecondsSince(started, clock),
    };
    // A prompt or skill that cannot fit must not stay in the history, or every later turn would fail too.
    if (ending.limit === "context") history.rewind(before);
    history.repair();
    // The user has read this much, and their next prompt may refer to it.
    if (signal.aborted && unfinished.trim()) {
      history.addUnreported(textMessage("assistant", unfinished, "[This reply was interrupted.]"));
    }
    emit(done);
    listener.signal.throwIfAborted();
    return done;
  }

  /** Goes on with another model, and forgets what was learnt about the last one. */
  switchModel(model: Model): void {
    const state = this.#state;
    Object.assign(state, { model, badReplies: 0, constrained: undefined, refusesImages: undefined });
    state.history.forgetModel();
  }

  /** Replaces the history with the model's summary of it, unless that would be no shorter. */
  async compact(
    { signal = new AbortController().signal, onEvent = () => {} }: SendOptions = {},
  ): Promise<void> {
    const summariser = new Meter(this.#state.model, onEvent).modelFor("summary");
    await this.#state.history.compact({ summariser, signal, emit: onEvent });
  }

  /** Closes the toolbox, which ends every program and server that it started. */
  close(): Promise<void> {
    return this.toolbox.close();
  }

  [Symbol.asyncDispose] = (): Promise<void> => this.close();
}

export function failedToStart(error: unknown): DoneEvent {
  return { type: "done", ...failure(error), skills_loaded: [], steps: 0, usage: NO_USAGE, duration_ms: 0 };
}

function failure(error: unknown): Ending {
  const ownKind = error instanceof InputError ? "input" : "internal";
  const error_kind = error instanceof ModelError ? error.kind : ownKind;
  return { outcome: "error", answer: null, message: messageOf(error), error_kind };
}
