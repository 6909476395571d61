import { flatten } from "../model/flat.ts";
import type { Message } from "../model/message.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import { type Compaction, shrinkResults, summariseEarlierTurns, tokensOf } from "./compaction.ts";
import type { EventListener } from "./events.ts";

/** Shares of the window. Shortening well below the trigger keeps the cached prefix valid for a while. */
const TRIGGER = 0.8;
const TARGET = 0.6;
/** Taken for a window that is unknown, so that the history is shortened at 200,000 tokens. */
const ASSUMED_SIZE = 250_000;

export interface FitOptions extends Omit<Compaction, "target"> {
  system: Message;
  tools: readonly ToolSpec[];
  summariser: Model;
  signal: AbortSignal;
  emit: EventListener;
}

/** Keeps a conversation's requests inside the model's window. */
export class ContextWindow {
  /** Real tokens for each estimated one, from the provider's last count. */
  #scale = 1;

  /** `size` is Infinity when unknown; the provider's first refusal then sets it. */
  constructor(private size: number) {}

  calibrate(estimated: number, counted: number): void {
    this.#scale = Math.min(3, Math.max(1, counted / estimated));
  }

  /** The provider refused a request of this estimated size as too long. */
  overflowed(estimated: number): void {
    this.size = Math.min(this.size, estimated * this.#scale * 0.9);
  }

  /** The history, shortened if it is near the end of the window; `undefined` if it cannot be made to fit. */
  async fit(options: FitOptions): Promise<readonly Message[] | undefined> {
    const { system, tools, summariser, signal, emit } = options;
    const fixed = tokensOf([system], tools);
    const needed = fixed + tokensOf([options.task]);
    const isKnown = this.size < Infinity;
    // Only the provider can say that a task is too long for an unknown window.
    const window = isKnown ? this.size / this.#scale : Math.max(ASSUMED_SIZE / this.#scale, 2 * needed);
    // No shortening helps a task that is too long by itself.
    if (needed >= window) return undefined;
    let messages = options.messages;
    const used = (): number => fixed + tokensOf(messages);
    const aim = (share: number): Compaction => ({ ...options, messages, target: window * share - fixed });

    const stages: ["shrink" | "summary", () => Message[] | Promise<Message[]>][] = [
      ["shrink", () => shrinkResults(aim(TARGET), false)],
      ["summary", () => summariseEarlierTurns(aim(TARGET), summariser, window, signal)],
      ["shrink", () => shrinkResults(aim(TRIGGER), true)],
    ];
    for (const [method, shorten] of stages) {
      const before = used();
      if (before <= window * TRIGGER) break;
      const shorter = await shorten();
      if (fixed + tokensOf(shorter) >= before) continue;
      messages = shorter;
      emit({
        type: "compacted",
        method,
        tokens_before: before,
        tokens_after: used(),
        messages: shorter.map((message) => flatten(message)),
      });
    }
    return !isKnown || used() < window ? messages : undefined;
  }
}
