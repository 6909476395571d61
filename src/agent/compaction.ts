import { callsOf, imagesOf, type Message, textMessage, textOf, textParts } from "../model/message.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import { estimateTokens, TOKENS_PER_IMAGE } from "../support/numbers.ts";

/** Chat templates wrap each message in a few tokens of their own. */
const TOKENS_PER_MESSAGE = 5;
const KEPT_CHARACTERS = 200;
const CUT_NOTE = "\n[Cut to fit the context window. Ask for a smaller part if you need more.]";
const SUMMARY_TOKENS = 400;
const SUMMARY_TASK =
  "Summarise this conversation for the assistant that will continue it. Keep names, numbers, " +
  "file paths, decisions, and what the user wants. Write only the summary.";

export interface Compaction {
  messages: readonly Message[];
  /** The user's message that began the current turn. It stays whole. */
  task: Message;
  /** Instructions of loaded skills. They stay whole. */
  skillTexts: readonly string[];
  /** Stop once the messages take no more tokens than this. */
  target: number;
}

/** A message never changes, and the whole history is counted several times a step. */
const messageTokens = new WeakMap<Message, number>();

function tokensOfMessage(message: Message): number {
  if (!messageTokens.has(message)) {
    const calls = callsOf(message).map(({ type: _, echo: __, ...call }) => call);
    const text = textOf(message) + (calls.length > 0 ? JSON.stringify(calls) : "");
    messageTokens.set(message, estimateTokens(text) + imagesOf(message).length * TOKENS_PER_IMAGE);
  }
  return messageTokens.get(message)!;
}

export function tokensOf(messages: readonly Message[], tools: readonly ToolSpec[] = []): number {
  const ofTools = tools.map((tool) =>
    estimateTokens(tool.name + tool.description + JSON.stringify(tool.parameters))
  );
  return messages.map(tokensOfMessage).concat(ofTools).reduce(
    (sum, tokens) => sum + tokens + TOKENS_PER_MESSAGE,
    0,
  );
}

/** Cuts tool results, oldest first. The newest, which the model has not seen, only if `includeNewest`. */
export function shrinkResults(
  { messages, skillTexts, target }: Compaction,
  includeNewest: boolean,
): Message[] {
  const end = includeNewest ? messages.length : messages.findLastIndex(({ role }) => role !== "tool");
  let excess = tokensOf(messages) - target;
  return messages.map((message, index) => {
    if (excess <= 0 || index >= end || message.role !== "tool") return message;
    const whole = textOf(message);
    if (skillTexts.some((text) => whole.includes(text))) return message;
    const tokens = estimateTokens(whole);
    const fitting = Math.floor(whole.length * (1 - (excess + estimateTokens(CUT_NOTE) + 1) / tokens));
    const cut = whole.slice(0, Math.max(KEPT_CHARACTERS, fitting)).toWellFormed() + CUT_NOTE;
    const shorter = { ...message, parts: textParts(cut) };
    const saved = tokensOf([message]) - tokensOf([shorter]);
    excess -= Math.max(0, saved);
    return saved > 0 ? shorter : message;
  });
}

/** Replaces the turns before the task with the model's summary of them, and the skills that they loaded. */
export async function summariseEarlierTurns(
  { messages, task, skillTexts }: Compaction,
  model: Model,
  window: number,
  signal: AbortSignal,
): Promise<Message[]> {
  const earlier = messages.slice(0, messages.indexOf(task));
  // A lone message is an earlier summary, and summarising it again would only lose more.
  if (earlier.length < 2) return [...messages];
  const skills = skillTexts.filter((text) => earlier.some((message) => textOf(message).includes(text)));
  const transcript = skills.reduce(
    (text, skill) => text.replaceAll(skill, ""),
    earlier.map(asLine).join("\n"),
  );

  // The turns may not fit in one request, so the summary rolls over parts of about half a window.
  const partLength = Math.ceil(transcript.length * Math.min(1, window / 2 / estimateTokens(transcript)));
  let summary = "";
  for (let start = 0; start < transcript.length; start += partLength) {
    const part = transcript.slice(start, start + partLength).toWellFormed();
    const content = `${summary && `Summary so far: ${summary}\n\n`}${part}\n\n${SUMMARY_TASK}`;
    const maxOutputTokens = (await model.profile(signal)).contextWindow === undefined || window > 32_768
      ? undefined
      : Math.min(SUMMARY_TOKENS, Math.floor(window / 8));
    const reply = await model.complete({ messages: [textMessage("user", content)], maxOutputTokens }, {
      signal,
    });
    summary = textOf(reply.message).trim() || summary;
  }
  const summarised = textMessage("user", ...skills, `Summary of the conversation so far:\n${summary}`);
  return [summarised, ...messages.slice(earlier.length)];
}

function asLine(message: Message): string {
  const calls = callsOf(message).map((call) => ` [${call.name} ${call.arguments}]`);
  return `${message.role}: ${textOf(message)}${calls.join("")}`;
}
