import { flatten } from "../model/flat.ts";
import { callsOf, imagesOf, type Message, textMessage, textOf, textParts } from "../model/message.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import { estimateTokens, sum, TOKENS_PER_IMAGE } from "../support/numbers.ts";
import type { EventListener } from "./events.ts";

/** Fractions of the window. The target is well below the trigger, so the prompt cache is seldom invalidated. */
const TRIGGER = 0.8;
const TARGET = 0.6;
/** Assumed for a window that is unknown, so that the history is shortened at 200,000 tokens. */
const ASSUMED_SIZE = 250_000;
/** Chat templates wrap each message in a few tokens of their own. */
const TOKENS_PER_MESSAGE = 5;
const KEPT_CHARACTERS = 200;
const CUT_NOTE = "\n[Cut to fit the context window. Ask for a smaller part if you need more.]";
const SUMMARY_TOKENS = 400;
const SUMMARY_TASK =
  "Summarise this conversation for the assistant that will continue it. Keep names, numbers, " +
  "file paths, decisions, and what the user wants. Write only the summary.";

type Messages = readonly Message[];
type Shortening = { method: "shrink" | "summary"; fixed: number; emit: EventListener };

export interface SummaryOptions {
  /** The instructions of the loaded skills. They are never shortened. */
  skillTexts: readonly string[];
  summariser: Model;
  signal: AbortSignal;
  emit: EventListener;
}

export interface FitOptions extends SummaryOptions {
  system: Message;
  tools: readonly ToolSpec[];
  /** The user's message that began the current turn. It is never shortened. */
  task: Message;
}

export class ContextWindow {
  /** The ratio of real to estimated tokens, from the provider's last count. */
  #scale = 1;
  /** The estimated size of the request that was last fitted. */
  #estimate = 0;
  /** Cached, because messages never change and the history is counted several times a step. */
  readonly #messageTokens = new WeakMap<Message, number>();

  /** `size` is Infinity when unknown; the provider's first refusal then sets it. */
  constructor(private size: number) {}

  /** Corrects later estimates with the provider's token count for the last request. */
  calibrate(counted: number): void {
    this.#scale = Math.min(3, Math.max(1, counted / this.#estimate));
  }

