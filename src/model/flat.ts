/**
 * The flat form of a message, whose `content` is a string. It exists only where messages leave the program: in
 * events, saved files and the library's `Model`. Everything else uses the parts of `message.ts`.
 */
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../support/json.ts";
import { estimateTokens, TOKENS_PER_IMAGE } from "../support/numbers.ts";
import { withMarkupParsing } from "./markup/read.ts";
import {
  type AssistantMessage,
  type CallPart,
  callsOf,
  type ImagePart,
  imagesOf,
  type Message,
  type Part,
  reasoningFieldsOf,
  reasoningPart,
  textOf,
  textParts,
  type ToolCall,
} from "./message.ts";
import type { CallOptions, Model, ModelReply, ModelRequest } from "./model.ts";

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
  // A program may edit `content` or `toolCalls` without knowing of `parts`, which are then out of date.
  const agree = parts && JSON.stringify(fieldsOf({ role: "assistant", parts })) === JSON.stringify(fields);
  return { role: "assistant", parts: agree ? parts : partsOf(flat) };
}

function fieldsOf(message: AssistantMessage): FlatAssistantMessage {
  const toolCalls = callsOf(message).map(({ type: _, echo: __, ...call }) => call);
  const echo: Record<string, unknown> = { ...reasoningFieldsOf(message) };
  return {
    role: "assistant",
    content: textOf(message),
    ...toolCalls.length > 0 && { toolCalls },
    ...Object.keys(echo).length > 0 && { reasoning: "opaque" in echo ? echo.opaque : echo },
  };
}

function partsOf({ content, toolCalls = [], reasoning }: FlatAssistantMessage): Part[] {
  // A custom `Model` may put any JSON in `reasoning`, not only an object.
  const echo = isRecord(reasoning) ? reasoning : { opaque: reasoning };
  return [
    ...reasoning === undefined ? [] : [reasoningPart(echo)],
    ...textParts(content),
    ...toolCalls.map((call): CallPart => ({ type: "tool_call", ...call })),
  ];
}

/** Measures the flat form, which is close to what is sent to a provider. */
export function estimateRequestTokens({ messages, tools }: { messages: Message[]; tools?: unknown }): number {
  const texts = messages.map((message) => ({ ...flatten(message), images: undefined }));
  return estimateTokens(JSON.stringify([texts, tools])) +
    messages.flatMap(imagesOf).length * TOKENS_PER_IMAGE;
}

export type FlatRequest = Omit<ModelRequest, "messages"> & { messages: FlatMessage[] };
export type FlatReply = Omit<ModelReply, "message"> & { message: FlatAssistantMessage };

/** The `Model` that the library documents. */
export interface FlatModel extends Omit<Model, "complete"> {
  complete(request: FlatRequest, options?: CallOptions): Promise<FlatReply>;
}

export function toFlatModel(model: Model): FlatModel {
  return {
    ...model,
    async complete(request, options) {
      const messages = request.messages.map((message) => unflatten(message));
      const reply = await model.complete({ ...request, messages }, options);
      return { ...reply, message: flatten(reply.message) };
    },
  };
}

export function fromFlatModel(model: FlatModel): Model {
  return withMarkupParsing({
    provider: model.provider,
    name: model.name,
    profile: (signal) => model.profile(signal),
    async complete(request, options) {
      const messages = request.messages.map((message) => flatten(message));
      const reply = await model.complete({ ...request, messages }, options);
      return { ...reply, message: unflatten(reply.message) };
    },
  });
}
