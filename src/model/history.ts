import { isRecord, parseJson } from "../support/json.ts";
import type { CallPart, Message } from "./message.ts";

export function isJsonObject(text: string): boolean {
  return isRecord(parseJson(text));
}

function repairCall(call: CallPart): CallPart {
  return {
    ...call,
    name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
    arguments: isJsonObject(call.arguments) ? call.arguments : "{}",
  };
}

/** Providers refuse a whole conversation over one past call whose name or arguments the model got wrong. */
export function repairHistory(messages: Message[]): Message[] {
  return messages.map((message) =>
    message.role === "assistant"
      ? {
        ...message,
        parts: message.parts.map((part) => part.type === "tool_call" ? repairCall(part) : part),
      }
      : message
  );
}
