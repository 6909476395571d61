import { type FlatMessage, unflatten } from "../model/flat.ts";
import { type Model, ModelError, NO_USAGE } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { option } from "../support/options.ts";
import type { Toolbox } from "../tools/tool.ts";
import type { DoneEvent, EventListener, ListingMode, SelectMode } from "./events.ts";
import { History } from "./history.ts";
import { type LoadedSkill, LoadedSkills } from "./loaded_skills.ts";
import { millisecondsSince } from "./meter.ts";
import { Progress } from "./progress.ts";
import type { ConversationState, Limits } from "./state.ts";
import { Turn } from "./turn.ts";

/** All that is needed to go on with a conversation later. */
export interface Snapshot {
  id: string;
  messages: FlatMessage[];
  skills: LoadedSkill[];
}

export interface ConversationOptions {
  model: Model;
  catalogue: Catalogue;
  toolbox: Toolbox;
  select?: SelectMode;
  listing?: ListingMode;
  /** For each turn. */
  limits?: Limits;
  resume?: Snapshot;
  /** Spends one more call at the limit of steps, to have the model say what is left of work that it began. */
  accountsAtLimit?: boolean;
}

export interface SendOptions {
  signal?: AbortSignal;
  /** Skills that the user chose. */
  skills?: string[];
  /** Their `$ARGUMENTS`; by default the prompt. */
  skillArguments?: string;
  /** The part of the prompt that the user typed, by default all of it. Only the hosts that it names are allowed. */
  typed?: string;
  onEvent?: EventListener;
}

type Outcome = Pick<DoneEvent, "outcome" | "answer" | "limit" | "message" | "progress" | "error_kind">;

/** A conversation over skills. It prints nothing: events are its only output. */
export class Conversation {
  readonly id: string;
  /** What made the last turn end in `error`, with its stack. */
  lastError: unknown;
  readonly #state: ConversationState;
  readonly #accountsAtLimit?: boolean;

  constructor(options: ConversationOptions) {
    const { model, catalogue, toolbox, select = "auto", listing = "auto", limits = {}, resume } = options;
    this.#accountsAtLimit = options.accountsAtLimit;
    this.id = resume?.id ?? crypto.randomUUID();
    const skills = new LoadedSkills(() => this.#state.catalogue.registry, toolbox, resume?.skills);
    const history = new History(skills, resume?.messages.map((message) => unflatten(message)));
    this.#state = {
      model,
      catalogue,
      toolbox,
      select,
      listing,
      limits,
      history,
      delegates: true,
      badReplies: 0,
    };
  }

  get loadedSkills(): string[] {
    return this.#state.history.skills.names;
  }

  /** Added, edited and removed skills take effect on the next turn. */
  useCatalogue(catalogue: Catalogue): void {
    this.#state.catalogue = catalogue;
  }

  snapshot(): Snapshot {
    const { flat, skills } = this.#state.history;
    return { id: this.id, messages: flat, skills: skills.entries };
  }

  /** Runs one turn. Every way that it can end is an outcome: this throws only what `onEvent` throws. */
  async send(prompt: string, options: SendOptions = {}): Promise<DoneEvent> {
    const state = this.#state;
    const { model, history, limits: { seconds } } = state;
    // A listener's failure stops the turn, and must not be mistaken for the provider's or a tool's.
    const listener = new AbortController();
    const progress = new Progress();
    const emit: EventListener = (event) => {
      progress.note(event);
      try {
        options.onEvent?.(event);
      } catch (error) {
        listener.abort(error);
      }
    };
    const cancel = AbortSignal.any([listener.signal, ...options.signal ? [options.signal] : []]);
    const started = performance.now();
    const deadline = new AbortController();
    const timer = seconds === undefined ? undefined : setTimeout(() => deadline.abort(), seconds * 1000);
    const signal = AbortSignal.any([cancel, deadline.signal]);
    const turn = new Turn(state, prompt, signal, emit);

    emit({ type: "start", conversation: this.id, provider: model.provider, model: model.name, prompt });
    let before = history.messages;
    let outcome: Outcome;
    let account: string | undefined;
    try {
      const skills = (options.skills ?? []).map((name) => state.catalogue.registry.get(name));
      await turn.prepare();
      before = history.messages;
      const invoked = { skills, by: "user", arguments: options.skillArguments ?? prompt } as const;
      const ending = await turn.run(invoked, options.typed);
      outcome = "limit" in ending
        ? { outcome: "limit", ...ending, answer: ending.answer ?? null }
        : { outcome: "answered", ...ending };
      if (
        outcome.limit === "steps" && this.#accountsAtLimit &&
        turn.meter.tokens < (state.limits.tokens ?? Infinity)
      ) {
        account = await progress.account(turn.meter.modelFor("summary"), history.messages, signal);
      }
    } catch (error) {
      this.lastError = error;
      outcome = cancel.aborted ? { outcome: "aborted", answer: null } : deadline.signal.aborted
        ? {
          outcome: "limit",
          answer: null,
          limit: "time",
          message: `No answer within ${seconds} s. Raise ${option("limits.seconds")}.`,
        }
        : failure(error);
    } finally {
      clearTimeout(timer);
    }

    if (outcome.limit && progress.calls) {
      outcome.progress = [progress.calls, account].filter(Boolean).join("\n\n");
    }
    const done: DoneEvent = {
      type: "done",
      ...outcome,
      skills_loaded: [...new Set([...this.loadedSkills, ...turn.delegation?.skills ?? []])],
      steps: turn.meter.spent.steps,
      usage: turn.meter.spent.usage,
      duration_ms: millisecondsSince(started),
    };
    // A prompt or skill that cannot fit must not stay in the history, or every later turn would fail too.
    if (outcome.limit === "context") history.rewind(before);
    history.repair();
    emit(done);
    listener.signal.throwIfAborted();
    return done;
  }
}

/** The ending of a task whose set-up failed before there was a conversation. */
export function failedToStart(error: unknown): DoneEvent {
  return { type: "done", ...failure(error), skills_loaded: [], steps: 0, usage: NO_USAGE, duration_ms: 0 };
}

function failure(error: unknown): Outcome {
  const error_kind = error instanceof ModelError
    ? error.kind
    : error instanceof InputError
    ? "input"
    : "internal";
  return { outcome: "error", answer: null, message: messageOf(error), error_kind };
}
