import { isCustom, type ProviderConfig } from "../config.ts";
import { Refusal } from "../failures.ts";
import type { AssistantMessage, Message, ModelRequest } from "../model.ts";
import { type CallPiece, type Reasoning, reasoningOf, type ReplyBuilder } from "../reply_builder.ts";
import type { Dialect } from "./dialect.ts";
import { type Charges, upstreamCost } from "./openrouter.ts";

interface Delta extends Reasoning {
  content?: string | null;
  refusal?: string | null;
  tool_calls?: CallPiece[] | null;
}

/** A streamed chunk has `delta`; a whole completion has `message`. */
export interface ChatChunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; error?: unknown }[];
  usage?:
    | {
      prompt_tokens?: number;
      completion_tokens?: number;
      prompt_tokens_details?: { cached_tokens?: number } | null;
    } & Charges
    | null;
}

function reasoningToReturn(message: AssistantMessage, config: ProviderConfig): Reasoning {
  const { reasoning_details, reasoning_content, reasoning } = reasoningOf(message);
  if (config.provider === "ollama") return { reasoning };
  if (config.provider === "openrouter") return reasoning_details ? { reasoning_details } : { reasoning };
  return isCustom(config) ? { reasoning_details, reasoning_content } : {};
}

function toWire(message: Message, config: ProviderConfig): object {
  const { role, content } = message;
  if (message.role === "tool") return { role, tool_call_id: message.toolCallId, content };
  if (message.role !== "assistant") return { role, content };
  const calls = message.toolCalls?.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  return {
    role,
    content,
    tool_calls: calls?.length ? calls : undefined,
    ...reasoningToReturn(message, config),
  };
}

export function chatBody(
  request: ModelRequest,
  config: ProviderConfig,
  dialect: Dialect,
): Record<string, unknown> {
  const { tools, schema, temperature, maxOutputTokens } = request;
  const body: Record<string, unknown> = {
    model: config.model,
    messages: request.messages.map((message) => toWire(message, config)),
    stream: true,
    stream_options: { include_usage: true },
  };
  if (tools?.length) {
    body.tools = tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    }));
    if (dialect.toolsNeedNoReasoning) body.reasoning_effort = "none";
  }
  if (schema) body.response_format = { type: "json_schema", json_schema: { name: "reply", schema } };
  if (temperature !== undefined) body.temperature = temperature;
  if (maxOutputTokens !== undefined) body[dialect.capField] = maxOutputTokens;
  return body;
}

/** Text arrives in pieces and its signature last; the provider wants them back as one entry. */
function addDetails(details: Record<string, unknown>[], pieces: Record<string, unknown>[]): void {
  for (const piece of pieces) {
    const last = details.at(-1);
    const continues = piece.type === "reasoning.text" && last?.type === piece.type &&
      (piece.index ?? last.index) === last.index;
    if (!continues) details.push({ ...piece });
    else {
      const text = `${last.text ?? ""}${piece.text ?? ""}`;
      for (const [key, value] of Object.entries(piece)) if (value) last[key] ||= value;
      last.text = text;
    }
  }
}

export function readChatChunk({ choices, usage }: ChatChunk, reply: ReplyBuilder): void {
  if (usage) {
    reply.usage = {
      input_tokens: usage.prompt_tokens ?? 0,
      output_tokens: usage.completion_tokens ?? 0,
      cached_tokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
    };
    if (typeof usage.cost === "number") reply.usage.cost = usage.cost + upstreamCost(usage);
  }
  const choice = choices?.[0];
  if (!choice) return;
  if (choice.error || choice.finish_reason === "error") {
    throw new Refusal(choice.error ?? "the reply ended in an error");
  }
  const delta = choice.delta ?? choice.message ?? {};
  const text = delta.content || delta.refusal;
  if (typeof text === "string") reply.addText(text);
  if (delta.reasoning) reply.addThought("reasoning", delta.reasoning);
  if (delta.reasoning_content) reply.addThought("reasoning_content", delta.reasoning_content);
  if (delta.reasoning_details) addDetails(reply.reasoning.reasoning_details ??= [], delta.reasoning_details);
  delta.tool_calls?.forEach((call, index) => reply.addCall(choice.delta ? call : { ...call, index }));
  if (choice.finish_reason) reply.finishReason = choice.finish_reason;
}
