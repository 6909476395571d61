/** The requests and replies of the Chat Completions API, which nearly every server speaks. */
import type { Dialect } from "../dialect.ts";
import {
  callsOf,
  dataUrl,
  imagesOf,
  type Message,
  type ReasoningFields,
  reasoningFieldsOf,
  textOf,
} from "../message.ts";
import type { Logprob, ModelRequest } from "../model.ts";
import { ProviderError } from "../provider_error.ts";
import type { CallPiece, ReplyBuilder } from "../reply_builder.ts";

/** Some servers send typed blocks where OpenAI sends a string. Mistral's reasoning is such a block. */
type Content = string | { type?: string; text?: string; refusal?: string; thinking?: Content } | Content[];

interface Delta extends ReasoningFields {
  content?: Content | null;
  refusal?: string | null;
  /** `extra_content` holds Gemini's signature, without which it refuses the next request. */
  tool_calls?: (CallPiece & { extra_content?: unknown; provider_specific_fields?: unknown })[] | null;
}

/** A streamed chunk has `delta`; a whole completion has `message`. */
export interface ChatChunk {
  choices?: {
    delta?: Delta;
    message?: Delta;
    logprobs?: { content?: Logprob[] | null } | null;
    finish_reason?: string | null;
    error?: unknown;
  }[];
  usage?: ChatUsage | null;
}

interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
  /** The remaining fields are OpenRouter's. "BYOK" means that the user brought their own upstream key. */
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

function toWire(message: Message, { takesReasoning }: Dialect): object {
  const { role } = message;
  const content = textOf(message);
  if (role === "tool") return { role, tool_call_id: message.toolCallId, content };
  const images = imagesOf(message).map(dataUrl).map((url) => ({ type: "image_url", image_url: { url } }));
  if (images.length > 0) return { role, content: [{ type: "text", text: content }, ...images] };
  if (role !== "assistant") return { role, content };
  const calls = callsOf(message).map(({ id, name, arguments: args, echo }) => ({
    ...takesReasoning && echo,
    id,
    type: "function",
    function: { name, arguments: args },
  }));
  const { reasoning, reasoning_content, reasoning_details } = takesReasoning
    ? reasoningFieldsOf(message)
    : {};
  return {
    role,
    content,
    tool_calls: calls.length > 0 ? calls : undefined,
    // The details hold the same text, with its signature.
    ...reasoning_details ? { reasoning_details } : { reasoning },
    reasoning_content,
  };
}

export function chatBody(request: ModelRequest, dialect: Dialect): Record<string, unknown> {
  const { tools, schema, temperature, maxOutputTokens } = request;
  const body: Record<string, unknown> = {
    model: dialect.model,
    messages: request.messages.map((message) => toWire(message, dialect)),
    stream: true,
    stream_options: { include_usage: true },
  };
  if (tools?.length) {
    body.tools = tools.map((tool) => ({ type: "function", function: tool }));
    if (dialect.toolsNeedNoReasoning) body.reasoning_effort = "none";
  }
  if (schema) body.response_format = { type: "json_schema", json_schema: { name: "reply", schema } };
  if (request.logprobs) body.logprobs = true;
  if (temperature !== undefined) body.temperature = temperature;
  if (maxOutputTokens !== undefined) body[dialect.capField] = maxOutputTokens;
  return body;
}

/** The kinds of detail that arrive in pieces, and the field that holds the piece. */
const PIECE_FIELDS = new Map<unknown, string>([["reasoning.text", "text"], ["reasoning.summary", "summary"]]);

/** Reasoning arrives in pieces with its signature last, and the provider wants it back as one entry. */
function addDetails(details: Record<string, unknown>[], pieces: Record<string, unknown>[]): void {
  for (const piece of pieces) {
    const last = details.at(-1);
    const field = PIECE_FIELDS.get(piece.type);
    const continues = field && last && last.type === piece.type && (piece.index ?? last.index) === last.index;
    if (!continues) details.push({ ...piece });
    else {
      const text = `${last[field] ?? ""}${piece[field] ?? ""}`;
      for (const [key, value] of Object.entries(piece)) if (value) last[key] ||= value;
      last[field] = text;
    }
  }
}

function addContent(content: Content | null | undefined, reply: ReplyBuilder, isThought = false): void {
  if (Array.isArray(content)) content.forEach((block) => addContent(block, reply, isThought));
  else if (typeof content === "string") {
    if (isThought) reply.addThought("reasoning", content);
    else reply.addText(content);
  } else if (content) {
    const thinks = isThought || /think|reason/.test(content.type ?? "");
    addContent(content.thinking ?? content.text ?? content.refusal, reply, thinks);
  }
}

/** What the upstream provider bills to the user's own key. Without such a key, `cost` already includes it. */
function upstreamCost({ cost = 0, is_byok, cost_details }: ChatUsage): number {
  const upstream = Number(cost_details?.upstream_inference_cost) || 0;
  // With the user's key, `cost` is at most a fee of a few percent. Half leaves room for rounding and discounts.
  return (is_byok ?? cost < upstream / 2) ? upstream : 0;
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
    throw new ProviderError(choice.error ?? "the reply ended in an error");
  }
  const delta = choice.delta ?? choice.message ?? {};
  addContent(delta.content || delta.refusal, reply);
  if (delta.reasoning) reply.addThought("reasoning", delta.reasoning);
  if (delta.reasoning_content) reply.addThought("reasoning_content", delta.reasoning_content);
  if (delta.reasoning_details) addDetails(reply.reasoning.reasoning_details ??= [], delta.reasoning_details);
  delta.tool_calls?.forEach(({ extra_content, provider_specific_fields, ...call }, index) => {
    const echo = extra_content || provider_specific_fields
      ? { extra_content, provider_specific_fields }
      : undefined;
    reply.addCall({ ...call, index: choice.delta ? call.index : index, echo });
  });
  for (const token of choice.logprobs?.content ?? []) reply.logprobs.push(token);
  if (choice.finish_reason) reply.finishReason = choice.finish_reason;
}
