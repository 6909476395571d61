import { ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  type ReadableSpan,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { Masker } from "../support/masker.ts";
import { emitSpans } from "./spans.ts";
import type { TaskRecord } from "./task_record.ts";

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
  /** It serves all tasks, since a later turn of a chat may repeat a secret. */
  masker?: Masker;
  serviceName?: string;
  serviceVersion: string;
  /** In the form of OTEL_RESOURCE_ATTRIBUTES. */
  resourceAttributes?: string;
}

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

  /** `giveUp` ends all sending. */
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
              // Reported at once, so that a slow collector does not make the queue overflow for the others.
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
    emitSpans(this.#provider.getTracer("agent", serviceVersion), task, withContent && this.#masker);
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
