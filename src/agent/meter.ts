import { type Message, textMessage, textOf } from "../model/message.ts";
import { addUsage, type Model, ModelError, NO_USAGE, type Usage } from "../model/model.ts";
import { isRecord } from "../support/json.ts";
import { LOAD_SKILL, MCP_PREFIX } from "../tools/builtin/names.ts";
import type { AgentEvent, CallPurpose, EventListener } from "./events.ts";
import { plainMessages } from "./small/calls.ts";

const RECHECK_MS = 10;
const CALLS_LISTED = 12;
const SUBJECT_CHARACTERS = 100;
const WHAT_IS_LEFT_TOKENS = 400;
const CHANGING_TOOLS = new RegExp(`^(write_file|edit_file|run_command|run_skill_script|${MCP_PREFIX}.*)$`);
const ASK_WHAT_IS_LEFT = "The task is stopped here, unfinished, and no tool can be called. " +
  "In a few lines of plain text, say what is done and what is left to do.";

/** Counts every model call of a turn, whoever makes it, and reports it as events. */
export class Meter {
  constructor(
    private readonly model: Model,
    private readonly emit: EventListener,
    /** A delegated task shares its parent's totals, so both count against the same limits. */
    readonly spent: { steps: number; usage: Usage } = { steps: 0, usage: NO_USAGE },
  ) {}

  get tokens(): number {
    return this.spent.usage.input_tokens + this.spent.usage.output_tokens;
  }

  modelFor(purpose: CallPurpose): Model {
    const { model, emit } = this;
    return {
      provider: model.provider,
      name: model.name,
      profile: (signal) => model.profile(signal),
      complete: async (request, options) => {
        const started = performance.now();
        const reply = await model.complete(request, {
          ...options,
          onRetry: ({ kind, message }, wait_ms) => emit({ type: "retry", kind, message, wait_ms }),
        });
        const { usage, finishReason: finish_reason } = reply;
        this.spent.usage = addUsage(this.spent.usage, usage);
        emit({ type: "model_call", purpose, finish_reason, usage, duration_ms: millisecondsSince(started) });
        return reply;
      },
    };
  }
}

/** Lists a turn's calls, for when it is stopped at a limit. The list comes from events, not from the model's claims. */
export class Progress {
  /** The first argument of each call, by the call's id. */
  readonly #subjects = new Map<string, string>();
  readonly #calls: string[] = [];
  #hasChangedSomething = false;
  #whatIsLeft = "";

  note(event: AgentEvent): void {
    if (event.type === "tool_call") {
      const [subject = ""] = Object.values(isRecord(event.arguments) ? event.arguments : {});
      this.#subjects.set(event.id, String(subject).split("\n")[0]!.slice(0, SUBJECT_CHARACTERS));
    } else if (event.type === "tool_result" && event.name !== LOAD_SKILL) {
      this.#calls.push(`- ${event.name} ${this.#subjects.get(event.id)}${event.ok ? "" : " (failed)"}`);
      this.#hasChangedSomething ||= event.ok && CHANGING_TOOLS.test(event.name);
    }
  }

  get text(): string | undefined {
    if (this.#calls.length === 0) return undefined;
    const earlier = this.#calls.length - CALLS_LISTED;
    const lines = earlier > 0 ? [`- ${earlier} earlier calls`, ...this.#calls.slice(earlier)] : this.#calls;
    return `Done so far:\n${lines.join("\n")}${this.#whatIsLeft && `\n\n${this.#whatIsLeft}`}`;
  }

  /** Asks the model what is left to do. This costs a call, so it is skipped if nothing was changed. */
  async askWhatIsLeft(model: Model, history: readonly Message[], signal: AbortSignal): Promise<void> {
    if (!this.#hasChangedSomething) return;
    const messages = plainMessages([...history, textMessage("user", this.text, ASK_WHAT_IS_LEFT)]);
    try {
      const reply = await model.complete({ messages, maxOutputTokens: WHAT_IS_LEFT_TOKENS }, { signal });
      this.#whatIsLeft = textOf(reply.message).trim();
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
  }
}

/** A clock that stands still while the user is asked a question, so that their time is not counted as a tool's. */
export class WorkClock {
  #pausedAt?: number;
  #pausedMs = 0;

  now(): number {
    return (this.#pausedAt ?? performance.now()) - this.#pausedMs;
  }

  /** Like `setTimeout` by this clock. The result cancels it. */
  after(ms: number, action: () => void): () => void {
    const due = this.now() + ms;
    const check = (): void => {
      if (this.now() >= due) action();
      else timer = setTimeout(check, Math.max(due - this.now(), RECHECK_MS));
    };
    let timer = setTimeout(check, ms);
    return () => clearTimeout(timer);
  }

  pausedIn<Args extends unknown[], T>(ask: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
    return async (...args) => {
      this.#pausedAt ??= performance.now();
      try {
        return await ask(...args);
      } finally {
        this.#pausedMs = performance.now() - this.now();
        this.#pausedAt = undefined;
      }
    };
  }
}

export function millisecondsSince(started: number, clock: { now(): number } = performance): number {
  return Math.round(clock.now() - started);
}
