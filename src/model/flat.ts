/** Messages as they leave the program: in events, saved chats, recordings and the library's `Model`. */
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../support/json.ts";
import { estimateTokens, TOKENS_PER_IMAGE } from "../support/numbers.ts";
import {
  type AssistantMessage,
  type CallPart,
  callsOf,
  type ImagePart,
  imagesOf,
  type Message,
  type Part,
  reasoningEchoOf,
  reasoningPart,
  textOf,
  textParts,
  type ToolCall,
} from "./message.ts";

export interface FlatAssistantMessage {
  role: "assistant";
  content: string;
  toolCalls?: ToolCall[];
  /** Opaque JSON that the provider needs back, unedited, on later requests. */
  reasoning?: unknown;
  /** Present only where the fields above lose something, such as a signature on a call. */
  parts?: Part[];
}

export type FlatMessage =
  | { role: "system" | "user"; content: string; images?: ImagePart[] }
  | FlatAssistantMessage
  | { role: "tool"; toolCallId: string; name: string; content: string; images?: ImagePart[] };

export function flatten(message: AssistantMessage): FlatAssistantMessage;
export function flatten(message: Message): FlatMessage;
export function flatten(message: Message): FlatMessage {
  if (message.role !== "assistant") {
    const { parts: _, ...rest } = message;
    const images = imagesOf(message);
    return { ...rest, content: textOf(message), ...images.length > 0 && { images } };
  }
  const flat = fieldsOf(message);
  return isDeepStrictEqual(partsOf(flat), message.parts) ? flat : { ...flat, parts: message.parts };
}

export function unflatten(flat: FlatAssistantMessage): AssistantMessage;
export function unflatten(flat: FlatMessage): Message;
export function unflatten(flat: FlatMessage): Message {
  if (flat.role !== "assistant") {
    const { content, images = [], ...rest } = flat;
    return { ...rest, parts: [...textParts(content), ...images] };
  }
  const { parts, ...fields } = flat;
  // A program that edits `content` or `toolCalls` may not know of `parts`, and its edit must count.
  const agree = parts && JSON.stringify(fieldsOf({ role: "assistant", parts })) === JSON.stringify(fields);
  return { role: "assistant", parts: agree ? parts : partsOf(flat) };
}

function fieldsOf(message: AssistantMessage): FlatAssistantMessage {
  const toolCalls = callsOf(message).map(({ type: _, echo: __, ...call }) => call);
  const echo: Record<string, unknown> = { ...reasoningEchoOf(message) };
  return {
    role: "assistant",
    content: textOf(message),
    ...toolCalls.length > 0 && { toolCalls },
    ...Object.keys(echo).length > 0 && { reasoning: "opaque" in echo ? echo.opaque : echo },
  };
}

function partsOf({ content, toolCalls = [], reasoning }: FlatAssistantMessage): Part[] {
  // A program's own `Model` may keep any JSON there.
  const echo = isRecord(reasoning) ? reasoning : { opaque: reasoning };
  return [
    ...reasoning === undefined ? [] : [reasoningPart(echo)],
    ...textParts(content),
    ...toolCalls.map((call): CallPart => ({ type: "tool_call", ...call })),
  ];
}

export function estimateRequestTokens({ messages, tools }: { messages: Message[]; tools?: unknown }): number {
  const texts = messages.map((message) => ({ ...flatten(message), images: undefined }));
  return estimateTokens(JSON.stringify([texts, tools])) +
    messages.flatMap(imagesOf).length * TOKENS_PER_IMAGE;
}
