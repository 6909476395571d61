import { callsOf, type Part, type TextPart } from "../message.ts";
import type { Model, ModelReply, ToolSpec } from "../model.ts";
import { splitCalls } from "./calls.ts";
import { AnswerStream } from "./stream.ts";
import { splitThoughts } from "./thoughts.ts";

/** A model whose reasoning and calls arrive as parts of their own, even when its server left them in the text. */
export function readingMarkup(model: Model): Model {
  return {
    ...model,
    async complete(request, options = {}) {
      const { tools = [] } = request;
      const open = (): AnswerStream => new AnswerStream(tools.length > 0, options.onText);
      let stream = open();
      const raw = await model.complete(request, {
        ...options,
        onText: (text) => stream.add(text),
        onRetry(error, waitMs) {
          stream = open();
          options.onRetry?.(error, waitMs);
        },
      });
      const reply = readMarkup(raw, tools);
      stream.end(reply.message.parts.map((part) => part.type === "text" ? part.text : "").join(""));
      return reply;
    },
  };
}

function readMarkup(reply: ModelReply, tools: readonly ToolSpec[]): ModelReply {
  const parts = reply.message.parts.flatMap((part) => part.type === "text" ? withoutThoughts(part) : part);
  const read = { ...reply, message: { ...reply.message, parts } };
  if (tools.length === 0 || callsOf(read.message).length > 0) return read;
  // A model may also write its call before it closes its reasoning. That counts only if it then says nothing.
  const silent = reply.finishReason !== "length" &&
    parts.every((part) => part.type !== "text" || part.text.trim() === "");
  const withCalls = parts.flatMap((part): Part[] => {
    if (part.type === "tool_call" || (part.type === "reasoning" && !silent)) return [part];
    const { text, calls } = splitCalls(part.text, tools);
    return [...part.type === "reasoning" ? [part] : text === "" ? [] : [{ ...part, text }], ...calls];
  });
  const message = { ...reply.message, parts: withCalls };
  if (callsOf(message).length === 0) return read;
  const finishReason = reply.finishReason === "stop" ? "tool_calls" : reply.finishReason;
  return { ...reply, message, finishReason, printedCalls: true };
}

function withoutThoughts(part: TextPart): Part[] {
  const { thought, answer } = splitThoughts(part.text);
  return [
    ...thought === "" ? [] : [{ type: "reasoning" as const, text: thought }],
    ...answer === "" ? [] : [{ ...part, text: answer }],
  ];
}
