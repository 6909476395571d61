import { messageOf } from "../support/errors.ts";
import { addressOf, isCustom, type ProviderConfig, PROVIDERS, titleOf } from "./config.ts";
import { ModelError, type ModelErrorKind } from "./model.ts";
import { redact } from "./redaction.ts";

interface ErrorBody {
  message?: unknown;
  detail?: unknown;
  code?: unknown;
  type?: unknown;
  param?: unknown;
  metadata?: { error_type?: unknown; raw?: unknown };
}

/** An error as the provider reported it. It may echo a key, so it never leaves this folder. */
export class Refusal extends Error {
  readonly status?: number;
  /** Its codes, parameter and message together, for matching: providers put the cause in any of them. */
  readonly clues: string;
  /** It came inside a response whose status was 200. */
  readonly inReply: boolean;
  readonly retryAfterMs?: number;

  constructor(error: unknown, response?: { status: number; headers?: Headers }) {
    const body: ErrorBody = typeof error === "object" && error !== null ? error : { message: error };
    const parts = [body.message ?? body.detail, body.metadata?.raw].filter(Boolean);
    super(parts.map((part) => typeof part === "string" ? part : JSON.stringify(part)).join(": "));
    this.status = response?.status ?? (Number(body.code) || undefined);
    this.clues = [body.code, body.type, body.param, body.metadata?.error_type, this.message].join(" ");
    this.inReply = response === undefined;
    this.retryAfterMs = response?.headers && waitAskedFor(response.headers);
  }
}

/** No response came. */
export class Unreachable extends Error {
  constructor(error: unknown) {
    let root = error;
    while (root instanceof Error && root.cause) root = root.cause;
    super(messageOf(root).replace(/^error sending request .*?\): (client error \(\w+\): )?/, ""));
  }
}

function waitAskedFor(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

const BILLING = /insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|billing_hard_limit/;
const NO_TOOLS = /not support (tools|function)|support tool use|tool.choice requires|tools param requires/i;
const OVERFLOW = /context.(length|window|size)|prompt is too long/i;
const NO_MODEL =
  /model_not_found|not a valid model|model.*(not found|does not exist)|no endpoints found|not support chat/i;

export function kindOf({ status, clues }: Refusal): ModelErrorKind {
  if (status === 402 || BILLING.test(clues)) return "billing";
  if (status === 429 || /rate_limit/.test(clues)) return "rate_limit";
  if (status === 401) return "auth";
  if (NO_TOOLS.test(clues)) return "no_tools";
  if (status === 413 || OVERFLOW.test(clues)) return "context_overflow";
  if (NO_MODEL.test(clues)) return "unknown_model";
  if (status === 403) return /moderation|flagged/i.test(clues) ? "bad_request" : "auth";
  return status === undefined || status >= 500 || status === 408 || status === 409 ? "server" : "bad_request";
}

function causeAndRemedy(kind: ModelErrorKind, config: ProviderConfig, refusal?: Refusal): [string, string] {
  const { provider, model, modelSetting = "--model" } = config;
  const checkAddress = `Check that ${addressOf(config)} is right (--base-url or LLM_BASE_URL)`;
  switch (kind) {
    case "auth":
      return config.apiKey
        ? ["rejected the API key", `Set ${config.keyVariable ?? "LLM_API_KEY"} to a valid key.`]
        : ["needs an API key", "Set LLM_API_KEY."];
    case "billing":
      return [
        "reports no credit or quota left",
        "Add credit, or raise the spending limit in your billing settings.",
      ];
    case "rate_limit": {
      const wait = refusal?.retryAfterMs ? `in ${Math.ceil(refusal.retryAfterMs / 1000)} s` : "shortly";
      const free = model.endsWith(":free") ? " Free models have a small daily allowance." : "";
      return ["applied a rate limit", `Try again ${wait}, or send fewer requests at once.${free}`];
    }
    case "unknown_model":
      return [
        `cannot serve the model "${model}"`,
        provider === "ollama"
          ? `Run \`ollama pull ${model}\`, or choose one from \`ollama list\` with ${modelSetting}.`
          : `Choose another with ${config.modelSetting ?? "--model or LLM_MODEL"}.`,
      ];
    case "no_tools":
      return [
        `says that "${model}" does not support tools`,
        `Use --select preselect or --select router, or a model with tools, such as ${
          PROVIDERS[provider].model
        }.`,
      ];
    case "context_overflow":
      return [
        `cannot fit the request in the context window of "${model}"`,
        provider === "ollama"
          ? "Shorten the input, or raise LLM_CONTEXT_WINDOW if the model and your memory allow."
          : "Shorten the input, or choose a model with a larger window.",
      ];
    case "unreachable":
      if (provider === "ollama") {
        return ["is not running", "Start it with `ollama serve`, or point OLLAMA_HOST at it."];
      }
      return [
        "cannot be reached",
        isCustom(config)
          ? `${checkAddress} and that the server is running.`
          : "Check your network and proxy.",
      ];
    case "broken_stream":
      return ["broke off its reply", "Try again."];
    case "bad_reply":
      return ["sent something that is not a model's reply", `${checkAddress}.`];
    case "bad_request":
      return [
        "refused the request",
        refusal?.status === 404
          ? `${checkAddress}; it usually ends in /v1.`
          : `Change the request, or choose another model with ${modelSetting}.`,
      ];
    default:
      return ["failed", `Try again, or choose another model with ${modelSetting}.`];
  }
}

/** `detail` is the provider's or the network's own text. No `cause` is kept, since that may hold the key. */
export function failure(
  kind: ModelErrorKind,
  config: ProviderConfig,
  detail = "",
  refusal?: Refusal,
): ModelError {
  const [cause, remedy] = causeAndRemedy(kind, config, refusal);
  const said = redact(detail.replaceAll(config.baseUrl, addressOf(config)), config.apiKey, 4)
    .replace(/\s+/g, " ").trim().slice(0, 400).replace(/\.$/, "");
  return new ModelError(kind, `${titleOf(config)} ${cause}${said && ` (${said})`}. ${remedy}`);
}

export function toModelError(error: unknown, config: ProviderConfig): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof Unreachable) return failure("unreachable", config, error.message);
  if (error instanceof Refusal) {
    return failure(kindOf(error), config, [error.status, error.message].filter(Boolean).join(": "), error);
  }
  // A parser's message quotes a few characters of its input, which could be part of a key.
  if (error instanceof SyntaxError) return failure("bad_reply", config, "invalid JSON");
  return failure("broken_stream", config, messageOf(error));
}