  /** Lowers the assumed size after the provider rejects a request as too long. */
  overflowed(): void {
    this.size = Math.min(this.size, this.#estimate * this.#scale * 0.9);
  }

  /** The messages, shortened if they are near the end of the window. Undefined if they cannot be made to fit. */
  async fit(messages: Messages, options: FitOptions): Promise<Messages | undefined> {
    const { system, tools, task, skillTexts, emit } = options;
    const fixed = this.#tokensOf([system]) + sum(tools.map(tokensOfTool));
    const needed = fixed + this.#tokensOf([task]);
    const isKnown = this.size < Infinity;
    // If the size is unknown, assume that the task fits and let the provider reject it.
    const window = isKnown ? this.size / this.#scale : Math.max(ASSUMED_SIZE / this.#scale, 2 * needed);
    if (needed >= window) return undefined;

    let used = fixed + this.#tokensOf(messages);
    // The results after this message are those that the model has not seen yet, so they are cut last.
    const lastSeen = (): number => messages.findLastIndex(({ role }) => role !== "tool");
    const stages = [
      ["shrink", () => this.#cutResults(messages, lastSeen(), used - window * TARGET, skillTexts)],
      ["summary", () => summarise(messages, messages.indexOf(task), window, options)],
      ["shrink", () => this.#cutResults(messages, messages.length, used - window * TRIGGER, skillTexts)],
    ] as const;
    for (const [method, shorten] of stages) {
      if (used <= window * TRIGGER) break;
      messages = this.#shorterOf(messages, await shorten(), { method, fixed, emit });
      used = fixed + this.#tokensOf(messages);
    }
    this.#estimate = used;
    return !isKnown || used < window ? messages : undefined;
  }

  async summariseAll(messages: Messages, options: SummaryOptions): Promise<Messages> {
    const window = Math.min(this.size, ASSUMED_SIZE) / this.#scale;
    const summary = await summarise(messages, messages.length, window, options);
    return this.#shorterOf(messages, summary, { method: "summary", fixed: 0, emit: options.emit });
  }

  /** Reports the change if `after` is shorter. `fixed` is the size of the rest of a request. */
  #shorterOf(before: Messages, after: Messages, { method, fixed, emit }: Shortening): Messages {
    const tokens_before = fixed + this.#tokensOf(before);
    const tokens_after = fixed + this.#tokensOf(after);
    if (tokens_after >= tokens_before) return before;
    const messages = after.map((message) => flatten(message));
    emit({ type: "compacted", method, tokens_before, tokens_after, messages });
    return after;
  }

  /** Cuts the tool results before the index `end`, oldest first, until `excess` tokens are saved. */
  #cutResults(messages: Messages, end: number, excess: number, skillTexts: readonly string[]): Message[] {
    return messages.map((message, index) => {
      if (excess <= 0 || index >= end || message.role !== "tool") return message;
      const whole = textOf(message);
      if (skillTexts.some((text) => whole.includes(text))) return message;
      const tokens = estimateTokens(whole);
      const fitting = Math.floor(whole.length * (1 - (excess + estimateTokens(CUT_NOTE) + 1) / tokens));
      const cut = whole.slice(0, Math.max(KEPT_CHARACTERS, fitting)).toWellFormed() + CUT_NOTE;
      const shorter = { ...message, parts: textParts(cut) };
      const saved = this.#tokensOf([message]) - this.#tokensOf([shorter]);
      excess -= Math.max(0, saved);
      return saved > 0 ? shorter : message;
    });
  }

  #tokensOf(messages: Messages): number {
    return sum(messages.map((message) => this.#messageTokens.getOrInsertComputed(message, tokensOfMessage)));
  }
}

function tokensOfMessage(message: Message): number {
  const calls = callsOf(message).map(({ type: _, echo: __, ...call }) => call);
  const text = textOf(message) + (calls.length > 0 ? JSON.stringify(calls) : "");
  return estimateTokens(text) + imagesOf(message).length * TOKENS_PER_IMAGE + TOKENS_PER_MESSAGE;
}

function tokensOfTool({ name, description, parameters }: ToolSpec): number {
  return estimateTokens(name + description + JSON.stringify(parameters)) + TOKENS_PER_MESSAGE;
}

/** Replaces the messages before the index `end` with the model's summary of them, and the skills that they loaded. */
async function summarise(messages: Messages, end: number, window: number, options: SummaryOptions) {
  const { skillTexts, summariser, signal } = options;
  const earlier = messages.slice(0, end);
  // A lone message is an earlier summary, and summarising it again would only lose more.
  if (earlier.length < 2) return messages;
  const skills = skillTexts.filter((text) => earlier.some((message) => textOf(message).includes(text)));
  let transcript = earlier.map(asLine).join("\n");
  for (const skill of skills) transcript = transcript.replaceAll(skill, "");
  const isLarge = (await summariser.profile(signal)).contextWindow === undefined || window > 32_768;
  const maxOutputTokens = isLarge ? undefined : Math.min(SUMMARY_TOKENS, Math.floor(window / 8));

  // The turns may not fit in one request, so they are summarised in parts of about half a window.
  const partLength = Math.ceil(transcript.length * Math.min(1, window / 2 / estimateTokens(transcript)));
  let summary = "";
  for (let start = 0; start < transcript.length; start += partLength) {
    const part = transcript.slice(start, start + partLength).toWellFormed();
    const asked = textMessage("user", summary && `Summary so far: ${summary}`, part, SUMMARY_TASK);
    const reply = await summariser.complete({ messages: [asked], maxOutputTokens }, { signal });
    summary = textOf(reply.message).trim() || summary;
  }
  if (summary === "") return messages;
  const summarised = textMessage("user", ...skills, `Summary of the conversation so far:\n${summary}`);
  return [summarised, ...messages.slice(earlier.length)];
}

function asLine(message: Message): string {
  const calls = callsOf(message).map((call) => ` [${call.name} ${call.arguments}]`);
  return `${message.role}: ${textOf(message)}${calls.join("")}`;
}
