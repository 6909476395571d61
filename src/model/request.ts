/** Rewrites a request into one that a dialect accepts. The conversation itself is left as it is. */
import { createHash } from "node:crypto";
import { isRecord, parseJson } from "../support/json.ts";
import type { JsonSchema } from "../support/json_schema.ts";
import type { Dialect } from "./dialect.ts";
import { imagesOf, type Message, textOf, textParts } from "./message.ts";
import type { ModelRequest } from "./model.ts";
import { fitSchema, fitTool } from "./schemas.ts";

export function fitRequest(request: ModelRequest, dialect: Dialect): ModelRequest {
  const told = dialect.enforcesSchema ? request : withSchemaInPrompt(request);
  const messages = withImagesFromUser(told.messages).map((message) => repairCalls(message, dialect));
  const asUser = (message: Message): Message =>
    message.role === "system" ? { ...message, role: "user" } : message;
  return {
    ...request,
    messages: dialect.alternates ? joinTurns(messages.map(asUser)) : messages,
    tools: request.tools?.map((tool) => fitTool(tool, dialect.toolSchema)),
    schema: request.schema && fitSchema(request.schema, dialect.replySchema),
  };
}

/** The note joins the last message, since some chat templates refuse two messages in a row from the user. */
export function withNote(request: ModelRequest, note: string): ModelRequest {
  const last = request.messages.at(-1);
  if (!last) return request;
  const noted = { ...last, parts: [...last.parts, ...textParts(note)] } as Message;
  return { ...request, messages: request.messages.with(-1, noted) };
}

/** A prompt that already quotes the schema or each of its fields, or shows one of its forms, needs no note. */
function withSchemaInPrompt(request: ModelRequest): ModelRequest {
  const { schema, messages } = request;
  if (!schema) return request;
  const prompt = messages.map(textOf).join("\n");
  const isShown = (form: JsonSchema): boolean =>
    isRecord(form.properties) && Object.keys(form.properties).every((name) => prompt.includes(`"${name}"`));
  const text = JSON.stringify(schema);
  const isTold = prompt.includes(text) || [schema, schema.anyOf].flat().filter(isRecord).some(isShown);
  return isTold ? request : withNote(request, `Reply with only JSON that fits this schema: ${text}`);
}

/** Providers refuse a whole conversation over one past call whose id, name or arguments they would not have written. */
function repairCalls(message: Message, { callId = /^/ }: Dialect): Message {
  const repairId = (id: string): string =>
    callId.test(id) ? id : `call_${createHash("sha256").update(id).digest("hex").slice(0, 20)}`;
  if (message.role === "tool") return { ...message, toolCallId: repairId(message.toolCallId) };
  if (message.role !== "assistant") return message;
  const parts = message.parts.map((part) => {
    if (part.type !== "tool_call") return part;
    const name = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    const args = isRecord(parseJson(part.arguments)) ? part.arguments : "{}";
    return { ...part, id: repairId(part.id), name, arguments: args };
  });
  return { ...message, parts };
}

/** Joins messages that follow one another from the same side. */
export function joinTurns(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const earlier = message.role !== "tool" && joined.at(-1)?.role === message.role
      ? joined.pop()!.parts
      : [];
    joined.push({ ...message, parts: [...earlier, ...message.parts] } as Message);
  }
  return joined;
}

/** Moves images from tool results to a user message after the last result, since most APIs accept them only there. */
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
