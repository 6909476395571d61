import { isRecord, parseJson } from "../support/json.ts";
import { type CallPart, imagesOf, type Message, textOf, textParts } from "./message.ts";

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

/** Most APIs take pictures only from the user, and no message between the results of one reply. */
function withImagesFromUser(messages: Message[]): Message[] {
  const waiting: Message[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role !== "tool") return [message];
    waiting.push(message);
    const images = messages[index + 1]?.role === "tool" ? [] : waiting.splice(0).flatMap(imagesOf);
    const result = { ...message, parts: textParts(textOf(message)) };
    const parts = [...textParts("The pictures in those results:"), ...images];
    return images.length > 0 ? [result, { role: "user", parts }] : [result];
  });
}

/** Providers refuse a whole conversation over one past call whose name or arguments the model got wrong. */
export function repairHistory(messages: Message[]): Message[] {
  return withImagesFromUser(messages).map((message) =>
    message.role === "assistant"
      ? {
        ...message,
        parts: message.parts.map((part) => part.type === "tool_call" ? repairCall(part) : part),
      }
      : message
  );
}
