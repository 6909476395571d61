import { parseJson } from "../../support/json.ts";
import { type Exchange, isSideJob, REASONING_ALLOWANCE } from "../backend.ts";
import { piecesOf, readBody } from "../body.ts";
import { headersOf, type ProviderConfig } from "../config.ts";
import { Refusal, Unreachable } from "../failures.ts";
import { callsOf, imagesOf, type Message, reasoningEchoOf, textOf } from "../message.ts";
import type { ModelRequest } from "../model.ts";
import type { CallPiece, ReplyBuilder } from "../reply_builder.ts";
import { nativeUrl, type OllamaModel } from "./models.ts";
import { safeFormat, simplifySchema } from "./tool_schema.ts";

interface Line {
  message?: { content?: string; thinking?: string; tool_calls?: CallPiece[] };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
  error?: unknown;
}

function toWire(message: Message): object {
  const [role, content, calls] = [message.role, textOf(message), callsOf(message)];
  if (message.role === "tool") {
    return { role, content, tool_name: message.name, tool_call_id: message.toolCallId };
  }
  const images = imagesOf(message).map(({ data }) => data);
  if (message.role !== "assistant") return { role, content, images: images.length > 0 ? images : undefined };
  return {
    role,
    content,
    thinking: reasoningEchoOf(message).reasoning,
    tool_calls: calls.length === 0 ? undefined : calls.map(({ id, name, arguments: text }) => ({
      id,
      function: { name, arguments: JSON.parse(text) },
    })),
  };
}

export function nativeBody(request: ModelRequest, name: string, model: OllamaModel, window: number): object {
  const { tools, schema, temperature, maxOutputTokens: cap } = request;
  const brief = model.thinks && isSideJob(request);
  const alwaysThinks = name.includes("gpt-oss");
  return {
    model: name,
    messages: request.messages.map(toWire),
    tools: tools?.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters: simplifySchema(parameters) },
    })),
    format: schema && safeFormat(schema),
    think: brief ? alwaysThinks && "low" : undefined,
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

async function* linesOf(response: Response, heard: () => void): AsyncGenerator<string> {
  let partial = "";
  for await (const text of piecesOf(response, heard)) {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    yield* lines;
  }
  // Anything else is a line that was cut off, and the missing end is reported as that.
  if (parseJson(partial)) yield partial;
}

function readLine(line: Line, reply: ReplyBuilder, nextIndex: () => number): void {
  if (line.error) throw new Refusal(line.error);
  const { content, thinking, tool_calls = [] } = line.message ?? {};
  if (thinking) reply.addThought("reasoning", thinking);
  if (content) reply.addText(content);
  for (const call of tool_calls) reply.addCall({ ...call, index: nextIndex() });
  if (!line.done) return;
  reply.finishReason = line.done_reason || "stop";
  reply.usage = {
    input_tokens: line.prompt_eval_count ?? 0,
    output_tokens: line.eval_count ?? 0,
    cached_tokens: 0,
  };
}

/** One request to `/api/chat`, which unlike `/v1` takes a window size and reports errors in mid-stream. */
export async function nativeChat(config: ProviderConfig, body: object, exchange: Exchange): Promise<void> {
  const response = await fetch(nativeUrl(config, "chat"), {
    method: "POST",
    headers: { ...headersOf(config), "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: exchange.controller.signal,
  }).catch((error) => Promise.reject(new Unreachable(error)));
  if (!response.ok) throw new Refusal(await readBody(response), response);
  let calls = 0;
  for await (const line of linesOf(response, exchange.heard)) {
    if (line.trim() !== "") readLine(JSON.parse(line), exchange.reply, () => calls++);
  }
}
