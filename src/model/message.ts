/** A message of a conversation, as a list of typed parts. */
/** Provider-specific fields of a part, such as a signature, which must be sent back with it in later requests. */
export type ProviderFields = Record<string, unknown>;

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, so possibly invalid. Never empty. */
  arguments: string;
}

export type TextPart = { type: "text"; text: string; echo?: ProviderFields };
export type ReasoningPart = { type: "reasoning"; text: string; echo?: ProviderFields };
export type CallPart = ToolCall & { type: "tool_call"; echo?: ProviderFields };
/** `data` is base64. */
export type ImagePart = { type: "image"; mediaType: string; data: string };
/** What a model writes. */
export type Part = TextPart | ReasoningPart | CallPart;

export interface AssistantMessage {
  role: "assistant";
  parts: Part[];
}

export type Message =
  | { role: "system" | "user"; parts: (TextPart | ImagePart)[] }
  | AssistantMessage
  | { role: "tool"; toolCallId: string; name: string; parts: (TextPart | ImagePart)[] };

export function textParts(...texts: (string | undefined)[]): TextPart[] {
  return texts.flatMap((text) => text ? [{ type: "text", text }] : []);
}

export function textMessage(
  role: "system" | "user" | "assistant",
  ...texts: (string | undefined)[]
): Message {
  return { role, parts: textParts(...texts) };
}

export function resultMessage({ id, name }: ToolCall, text: string, images: ImagePart[] = []): Message {
  return { role: "tool", toolCallId: id, name, parts: [...textParts(text), ...images] };
}

/** The text parts, as paragraphs. Reasoning is not text. */
export function textOf({ parts }: Message): string {
  return parts.filter((part) => part.type === "text").map(({ text }) => text).join("\n\n");
}

export function imagesOf({ parts }: Message): ImagePart[] {
  return parts.filter((part) => part.type === "image");
}

export function dataUrl({ mediaType, data }: ImagePart): string {
  return `data:${mediaType};base64,${data}`;
}

export function callsOf({ parts }: { parts: readonly (Part | ImagePart)[] }): CallPart[] {
  return parts.filter((part) => part.type === "tool_call");
}

export function newCallId(): string {
  return `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 20)}`;
}

/** What the providers attached to a message's reasoning. Each API takes back only the field that it gave. */
export interface ReasoningFields {
  reasoning_details?: Record<string, unknown>[];
  reasoning?: string;
  reasoning_content?: string;
  response_items?: unknown[];
}

export function reasoningFieldsOf({ parts }: Message): ReasoningFields {
  return Object.assign({}, ...parts.map((part) => part.type === "reasoning" && part.echo));
}

export function reasoningPart(echo: ReasoningFields): ReasoningPart {
  return { type: "reasoning", text: echo.reasoning ?? echo.reasoning_content ?? "", echo: { ...echo } };
}
