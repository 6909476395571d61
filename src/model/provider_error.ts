/** Reads an error in any of the shapes that servers send, works out its cause, and words it for the user. */
import { messageOf } from "../support/errors.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { ECHOED_KEY, valueMasker } from "../support/masker.ts";
import { certificateAdvice, networkReason } from "../support/network.ts";
import { sum } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { addressOf, isCustom, type ProviderConfig, PROVIDERS, titleOf } from "./config.ts";
import { ModelError, type ModelErrorKind } from "./model.ts";

/** These causes are reported as a wider kind, but have their own remedy or number of retries. */
const KINDS = {
  malformed_call: "server",
  credit_reserved: "rate_limit",
  over_minute_limit: "context_overflow",
  window_full: "context_overflow",
  moderation: "bad_request",
  no_route: "bad_request",
  forbidden: "auth",
} as const satisfies Record<string, ModelErrorKind>;

type Cause = ModelErrorKind | keyof typeof KINDS;

function kindOf(cause: Cause): ModelErrorKind {
  return cause in KINDS ? KINDS[cause as keyof typeof KINDS] : cause as ModelErrorKind;
}

/** Ollama passes on its parsers' errors as they are. The last three patterns are llama-server's and Groq's. */
const MALFORMED_CALL = new RegExp(
  "XML syntax error|failed to parse XML|expected element type <|(parsing|parse) tool call|" +
    "tool call parsing failed|failed to parse input at pos|output that does not match|tool_use_failed",
  "i",
);

/** The first row that matches the status or the text decides, since providers use one status for several causes. */
const PATTERNS: [cause: Cause, statuses: number[], text?: RegExp][] = [
  // This comes first because it may quote the model's output, which can hold any of the words below.
  ["malformed_call", [], MALFORMED_CALL],
  ["credit_reserved", [], /in_flight_budget/],
  ["window_full", [], /^window_full/],
  [
    "billing",
    [402],
    /insufficient_quota|credit.balance.(exhausted|is too low)|(spend|key|budget).limit.exceeded|billing_hard_limit/i,
  ],
  ["over_minute_limit", [], /request too large for/i],
  ["context_overflow", [413], /request too large/i],
  ["rate_limit", [429], /rate_limit/],
  ["auth", [401], /API key not valid/i],
  [
    "no_tools",
    [],
    /not support (tools|function)|support tool use|tool.choice requires|tools param requires/i,
  ],
  [
    "context_overflow",
    [],
    /context.(length|window|size)|(prompt|input) is too long|maximum (prompt|model) length|input token count|n_ctx/i,
  ],
  ["moderation", [], /moderation|flagged|content_(policy|filter)/i],
  ["no_route", [], /can handle the requested parameters/i],
  [
    "unknown_model",
    [],
    /model_not_found|not a valid model|model.*(not found|does not exist)|no endpoints found|not support chat/i,
  ],
  ["forbidden", [403]],
  ["server", [408, 409]],
];

const TEXT_FIELDS = ["error", "errors", "message", "Message", "msg", "detail", "metadata", "raw"];
const CODE_FIELDS = ["code", "type", "param", "error_type", "limit_source"];
const MAX_DEPTH = 12;

/** An error as the provider reported it. It may contain the API key, so `toModelError` masks it for other modules. */
export class ProviderError extends Error {
  readonly status?: number;
  /** The codes and the message joined for matching, because providers put the cause in any of them. */
  readonly searchText: string;
  readonly reason: Cause;
  readonly retryAfterMs?: number;

  constructor(body: unknown, response?: { status: number; headers?: Headers }) {
    const { message, codes } = readErrorBody(body);
    super(message);
    this.status = response?.status ?? (Number(codes[0]) || undefined);
    this.searchText = [...codes, message].join(" ");
    const { status, searchText } = this;
    const match = PATTERNS.find(([, statuses, text]) =>
      statuses.includes(status ?? 0) || text?.test(searchText)
    );
    const isServersFault = status === undefined
      ? !/invalid_(request|prompt)/.test(searchText)
      : status >= 500;
    this.reason = match?.[0] ?? (isServersFault ? "server" : "bad_request");
    this.retryAfterMs = waitIn(response?.headers) ?? waitAskedFor(message);
  }
}

