import { type FlatMessage, flatten, unflatten } from "../model/flat.ts";
import { callsOf, imagesOf, type Message, resultMessage, textOf, textParts } from "../model/message.ts";
import { ContextWindow, type FitOptions, type SummaryOptions } from "./context_window.ts";
import type { EventListener } from "./events.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import type { Toolbox } from "../tools/tool.ts";
import { type LoadedSkill, LoadedSkills, type RenderOptions } from "./loaded_skills.ts";

const IMAGE_OMITTED = "[This model cannot see pictures, so it was left out.]";
const INTERRUPTED = "Interrupted: this call may or may not have taken effect.";

export type Snapshot = { messages: FlatMessage[]; skills: LoadedSkill[] };

/**
 * What the model has been told: the messages, and the skills whose instructions are in them. It is append-only, to
 * keep the server's prompt cache valid. Only `dropImages`, `fit`, `compact`, `forgetModel`, `refreshSkills` and `rewind`
 * rewrite it.
 */
export class History {
  readonly skills: LoadedSkills;
  /** Made at the first turn, when the model's profile is known. */
  window?: ContextWindow;
  #messages: readonly Message[];
  readonly #flattened = new WeakMap<Message, FlatMessage>();

  constructor(registry: () => SkillRegistry, toolbox: Toolbox, saved?: Snapshot) {
    this.skills = new LoadedSkills(registry, toolbox, saved?.skills);
    this.#messages = saved?.messages.map((message) => unflatten(message)) ?? [];
    this.repair();
  }

  get messages(): readonly Message[] {
    return this.#messages;
  }

  /** Converted messages are cached, because a chat is saved after every message. */
  snapshot(): Snapshot {
    const messages = this.#messages.map((message) => this.#flattened.getOrInsertComputed(message, flatten));
    return { messages, skills: this.skills.entries };
  }

  add(message: Message, emit: EventListener): void {
    this.addUnreported(message);
    emit({ type: "message", message: flatten(message) });
  }

  /** Adds messages without emitting an event. */
  addUnreported(...messages: Message[]): void {
    this.#messages = [...this.#messages, ...messages];
  }

  includes(text: string): boolean {
    return this.#messages.some((message) => textOf(message).includes(text));
  }

  /** Shortens the messages if they are near the end of the window. False if they cannot be made to fit. */
  async fit(options: Omit<FitOptions, "skillTexts">): Promise<boolean> {
    const skillTexts = this.skills.entries.map(({ text }) => text);
    const fitted = await this.window!.fit(this.#messages, { ...options, skillTexts });
    this.#messages = fitted ?? this.#messages;
    return fitted !== undefined;
  }

  async compact(options: Omit<SummaryOptions, "skillTexts">): Promise<void> {
    const { contextWindow = Infinity } = await options.summariser.profile(options.signal);
    this.window ??= new ContextWindow(contextWindow);
    const skillTexts = this.skills.entries.map(({ text }) => text);
    this.#messages = await this.window.summariseAll(this.#messages, { ...options, skillTexts });
  }

  /** Drops the model's window and its reasoning, which another model may refuse. */
  forgetModel(): void {
    this.window = undefined;
    this.#messages = this.#messages.map((message) =>
      ({ ...message, parts: message.parts.filter(({ type }) => type !== "reasoning") }) as Message
    );
  }

  /** Replaces the instructions of skills that were edited or removed on disk. */
  async refreshSkills(options: RenderOptions): Promise<void> {
    for (const { from, to } of await this.skills.refresh(options)) {
      this.#messages = this.#messages.map((message) => {
        if (message.role === "assistant") return message;
        const text = textOf(message).replaceAll(from, () => to);
        return { ...message, parts: [...textParts(text), ...imagesOf(message)] };
      });
    }
  }

  /** Replaces pictures with a note, for a model that cannot take them. Says whether there were any. */
  dropImages(): boolean {
    const before = this.#messages;
    this.#messages = before.map((message) =>
      imagesOf(message).length === 0
        ? message
        : { ...message, parts: textParts(textOf(message), IMAGE_OMITTED) }
    );
    return this.#messages.some((message, index) => message !== before[index]);
  }

  /** Drops a turn that did not fit, and resets the window size that was estimated from it. */
  rewind(messages: readonly Message[]): void {
    this.#messages = messages;
    this.window = undefined;
  }

  /**
   * Tidies up after a turn that may have been cut short. Providers refuse a call with no result, and a skill counts
   * as loaded only while its text is in the messages.
   */
  repair(): void {
    const index = this.#messages.findLastIndex(({ role }) => role !== "tool");
    const [last, ...results] = this.#messages.slice(index);
    const answered = new Set(results.flatMap((message) => message.role === "tool" ? message.toolCallId : []));
    const open = last ? callsOf(last).filter(({ id }) => !answered.has(id)) : [];
    this.addUnreported(...open.map((call) => resultMessage(call, INTERRUPTED)));
    for (const { name, text } of this.skills.entries) if (!this.includes(text)) this.skills.forget(name);
  }
}
