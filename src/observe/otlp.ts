/** Turns finished tasks into OpenTelemetry spans, and sends them to collectors. */
import { ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  type ReadableSpan,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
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
import { Masker } from "../support/masker.ts";
import { DELEGATE } from "../tools/builtin/names.ts";
import type { TaskRecord, ToolCallRecord } from "./task_record.ts";

export interface Collector {
  url: string;
  /** In the form of OTEL_EXPORTER_OTLP_HEADERS. */
  headers?: string;
}

export interface TraceOptions {
  collectors: Collector[];
  /** The share of tasks that are traced, from 0 to 1. */
  sampleRatio: number;
  protobuf: boolean;
  withContent: boolean;
  /** One masker serves all tasks, since a later turn of a chat may repeat a secret. */
  masker?: Masker;
  serviceName?: string;
  serviceVersion: string;
  /** In the form of OTEL_RESOURCE_ATTRIBUTES. */
  resourceAttributes?: string;
}

const AGENT_NAME = "agent";
const MAX_ATTRIBUTE_CHARACTERS = 100_000;
const SEND_TIMEOUT_MS = 10_000;

/**
 * Batches spans and sends them over OTLP/HTTP. The stock exporter is not used: it adds headers from the
 * process's environment whatever the destination, and its retries cannot be cancelled at exit.
 */
export class TraceSender {
  readonly #provider: TracerProvider;
  readonly #masker: Masker;
  readonly #sending = new Set<Promise<void>>();

  /** Aborting `giveUp` ends all sending. */
  constructor(
    private readonly options: TraceOptions,
    private readonly giveUp: AbortSignal,
    private readonly onProblem: (message: string) => void,
  ) {
    this.#masker = options.masker ?? new Masker();
    const attributes = parseKeyPairsIntoRecord(options.resourceAttributes);
    this.#provider = new TracerProvider({
      resource: resourceFromAttributes({
        "service.version": options.serviceVersion,
        ...attributes,
        "service.name": options.serviceName ?? attributes["service.name"] ?? "agent",
      }),
      sampler: new TraceIdRatioBasedSampler(options.sampleRatio),
      spanLimits: { attributeValueLengthLimit: MAX_ATTRIBUTE_CHARACTERS },
      spanProcessors: [
        new BatchSpanProcessor({
          scheduledDelayMillis: 1000,
          exporter: {
            export: (spans, finish) => {
              for (const collector of options.collectors) {
                const sending = this.#send(collector, spans).finally(() => this.#sending.delete(sending));
                this.#sending.add(sending);
              }
              // Success is reported at once, so that a slow collector does not make the queue overflow for the others.
              finish({ code: ExportResultCode.SUCCESS });
            },
            shutdown: async () => void await Promise.all(this.#sending),
          },
        }),
      ],
    });
  }

  add(task: TaskRecord): void {
    const { serviceVersion, withContent } = this.options;
    if (withContent) {
      const calls = task.toolCalls.map((call) => [JSON.stringify(call.arguments), call.result?.content]);
      this.#masker.learn([task.start.prompt, calls, task.done.answer]);
    }
    emitSpans(
      this.#provider.getTracer("agent", serviceVersion),
      task,
      withContent ? this.#masker : undefined,
    );
  }

  close(): Promise<void> {
    return this.#provider.shutdown();
  }

  async #send({ url, headers }: Collector, spans: ReadableSpan[]): Promise<void> {
    const { protobuf } = this.options;
    // Only the origin is named, and no error text is passed on: either could hold a token.
    const report = (reason: string): void =>
      this.onProblem(`Traces were not delivered to ${new URL(url).origin}: ${reason}.`);
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: {
          ...parseKeyPairsIntoRecord(headers),
          "Content-Type": protobuf ? "application/x-protobuf" : "application/json",
        },
        body: (protobuf ? ProtobufTraceSerializer : JsonTraceSerializer).serializeRequest(spans) as BodyInit,
        redirect: "manual",
        signal: AbortSignal.any([this.giveUp, AbortSignal.timeout(SEND_TIMEOUT_MS)]),
      });
      await response.body?.cancel();
      if (response.status === 415) report("it needs OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf");
      else if (!response.ok) report(`it answered ${response.status}; check the address and the token`);
    } catch {
      report("it did not answer; check that the collector is running");
    }
  }
}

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

/** Reports a finished task as one trace that follows the GenAI semantic conventions. Without a masker, no content is included. */
function emitSpans(tracer: Tracer, task: TaskRecord, masker?: Masker): void {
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
        ...masker?.hide(content),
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
    // The duration leaves out a wait for approval. A delegated task's span must still cover its children.
    const at = result && name !== DELEGATE ? Math.max(call.at, result.at - result.duration_ms) : call.at;
    const span = open(`execute_tool ${name}`, at, {
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": call.id,
      "gen_ai.tool.type": "function",
      "agent.skill": call.skill,
    }, {
      "gen_ai.tool.call.arguments": JSON.stringify(call.arguments),
      "gen_ai.tool.call.result": result?.content,
    }, toolSpans.get(call.within) ?? root);
    toolSpans.set(call, span);
    if (result) end(span, result.at, result.ok ? undefined : "tool_error");
    else end(span, done.at, "interrupted");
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

  // A model call that fails has no event of its own. It began when the last thing before it ended.
  if (done.error_kind && done.error_kind !== "input" && done.error_kind !== "internal") {
    const began = Math.max(task.modelCalls.at(-1)?.at ?? 0, task.toolCalls.at(-1)?.result?.at ?? 0);
    end(open(`chat ${start.model}`, began, model, {}, root), done.at, done.error_kind);
  }
  end(root, done.at, done.error_kind ?? (done.limit && `${done.limit}_limit`));
}
