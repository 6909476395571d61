/** The requests and replies of OpenAI's Responses API, which some of its reasoning models require. */
import type { Response, ResponseStreamEvent } from "openai/resources/responses/responses";
import type { Dialect } from "../dialect.ts";
import { dataUrl, imagesOf, type Message, type Part, type ReasoningFields, textOf } from "../message.ts";
import type { ModelRequest } from "../model.ts";
import { ProviderError } from "../provider_error.ts";
import type { ReplyBuilder } from "../reply_builder.ts";

export type ResponsesEvent = ResponseStreamEvent | Response;

function toItems(message: Message): unknown[] {
  if (message.role === "assistant") return message.parts.flatMap(partToItems);
  const text = textOf(message);
  if (message.role === "tool") {
    return [{ type: "function_call_output", call_id: message.toolCallId, output: text }];
  }
  const urls = imagesOf(message).map(dataUrl);
  const images = urls.map((image_url) => ({ type: "input_image", image_url, detail: "auto" }));
  const content = images.length > 0 ? [{ type: "input_text", text }, ...images] : text;
  return [{ role: message.role, content }];
}

function partToItems(part: Part): unknown[] {
  switch (part.type) {
    case "reasoning":
      return (part.echo as ReasoningFields | undefined)?.response_items ?? [];
    case "text":
      return [{ role: "assistant", content: part.text, phase: part.echo?.phase }];
    case "tool_call":
      return [{ type: "function_call", call_id: part.id, name: part.name, arguments: part.arguments }];
  }
}

export function responsesBody(request: ModelRequest, { model }: Dialect): Record<string, unknown> {
  const { tools, schema } = request;
  return {
    model,
    input: request.messages.flatMap(toItems),
    // Strict mode, the default here, refuses schemas with optional properties.
    tools: tools?.length ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
    text: schema && { format: { type: "json_schema", name: "reply", schema, strict: false } },
    max_output_tokens: request.maxOutputTokens,
    // Nothing is kept on the server, so reasoning travels with the conversation.
    store: false,
    include: ["reasoning.encrypted_content"],
    stream: true,
  };
}

function readResponse(response: Response, reply: ReplyBuilder): void {
  const { output, usage, error, status, incomplete_details } = response;
  if (error || status === "failed") throw new ProviderError(error ?? "the reply ended in an error");
  const streamed = reply.started;
  const streamedTexts = [...reply.texts];
  output.forEach((item, index) => {
    if (item.type === "reasoning") (reply.reasoning.response_items ??= []).push(item);
    if (item.type === "function_call") reply.addCall({ index, id: item.call_id, function: item });
    if (item.type !== "message") return;
    const part = streamedTexts.shift() ?? reply.beginText();
    // Without its phase, the model takes an earlier remark for a final answer, and stops early.
    if (item.phase) part.echo = { phase: item.phase };
    if (streamed) return;
    for (const piece of item.content) reply.addText(piece.type === "refusal" ? piece.refusal : piece.text);
  });
  if (usage) {
    const cached_tokens = usage.input_tokens_details?.cached_tokens ?? 0;
    reply.usage = { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens, cached_tokens };
  }
  if (status !== "incomplete") reply.finishReason = "stop";
  else reply.finishReason = incomplete_details?.reason === "content_filter" ? "content_filter" : "length";
}

export function readResponsesEvent(event: ResponsesEvent, reply: ReplyBuilder): void {
  if (!("type" in event)) return readResponse(event, reply);
  switch (event.type) {
    case "response.output_item.added":
      if (event.item.type === "message") reply.beginText();
      return;
    case "response.output_text.delta":
    case "response.refusal.delta":
      return reply.addText(event.delta);
    case "response.completed":
    case "response.incomplete":
    case "response.failed":
      return readResponse(event.response, reply);
    case "error":
      throw new ProviderError(event);
  }
}
