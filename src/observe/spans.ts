import {
  type Attributes,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from "@opentelemetry/api";
import type { FlatAssistantMessage } from "../model/flat.ts";
import type { Usage } from "../model/model.ts";
import { parseJson } from "../support/json.ts";
import type { Masker } from "../support/masker.ts";
import type { TaskRecord, ToolCallRecord } from "./task_record.ts";

const AGENT_NAME = "agent";

function usageAttributes(usage: Usage): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage.input_tokens,
    "gen_ai.usage.output_tokens": usage.output_tokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
    "agent.cost": usage.cost,
  };
}

function outputMessages({ content, toolCalls = [] }: FlatAssistantMessage, finish_reason: string): string {
  const parts = [
    ...content === "" ? [] : [{ type: "text", content }],
    ...toolCalls.map((call) => ({ type: "tool_call", ...call, arguments: parseJson(call.arguments) })),
  ];
  return JSON.stringify([{ role: "assistant", parts, finish_reason }]);
}

/** A failure's message may quote the prompt, so only its type is reported. */
function end(span: Span, at: number, errorType?: string): void {
  if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: SpanStatusCode.ERROR });
  span.end(at);
}

/** Reports a finished task as one trace that follows the GenAI semantic conventions. Content goes only through a masker. */
export function emitSpans(tracer: Tracer, task: TaskRecord, masker: Masker | false): void {
  const { start, done } = task;
  const model = { "gen_ai.provider.name": start.provider, "gen_ai.request.model": start.model };
  const open = (
    name: string,
    at: number,
    attributes: Attributes,
    content: Attributes,
    parent?: Span,
  ): Span => {
    const [operation] = name.split(" ");
    return tracer.startSpan(name, {
      kind: operation === "chat" ? SpanKind.CLIENT : SpanKind.INTERNAL,
      startTime: Math.max(at, start.at),
      attributes: {
        "gen_ai.operation.name": operation,
        "gen_ai.conversation.id": start.conversation,
        ...attributes,
        ...masker && masker.hide(content),
      },
    }, parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT);
  };

  const root = open(`invoke_agent ${AGENT_NAME}`, start.at, {
    ...model,
    "gen_ai.agent.name": AGENT_NAME,
    "agent.outcome": done.outcome,
    "agent.skills_loaded": done.skills_loaded,
  }, {
    "gen_ai.input.messages": JSON.stringify([{
      role: "user",
      parts: [{ type: "text", content: start.prompt }],
    }]),
    "gen_ai.output.messages": outputMessages({ role: "assistant", content: done.answer ?? "" }, done.outcome),
  });
  for (const moment of task.moments) {
    const attributes = moment.type === "retry"
      ? { "error.type": moment.kind, "agent.wait_ms": moment.wait_ms }
      : { "agent.skill": moment.skill, "agent.tokens": moment.tokens };
    root.addEvent(moment.type, attributes, moment.at);
  }

  const toolSpans = new Map<ToolCallRecord | undefined, Span>();
  for (const call of task.toolCalls) {
    const { name, result } = call;
    const span = open(`execute_tool ${name}`, call.at, {
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": call.id,
      "gen_ai.tool.type": "function",
      "agent.skill": call.skill,
    }, {
      "gen_ai.tool.call.arguments": JSON.stringify(call.arguments),
      "gen_ai.tool.call.result": result?.content,
    }, toolSpans.get(call.within) ?? root);
    toolSpans.set(call, span);
    end(span, (result ?? done).at, result?.ok ? undefined : result ? "tool_error" : "interrupted");
  }

  for (const { at, duration_ms, usage, purpose, finish_reason, reply, tool } of task.modelCalls) {
    const attributes = {
      ...model,
      ...usageAttributes(usage),
      "gen_ai.response.finish_reasons": [finish_reason],
      "agent.purpose": purpose,
    };
    const content = { "gen_ai.output.messages": reply && outputMessages(reply, finish_reason) };
    end(open(`chat ${start.model}`, at - duration_ms, attributes, content, toolSpans.get(tool) ?? root), at);
  }

  // A call that fails has no event of its own. It began when the last thing before it ended.
  if (done.error_kind && done.error_kind !== "input" && done.error_kind !== "internal") {
    const began = Math.max(task.modelCalls.at(-1)?.at ?? 0, task.toolCalls.at(-1)?.result?.at ?? 0);
    end(open(`chat ${start.model}`, began, model, {}, root), done.at, done.error_kind);
  }
  end(root, done.at, done.error_kind ?? (done.limit && `${done.limit}_limit`));
}
