import { messageOf } from "../support/errors.ts";
import { option } from "../support/options.ts";
import { type Cause, causeOf, kindOf } from "./causes.ts";
import { addressOf, isCustom, type ProviderConfig, PROVIDERS, titleOf } from "./config.ts";
import { readErrorBody } from "./error_body.ts";
import { ModelError } from "./model.ts";
import { ECHOED_KEY, valueMasker } from "../support/masker.ts";

/** An error as the provider reported it. It may echo a key, so it never leaves this folder. */
export class Refusal extends Error {
  readonly status?: number;
  /** Its codes, parameter and message together, for matching: providers put the cause in any of them. */
  readonly clues: string;
  readonly reason: Cause;
  /** It came inside a response whose status was 200. */
  readonly inReply: boolean;
  readonly retryAfterMs?: number;

  constructor(error: unknown, response?: { status: number; headers?: Headers }) {
    const { message, codes } = readErrorBody(error);
    super(message);
    this.status = response?.status ?? (Number(codes[0]) || undefined);
    this.clues = [...codes, message].join(" ");
    this.reason = causeOf(this.status, this.clues);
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

function problemAndRemedy(cause: Cause, config: ProviderConfig, refusal?: Refusal): [string, string] {
  const { provider, model, modelSetting = option("model") } = config;
  const [keySetting, window] = [
    config.keyVariable ?? option("config.apiKey"),
    option("config.contextWindow"),
  ];
  const checkAddress = `Check that ${addressOf(config)} is right (${option("config.baseUrl")})`;
  switch (cause) {
    case "auth":
      return config.apiKey
        ? ["rejected the API key", `Set ${keySetting} to a valid key.`]
        : ["needs an API key", `Set ${keySetting}.`];
    case "forbidden":
      return [
        "denied access",
        config.apiKey
          ? `Check that ${keySetting} is valid, and may use "${model}" from where you are.`
          : `Set ${keySetting}.`,
      ];
    case "moderation":
      return [
        "blocked the request for its content",
        `Reword it, or choose another model with ${modelSetting}.`,
      ];
    case "credit_reserved":
      return ["has reserved your credit for requests in progress", "Send fewer at once, or add credit."];
    case "over_minute_limit":
      return [
        "allows your account fewer tokens a minute than this one request holds",
        `Shorten the input, or set ${window} below that limit.`,
      ];
    case "malformed_call":
      return [
        `could not read a tool call that "${model}" wrote`,
        `Try again, or choose another model with ${modelSetting}.`,
      ];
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
          : `Choose another with ${config.modelSetting ?? option("config.model")}.`,
      ];
    case "no_tools":
      return [
        `says that "${model}" does not support tools`,
        `Use ${option("select", "preselect")} or ${option("select", "router")}, ` +
        `or a model with tools, such as ${PROVIDERS[provider].model}.`,
      ];
    case "context_overflow":
      return [
        `cannot fit the request in the context window of "${model}"`,
        provider === "ollama"
          ? `Shorten the input, or raise ${window} if the model and your memory allow.`
          : provider === "openai" && isCustom(config)
          ? "Shorten the input, or use a larger window on the server or another model."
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
    case "no_route":
    case "bad_request":
      return [
        "refused the request",
        cause === "bad_request" && refusal?.status === 404
          ? `${checkAddress}; it usually ends in /v1.`
          : `Change the request, or choose another model with ${modelSetting}.`,
      ];
    default:
      return ["failed", `Try again, or choose another model with ${modelSetting}.`];
  }
}

/** `detail` is the provider's or the network's own text. No `cause` is kept, since that may hold the key. */
export function failure(
  cause: Cause,
  config: ProviderConfig,
  detail = "",
  refusal?: Refusal,
): ModelError {
  const [problem, remedy] = problemAndRemedy(cause, config, refusal);
  const hideKey = valueMasker(config.apiKey && config.apiKey.length >= 4 ? [config.apiKey] : [], ECHOED_KEY);
  const said = hideKey(detail.replaceAll(config.baseUrl, addressOf(config)))
    .replace(/\s+/g, " ").trim().slice(0, 400).replace(/\.$/, "");
  return new ModelError(kindOf(cause), `${titleOf(config)} ${problem}${said && ` (${said})`}. ${remedy}`);
}

export function toModelError(error: unknown, config: ProviderConfig): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof Unreachable) return failure("unreachable", config, error.message);
  if (error instanceof Refusal) {
    return failure(error.reason, config, [error.status, error.message].filter(Boolean).join(": "), error);
  }
  // A parser's message quotes a few characters of its input, which could be part of a key.
  if (error instanceof SyntaxError) return failure("bad_reply", config, "invalid JSON");
  return failure("broken_stream", config, messageOf(error));
}
