/** The requests of Ollama's native chat API. */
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
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
    format: schema,
    logprobs: request.logprobs,
    think: brief ? leastThinking : undefined,
    options: {
      num_ctx: model.inCloud ? undefined : window,
      temperature,
      // Older versions default to 1.1, which harms code, JSON, and the names and paths that a model should copy.
      repeat_penalty: model.setsRepeatPenalty ? undefined : 1,
      num_predict: cap && cap + (alwaysThinks ? REASONING_ALLOWANCE : 0),
    },
    // By default Ollama drops the start of a long prompt, before or during the reply, and does not say so.
    truncate: false,
    shift: false,
    stream: true,
  };
}
