import type { Message, ToolSpec } from "../model/model.ts";
import { estimateTokens } from "../support/tokens.ts";

/** Chat templates wrap each message in a few tokens of their own. */
const TOKENS_PER_MESSAGE = 5;

export function tokensOf(messages: readonly Message[], tools: readonly ToolSpec[] = []): number {
  const texts = [
    ...messages.map((message) =>
      message.content +
      (message.role === "assistant" && message.toolCalls ? JSON.stringify(message.toolCalls) : "")
    ),
    ...tools.map((tool) => tool.name + tool.description + JSON.stringify(tool.parameters)),
  ];
  return texts.reduce((sum, text) => sum + estimateTokens(text) + TOKENS_PER_MESSAGE, 0);
}

/** Results for the calls that a cancelled or killed turn left open. Providers reject a history without them. */
export function missingResults(messages: readonly Message[]): Message[] {
  const index = messages.findLastIndex(({ role }) => role !== "tool");
  const last = messages[index];
  if (last?.role !== "assistant") return [];
  const answered = new Set(
    messages.slice(index).map((message) => message.role === "tool" && message.toolCallId),
  );
  return (last.toolCalls ?? []).filter(({ id }) => !answered.has(id)).map(({ id, name }) => ({
    role: "tool",
    toolCallId: id,
    name,
    content: "Interrupted: this call may or may not have taken effect.",
  }));
}

export function replaceText(messages: readonly Message[], from: string, to: string): Message[] {
  return messages.map((message) => ({ ...message, content: message.content.replaceAll(from, () => to) }));
}
