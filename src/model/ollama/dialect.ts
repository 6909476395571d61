/** What Ollama's native chat API accepts, and the request that follows from that. */
import {
  BOUND_KEYWORDS,
  COUNT_KEYWORDS,
  type JsonSchema,
  resolveReference,
} from "../../support/json_schema.ts";
import { isHelperCall, REASONING_ALLOWANCE } from "../backend.ts";
import { callsOf, imagesOf, type Message, reasoningFieldsOf, textOf } from "../message.ts";
import type { ModelRequest } from "../model.ts";
import type { OllamaModel } from "./models.ts";

function toWire(message: Message): object {
  const { role } = message;
  const content = textOf(message);
  if (role === "tool") return { role, content, tool_name: message.name, tool_call_id: message.toolCallId };
  const images = imagesOf(message).map(({ data }) => data);
  if (role !== "assistant") return { role, content, images: images.length > 0 ? images : undefined };
  const calls = callsOf(message);
  return {
    role,
    content,
    thinking: reasoningFieldsOf(message).reasoning,
    tool_calls: calls.length === 0 ? undefined : calls.map(({ id, name, arguments: text }) => ({
      id,
      function: { name, arguments: JSON.parse(text) },
    })),
  };
}

export function nativeBody(request: ModelRequest, name: string, model: OllamaModel, window: number): object {
  const { tools, schema, temperature, maxOutputTokens: cap } = request;
  const brief = model.thinks && isHelperCall(request);
  const alwaysThinks = name.includes("gpt-oss");
  const leastThinking = alwaysThinks ? "low" : false;
  return {
    model: name,
    messages: request.messages.map(toWire),
    tools: tools?.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters: simplifySchema(parameters) },
    })),
    format: schema && safeFormat(schema),
    think: brief ? leastThinking : undefined,
    options: {
      num_ctx: window,
      temperature,
      // Ollama's default of 1.1 steers a model away from the names and paths that it should copy.
      repeat_penalty: temperature === 0 ? 1 : undefined,
      num_predict: cap && cap + (alwaysThinks ? REASONING_ALLOWANCE : 0),
    },
    // By default Ollama drops the start of a long prompt, before or during the reply, and does not say so.
    truncate: false,
    shift: false,
    stream: true,
  };
}

/** Ollama drops these before the model sees a tool, so they are spelled out in the description. */
const DROPPED = ["default", "const", "format", "pattern", ...BOUND_KEYWORDS];

/** Rewrites a tool's parameters into the few keywords that Ollama keeps. */
function simplifySchema(schema: JsonSchema, root = schema, followed: string[] = []): JsonSchema {
  if (typeof schema !== "object") return {};
  const { $ref, ...own } = schema;
  if (typeof $ref === "string" && !followed.includes($ref)) {
    return simplifySchema({ ...resolveReference($ref, root), ...own }, root, [...followed, $ref]);
  }
  const simplify = (part: unknown): JsonSchema => simplifySchema(part as JsonSchema, root, followed);
  const notes = DROPPED.filter((key) => key in own).map((key) => `${key}: ${JSON.stringify(own[key])}`);
  const choices = own.anyOf ?? own.oneOf;
  return {
    type: own.type,
    description: notes.length === 0
      ? own.description
      : `${own.description ?? ""} (${notes.join(", ")})`.trim(),
    enum: own.enum,
    required: own.required,
    items: own.items && simplify(own.items),
    anyOf: Array.isArray(choices) ? choices.map(simplify) : undefined,
    properties: own.properties &&
      Object.fromEntries(Object.entries(own.properties).map(([name, part]) => [name, simplify(part)])),
  };
}

/** Ollama unrolls a count into its grammar, and its runner crashes when that makes the grammar too large. */
const LARGEST_COUNT = 100;

/** Removes the keywords that can crash Ollama. Callers still check replies against the full schema. */
function safeFormat(schema: JsonSchema): JsonSchema {
  const isRisky = (key: string, value: unknown): boolean =>
    key === "pattern"
      ? typeof value === "string"
      : COUNT_KEYWORDS.includes(key) && Number(value) > LARGEST_COUNT;
  return JSON.parse(JSON.stringify(schema, (key, value) => isRisky(key, value) ? undefined : value));
}
