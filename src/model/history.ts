import type { Message, ToolCall } from "./model.ts";

export function isJsonObject(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value);
  } catch {
    return false;
  }
}

function mendCall(call: ToolCall): ToolCall {
  return {
    id: call.id,
    name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
    arguments: isJsonObject(call.arguments) ? call.arguments : "{}",
  };
}

/**
 * Providers refuse a whole conversation over one past call with a malformed name or arguments, or with no
 * result. Models write the first two, and an interrupted turn leaves the third.
 */
export function mendHistory(messages: Message[]): Message[] {
  const mended: Message[] = [];
  let unanswered: ToolCall[] = [];
  const answerRest = (): void => {
    for (const { id, name } of unanswered.splice(0)) {
      mended.push({ role: "tool", toolCallId: id, name, content: "This call was interrupted." });
    }
  };
  for (const message of messages) {
    if (message.role === "tool") unanswered = unanswered.filter(({ id }) => id !== message.toolCallId);
    else answerRest();
    if (message.role === "assistant" && message.toolCalls?.length) {
      const toolCalls = message.toolCalls.map(mendCall);
      mended.push({ ...message, toolCalls });
      unanswered = [...toolCalls];
    } else mended.push(message);
  }
  answerRest();
  return mended;
}
