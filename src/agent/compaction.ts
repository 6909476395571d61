import type { Message, Model } from "../model/model.ts";
import { estimateTokens } from "../support/tokens.ts";
import { tokensOf } from "./history.ts";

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

/** Cuts tool results, oldest first. The newest, which the model has not seen, only if `includeNewest`. */
export function shrinkResults(
  { messages, skillTexts, target }: Compaction,
  includeNewest: boolean,
): Message[] {
  const end = includeNewest ? messages.length : messages.findLastIndex(({ role }) => role !== "tool");
  let excess = tokensOf(messages) - target;
  return messages.map((message, index) => {
    if (excess <= 0 || index >= end || message.role !== "tool") return message;
    if (skillTexts.some((text) => message.content.includes(text))) return message;
    const tokens = estimateTokens(message.content);
    const fitting = Math.floor(
      message.content.length * (1 - (excess + estimateTokens(CUT_NOTE) + 1) / tokens),
    );
    const content = message.content.slice(0, Math.max(KEPT_CHARACTERS, fitting)).toWellFormed() + CUT_NOTE;
    if (content.length >= message.content.length) return message;
    excess -= tokens - estimateTokens(content);
    return { ...message, content };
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
  const skills = skillTexts.filter((text) => earlier.some(({ content }) => content.includes(text)));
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
    const reply = await model.complete({ messages: [{ role: "user", content }], maxOutputTokens }, {
      signal,
    });
    summary = reply.message.content.trim() || summary;
  }
  const content = [...skills, `Summary of the conversation so far:\n${summary}`].join("\n\n");
  return [{ role: "user", content }, ...messages.slice(earlier.length)];
}

function asLine(message: Message): string {
  const calls = message.role === "assistant" ? message.toolCalls ?? [] : [];
  return `${message.role}: ${message.content}${
    calls.map((call) => ` [${call.name} ${call.arguments}]`).join("")
  }`;
}
