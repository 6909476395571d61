/** Reads where traces are to go from OpenTelemetry's and Logfire's variables. */
import { isLoopback } from "../model/config.ts";
import type { Collector, TraceOptions } from "./otlp.ts";
import { VERSION } from "../project/bundled.ts";
import type { Settings, Transfer } from "../project/settings.ts";
import { unquote } from "../support/text.ts";

const CAPTURE_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";

/** A write token names its region, as in `pylf_v1_eu_…`. */
export function logfireUrl(token: string): string {
  const region = /^pylf_v\d+_([a-z]+)_/.exec(token)?.[1];
  return `https://logfire-${region === "eu" ? "eu" : "us"}.pydantic.dev/v1/traces`;
}

function tracesPath(base: string): string {
  return `${unquote(base).replace(/(\/v1\/traces)?\/*$/, "")}/v1/traces`;
}

function listIn(value = ""): string[] {
  return [...new Set(value.split(",").map(unquote).filter(Boolean))];
}

/** The share of tasks to trace. A task has no parent span, so a parent-based sampler acts as its root does. */
function readSampleRatio(env: Settings["env"], onProblem: (message: string) => void): number {
  const sampler = unquote(env.OTEL_TRACES_SAMPLER ?? "").toLowerCase().replace(/^parentbased_/, "");
  if (sampler === "" || sampler === "always_on") return 1;
  if (sampler === "always_off") return 0;
  const ratio = Number(unquote(env.OTEL_TRACES_SAMPLER_ARG ?? "") || 1);
  if (sampler === "traceidratio" && ratio >= 0 && ratio <= 1) return ratio;
  const problem = sampler === "traceidratio"
    ? "OTEL_TRACES_SAMPLER_ARG is not a number from 0 to 1"
    : "OTEL_TRACES_SAMPLER is not always_on, always_off or traceidratio";
  onProblem(`${problem}, so every task is traced.`);
  return 1;
}

/**
 * Undefined when traces are off. A setting that cannot be used is reported, and never fails the run.
 * Nothing may be sent until the user has approved each of the `transfers`.
 */
export function readTraceOptions(
  { env, fromDotEnv }: Pick<Settings, "env" | "fromDotEnv">,
  onProblem: (message: string) => void,
): TraceOptions & { transfers: Transfer[] } | undefined {
  const exporters = listIn(env.OTEL_TRACES_EXPORTER?.toLowerCase());
  if (unquote(env.OTEL_SDK_DISABLED ?? "").toLowerCase() === "true" || exporters.includes("none")) {
    return undefined;
  }
  const withContent = /^(true|1|span_only|span_and_event)$/i.test(env[CAPTURE_CONTENT] ?? "");
  const collectors: Collector[] = [];
  const transfers: Transfer[] = [];
  // A token from .env needs approval too, since it chooses whose account gets the traces. So do traces without
  // content, which still hold names that the model wrote.
  const noteTransfer = ({ url, headers }: Collector, ...names: string[]): void => {
    if (withContent) names.push(CAPTURE_CONTENT);
    const variables = names.filter((name) => fromDotEnv.has(name));
    if (variables.length === 0 || isLoopback(url)) return;
    const what = withContent ? "traces with your text" : "traces";
    transfers.push({ what, address: new URL(url).origin, variables, covers: [what, url, headers] });
  };
  const add = (urlName: string, secretName: string, collector: Collector): void => {
    if (!/^https?:$/.test(URL.parse(collector.url)?.protocol ?? "")) {
      onProblem(`${urlName} is not an HTTP address such as http://localhost:4318, so it gets no traces.`);
    } else if (env[secretName] && !fromDotEnv.has(secretName) && fromDotEnv.has(urlName)) {
      onProblem(
        `${secretName} comes from your environment but ${urlName} only from .env, so no traces are sent ` +
          "there. Set both in the same place.",
      );
    } else {
      collectors.push(collector);
      noteTransfer(collector, urlName, secretName);
    }
  };
  // The variable for traces alone wins over the one for all signals.
  const otlp = (part: string): string =>
    `OTEL_EXPORTER_OTLP_${env[`OTEL_EXPORTER_OTLP_TRACES_${part}`] ? "TRACES_" : ""}${part}`;

  const endpoint = env[otlp("ENDPOINT")];
  if (endpoint && exporters.length > 0 && !exporters.includes("otlp")) {
    onProblem(
      `OTEL_TRACES_EXPORTER lacks otlp, the only exporter here, so ${otlp("ENDPOINT")} gets no traces.`,
    );
  } else if (endpoint) {
    const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ? unquote(endpoint) : tracesPath(endpoint);
    add(otlp("ENDPOINT"), otlp("HEADERS"), { url, headers: env[otlp("HEADERS")] });
  }
  const collectorUrl = collectors[0]?.url;
  const tokens = /^(false|f|0)$/i.test(env.LOGFIRE_SEND_TO_LOGFIRE ?? "") ? [] : listIn(env.LOGFIRE_TOKEN);
  for (const token of tokens) {
    const url = env.LOGFIRE_BASE_URL ? tracesPath(env.LOGFIRE_BASE_URL) : logfireUrl(token);
    const headers = `Authorization=${encodeURIComponent(token)}`;
    // If the OTLP endpoint is Logfire itself, it uses the first token, so that traces are not sent there twice.
    if (url === collectorUrl && token === tokens[0]) {
      collectors[0]!.headers ??= headers;
      noteTransfer(collectors[0]!, "LOGFIRE_TOKEN");
    } else add("LOGFIRE_BASE_URL", "LOGFIRE_TOKEN", { url, headers });
  }
  if (collectors.length === 0) return undefined;
  const sampleRatio = readSampleRatio(env, onProblem);
  if (sampleRatio === 0) return undefined;
  const protocol = env[otlp("PROTOCOL")];
  if (protocol === "grpc") {
    onProblem("Traces go over HTTP, not gRPC. Use the collector's HTTP port, usually 4318.");
  }
  return {
    collectors,
    transfers,
    sampleRatio,
    protobuf: protocol === "http/protobuf",
    withContent,
    serviceName: env.OTEL_SERVICE_NAME,
    serviceVersion: VERSION,
    resourceAttributes: env.OTEL_RESOURCE_ATTRIBUTES,
  };
}
