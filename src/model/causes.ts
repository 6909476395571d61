import type { ModelErrorKind } from "./model.ts";

/** Causes that are reported as a wider kind, but have their own remedy or retries. */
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

/** Ollama passes on its parsers' errors as they are. The last three are llama-server's and Groq's. */
const MALFORMED_CALL = new RegExp(
  "XML syntax error|failed to parse XML|expected element type <|(parsing|parse) tool call|" +
    "tool call parsing failed|failed to parse input at pos|output that does not match|tool_use_failed",
  "i",
);

/** The first that matches the status or the text decides. Providers give one status to several causes. */
const PATTERNS: [cause: Cause, statuses: number[], text?: RegExp][] = [
  // First, since it may quote the model's output, which can hold any of the words below.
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

/** An error inside a reply may have no status. */
export function causeOf(status: number | undefined, clues: string): Cause {
  const match = PATTERNS.find(([, statuses, text]) => statuses.includes(status ?? 0) || text?.test(clues));
  return match?.[0] ?? (status === undefined || status >= 500 ? "server" : "bad_request");
}
