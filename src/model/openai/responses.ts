import type { Response, ResponseStreamEvent } from "openai/resources/responses/responses";
import { Refusal } from "../failures.ts";
import type { Message, ModelRequest } from "../model.ts";
import { reasoningOf, type ReplyBuilder } from "../reply_builder.ts";

export type ResponsesEvent = ResponseStreamEvent | Response;

function toItems(message: Message): unknown[] {
  const { role, content } = message;
  if (message.role === "tool") {
    return [{ type: "function_call_output", call_id: message.toolCallId, output: content }];
  }
  if (message.role !== "assistant") return [{ role, content }];
  return [
    ...reasoningOf(message).response_items ?? [],
    ...content === "" ? [] : [{ role, content }],
    ...(message.toolCalls ?? []).map(({ id, ...call }) => ({ type: "function_call", call_id: id, ...call })),
  ];
}

export function responsesBody(request: ModelRequest, model: string): Record<string, unknown> {
  const { tools, schema } = request;
  return {
    model,
    input: request.messages.flatMap(toItems),
    // Strict mode, the default here, refuses schemas with optional properties.
    tools: tools?.length
      ? tools.map(({ name, description, parameters }) => ({
        type: "function",
        name,
        description,
        parameters,
        strict: false,
      }))
      : undefined,
    text: schema && { format: { type: "json_schema", name: "reply", schema, strict: false } },
    max_output_tokens: request.maxOutputTokens,
    // Nothing is kept on the server, so reasoning travels with the conversation.
    store: false,
    include: ["reasoning.encrypted_content"],
    stream: true,
  };
}

function readResponse(
  { output, usage, error, status, incomplete_details }: Response,
  reply: ReplyBuilder,
): void {
  if (error || status === "failed") throw new Refusal(error ?? "the reply ended in an error");
  const streamed = reply.begun;
  output.forEach((item, index) => {
    if (item.type === "reasoning") (reply.reasoning.response_items ??= []).push(item);
    if (item.type === "function_call") reply.addCall({ index, id: item.call_id, function: item });
    if (item.type === "message" && !streamed) {
      for (const part of item.content) reply.addText(part.type === "refusal" ? part.refusal : part.text);
    }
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
    case "response.output_text.delta":
    case "response.refusal.delta":
      return reply.addText(event.delta);
    case "response.completed":
    case "response.incomplete":
    case "response.failed":
      return readResponse(event.response, reply);
    case "error":
      throw new Refusal(event);
  }
}