/** The request got no response at all. */
export class Unreachable extends Error {
  constructor(error: unknown) {
    super(networkReason(error));
  }
}

function waitIn(headers = new Headers()): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** An error inside a stream has no headers, but may say "try again in 1m2.5s" or "retry after 20 seconds". */
function waitAskedFor(message: string): number | undefined {
  const wait = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/i.exec(message)?.[1] ?? "";
  const parts = [...wait.matchAll(/([\d.]+) ?(ms|mil|s|m|h)/g)];
  return Math.ceil(sum(parts.map(([, count, unit]) => Number(count) * UNIT_MS[unit!]!))) || undefined;
}

/** Whether a reply or an event that came with status 200 reports an error. */
export function isErrorBody(body: unknown): boolean {
  return [body].flat().some((item) => isRecord(item) && (item.error || item.object === "error"));
}

/** Servers wrap an error in lists and objects, and gateways quote another server's error as JSON text. */
function readErrorBody(body: unknown): { message: string; codes: unknown[] } {
  const texts = new Set<string>();
  const codes: unknown[] = [];
  const visit = (value: unknown, depth: number): void => {
    if (depth > MAX_DEPTH) return;
    if (typeof value === "string") {
      const quoted = parseJson(value);
      const text = value.trim();
      if (typeof quoted === "object") visit(quoted, depth + 1);
      // A gateway's HTML error page says what matters in its title.
      else if (text) texts.add((text.startsWith("<") && /<title>([^<]+)/i.exec(text)?.[1]) || text);
    } else if (Array.isArray(value)) value.forEach((item) => visit(item, depth + 1));
    else if (isRecord(value)) {
      for (const code of CODE_FIELDS.map((field) => value[field])) {
        if (typeof code === "string" || typeof code === "number") codes.push(code);
      }
      // FastAPI names the field at fault separately from the message.
      if (Array.isArray(value.loc)) texts.add(value.loc.join("."));
      for (const field of TEXT_FIELDS) visit(value[field], depth + 1);
    }
  };
  visit(body, 0);
  // A body of an unknown shape is shown whole.
  const message = [...texts].join(": ") || (typeof body === "string" ? body : JSON.stringify(body) ?? "");
  return { message, codes };
}

type Wording = [problem: string, remedy: string];

function wordingOf(cause: Cause, config: ProviderConfig, error?: ProviderError): Wording {
  const { provider, model, apiKey, modelSetting = option("model") } = config;
  const key = config.keyVariable ?? option("config.apiKey");
  const window = option("config.contextWindow");
  const anotherModel = `choose another model with ${modelSetting}.`;
  const checkAddress = `Check that ${addressOf(config)} is right (${option("config.baseUrl")})`;
  const when = error?.retryAfterMs ? `in ${Math.ceil(error.retryAfterMs / 1000)} s` : "shortly";
  const allowance = model.endsWith(":free") ? " Free models have a small daily allowance." : "";
  const largerWindow = provider === "openai" && isCustom(config)
    ? "use a larger window on the server or another model"
    : "choose a model with a larger window";
  const checkNetwork = isCustom(config)
    ? `${checkAddress} and that the server is running.`
    : "Check your network and proxy.";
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
    window_full: ["filled the context window before the reply ended", "The window is now larger."],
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
        : `Shorten the input, or ${largerWindow}.`,
    ],
    unreachable: provider === "ollama"
      ? ["is not running", "Start it with `ollama serve`, or point OLLAMA_HOST at it."]
      : ["cannot be reached", checkNetwork],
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
  const advice = cause === "unreachable" && certificateAdvice(detail);
  const [problem, remedy] = advice ? ["cannot be trusted", advice] : wordingOf(cause, config, error);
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
