/** Words a provider's failure for the user: what went wrong, what the provider said, and what to do. */
import { messageOf } from "../support/errors.ts";
import { ECHOED_KEY, valueMasker } from "../support/masker.ts";
import { option } from "../support/options.ts";
import { addressOf, isCustom, type ProviderConfig, PROVIDERS, titleOf } from "./config.ts";
import { ModelError } from "./model.ts";
import { type Cause, kindOf, ProviderError, Unreachable } from "./provider_error.ts";

type Wording = [problem: string, remedy: string];

function wordingOf(cause: Cause, config: ProviderConfig, error?: ProviderError): Wording {
  const { provider, model, apiKey, modelSetting = option("model") } = config;
  const key = config.keyVariable ?? option("config.apiKey");
  const window = option("config.contextWindow");
  const anotherModel = `choose another model with ${modelSetting}.`;
  const checkAddress = `Check that ${addressOf(config)} is right (${option("config.baseUrl")})`;
  const when = error?.retryAfterMs ? `in ${Math.ceil(error.retryAfterMs / 1000)} s` : "shortly";
  const allowance = model.endsWith(":free") ? " Free models have a small daily allowance." : "";
  const wordings: Partial<Record<Cause, Wording>> = {
    auth: apiKey
      ? ["rejected the API key", `Set ${key} to a valid key.`]
      : ["needs an API key", `Set ${key}.`],
    forbidden: [
      "denied access",
      apiKey ? `Check that ${key} is valid, and may use "${model}" from where you are.` : `Set ${key}.`,
    ],
    billing: [
      "reports no credit or quota left",
      "Add credit, or raise the spending limit in your billing settings.",
    ],
    credit_reserved: [
      "has reserved your credit for requests in progress",
      "Send fewer at once, or add credit.",
    ],
    rate_limit: ["applied a rate limit", `Try again ${when}, or send fewer requests at once.${allowance}`],
    over_minute_limit: [
      "allows your account fewer tokens a minute than this one request holds",
      `Shorten the input, or set ${window} below that limit.`,
    ],
    moderation: ["blocked the request for its content", `Reword it, or ${anotherModel}`],
    malformed_call: [`could not read a tool call that "${model}" wrote`, `Try again, or ${anotherModel}`],
    unknown_model: [
      `cannot serve the model "${model}"`,
      provider === "ollama"
        ? `Run \`ollama pull ${model}\`, or choose one from \`ollama list\` with ${modelSetting}.`
        : `Choose another with ${config.modelSetting ?? option("config.model")}.`,
    ],
    no_tools: [
      `says that "${model}" does not support tools`,
      `Use ${option("select", "preselect")} or ${option("select", "router")}, ` +
      `or a model with tools, such as ${PROVIDERS[provider].model}.`,
    ],
    context_overflow: [
      `cannot fit the request in the context window of "${model}"`,
      provider === "ollama"
        ? `Shorten the input, or raise ${window} if the model and your memory allow.`
        : provider === "openai" && isCustom(config)
        ? "Shorten the input, or use a larger window on the server or another model."
        : "Shorten the input, or choose a model with a larger window.",
    ],
    unreachable: provider === "ollama"
      ? ["is not running", "Start it with `ollama serve`, or point OLLAMA_HOST at it."]
      : isCustom(config)
      ? ["cannot be reached", `${checkAddress} and that the server is running.`]
      : ["cannot be reached", "Check your network and proxy."],
    broken_stream: ["broke off its reply", "Try again."],
    bad_reply: ["sent something that is not a model's reply", `${checkAddress}.`],
    no_route: ["refused the request", `Change the request, or ${anotherModel}`],
    bad_request: [
      "refused the request",
      error?.status === 404
        ? `${checkAddress}; it usually ends in /v1.`
        : `Change the request, or ${anotherModel}`,
    ],
  };
  return wordings[cause] ?? ["failed", `Try again, or ${anotherModel}`];
}

/** `detail` is the provider's or the network's own text. The original error is dropped, since it may hold the key. */
export function failure(
  cause: Cause,
  config: ProviderConfig,
  detail = "",
  error?: ProviderError,
): ModelError {
  const [problem, remedy] = wordingOf(cause, config, error);
  const hideKey = valueMasker(config.apiKey && config.apiKey.length >= 4 ? [config.apiKey] : [], ECHOED_KEY);
  const said = hideKey(detail.replaceAll(config.baseUrl, addressOf(config)))
    .replace(/\s+/g, " ").trim().slice(0, 400).replace(/\.$/, "");
  return new ModelError(kindOf(cause), `${titleOf(config)} ${problem}${said && ` (${said})`}. ${remedy}`);
}

export function toModelError(error: unknown, config: ProviderConfig): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof Unreachable) return failure("unreachable", config, error.message);
  if (error instanceof ProviderError) {
    return failure(error.reason, config, [error.status, error.message].filter(Boolean).join(": "), error);
  }
  // A parser's message quotes a few characters of its input, which could be part of a key.
  if (error instanceof SyntaxError) return failure("bad_reply", config, "invalid JSON");
  return failure("broken_stream", config, messageOf(error));
}
