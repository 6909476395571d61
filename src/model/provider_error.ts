/** Reads an error in any of the shapes that servers send, and works out its cause. */
import { messageOf } from "../support/errors.ts";
import { isRecord, parseJson } from "../support/json.ts";
import type { ModelErrorKind } from "./model.ts";

/** These causes are reported as a wider kind, but have their own remedy or number of retries. */
const KINDS = {
  malformed_call: "server",
  credit_reserved: "rate_limit",
  over_minute_limit: "context_overflow",
  moderation: "bad_request",
  no_route: "bad_request",
  forbidden: "auth",
} as const satisfies Record<string, ModelErrorKind>;

export type Cause = ModelErrorKind | keyof typeof KINDS;

export function kindOf(cause: Cause): ModelErrorKind {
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
    /context.(length|window|size)|(prompt|input) is too long|maximum (prompt|model) length|input token count/i,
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

/** An error as the provider reported it. It may repeat the API key, so it never leaves this folder. */
export class ProviderError extends Error {
  readonly status?: number;
  /** The codes and the message joined for matching, because providers put the cause in any of them. */
  readonly clues: string;
  readonly reason: Cause;
  /** True if it came inside a response whose status was 200. */
  readonly inReply: boolean;
  readonly retryAfterMs?: number;

  constructor(body: unknown, response?: { status: number; headers?: Headers }) {
    const { message, codes } = readErrorBody(body);
    super(message);
    const status = this.status = response?.status ?? (Number(codes[0]) || undefined);
    const clues = this.clues = [...codes, message].join(" ");
    const match = PATTERNS.find(([, statuses, text]) => statuses.includes(status ?? 0) || text?.test(clues));
    this.reason = match?.[0] ?? (status === undefined || status >= 500 ? "server" : "bad_request");
    this.inReply = response === undefined;
    this.retryAfterMs = response?.headers && waitAskedFor(response.headers);
  }
}

/** The request got no response at all. */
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
      const [quoted, text] = [parseJson(value), value.trim()];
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
