import type { Collector, TraceOptions } from "../observe/otlp.ts";
import { VERSION } from "./bundled.ts";
import type { Settings } from "./settings.ts";

/** A write token names its region, as in `pylf_v1_eu_…`. */
export function logfireUrl(token: string): string {
  const region = /^pylf_v\d+_([a-z]+)_/.exec(token)?.[1];
  return `https://logfire-${region === "eu" ? "eu" : "us"}.pydantic.dev/v1/traces`;
}

function tracesPath(base: string): string {
  return `${base.trim().replace(/(\/v1\/traces)?\/*$/, "")}/v1/traces`;
}

/** `undefined` when traces are off. A setting that cannot be used is reported and never fails the run. */
export function readTraceOptions(
  { env, fromDotEnv }: Settings,
  onProblem: (message: string) => void,
): TraceOptions | undefined {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === "true") return undefined;
  const collectors: Collector[] = [];
  const add = (urlName: string, secretName: string, collector: Collector): void => {
    if (!/^https?:$/.test(URL.parse(collector.url)?.protocol ?? "")) {
      onProblem(`${urlName} is not an HTTP address such as http://localhost:4318, so it gets no traces.`);
    } else if (env[secretName] && !fromDotEnv.has(secretName) && fromDotEnv.has(urlName)) {
      onProblem(
        `${secretName} comes from your environment but ${urlName} only from .env, so no traces are sent ` +
          "there. Set both in the same place.",
      );
    } else collectors.push(collector);
  };
  // The variable for traces alone wins over the one for all signals.
  const otlp = (part: string): string =>
    `OTEL_EXPORTER_OTLP_${env[`OTEL_EXPORTER_OTLP_TRACES_${part}`] ? "TRACES_" : ""}${part}`;

  const endpoint = env[otlp("ENDPOINT")];
  if (endpoint) {
    const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? tracesPath(endpoint);
    add(otlp("ENDPOINT"), otlp("HEADERS"), { url, headers: env[otlp("HEADERS")] });
  }
  const token = env.LOGFIRE_TOKEN?.trim();
  if (token) {
    const url = env.LOGFIRE_BASE_URL ? tracesPath(env.LOGFIRE_BASE_URL) : logfireUrl(token);
    const headers = `Authorization=${encodeURIComponent(token)}`;
    if (collectors[0]?.url !== url) add("LOGFIRE_BASE_URL", "LOGFIRE_TOKEN", { url, headers });
    else collectors[0].headers ??= headers;
  }
  if (collectors.length === 0) return undefined;
  const protocol = env[otlp("PROTOCOL")];
  if (protocol === "grpc") {
    onProblem("Traces go over HTTP, not gRPC. Use the collector's HTTP port, usually 4318.");
  }
  return {
    collectors,
    protobuf: protocol === "http/protobuf",
    withContent: /^(true|1|span_only|span_and_event)$/i.test(
      env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "",
    ),
    serviceName: env.OTEL_SERVICE_NAME,
    serviceVersion: VERSION,
    resourceAttributes: env.OTEL_RESOURCE_ATTRIBUTES,
  };
}
