/** What the rest of the program knows of a model: requests, replies, usage and errors. */
import type { JsonSchema } from "../support/json_schema.ts";
import type { AssistantMessage, Message } from "./message.ts";

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface ModelRequest {
  messages: Message[];
  tools?: ToolSpec[];
  /** Constrains the reply to JSON. Some providers ignore it, so callers still check the reply. */
  schema?: JsonSchema;
  maxOutputTokens?: number;
  /** Left out for models that reject it. */
  temperature?: number;
  /** Asks for the reply's `logprobs`. */
  logprobs?: boolean;
}

export interface Usage {
  /** Includes the cached ones. */
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  /** US dollars; absent when the provider does not say. */
  cost?: number;
}

export interface ModelReply {
  message: AssistantMessage;
  finishReason: "stop" | "tool_calls" | "length" | "content_filter";
  usage: Usage;
  /** The model wrote its calls as text, and the server did not parse them. */
  printedCalls?: boolean;
  /** Each token of the reply, if they were asked for and the server gives them. */
  logprobs?: Logprob[];
}

export type Logprob = { token: string; logprob: number };

export interface CallOptions {
  /** An abort rejects with the signal's reason. */
  signal?: AbortSignal;
  onText?: (text: string) => void;
  /** Called for each piece of the reply: text, reasoning or a tool call. */
  onProgress?: () => void;
  onRetry?: (error: ModelError, waitMs: number) => void;
}

export interface ModelProfile {
  /** `weak`: it accepts tools but is too small to be trusted with free-form calls. */
  toolCalls: "native" | "weak" | "none";
  /** The most tokens that a request and its reply may hold together, when known. */
  contextWindow?: number;
  /** Whether it accepts images, when known. */
  sees?: boolean;
}

export interface Model {
  readonly provider: string;
  readonly name: string;
  /** Fetched from the provider once, then cached. */
  profile(signal?: AbortSignal): Promise<ModelProfile>;
  /** Resolves only with a whole reply. Any failure, a cut or stalled stream included, is a `ModelError`. */
  complete(request: ModelRequest, options?: CallOptions): Promise<ModelReply>;
}

export interface Embedder {
  readonly name: string;
  embed(texts: string[], signal?: AbortSignal): Promise<number[][]>;
}

export type ModelErrorKind =
  | "auth"
  | "billing"
  | "rate_limit"
  | "unknown_model"
  | "unreachable"
  | "no_tools"
  | "context_overflow"
  | "broken_stream"
  | "bad_request"
  | "bad_reply"
  | "server"
  | "stale_recording";

/** The provider failed. The message names the cause and the remedy and holds no key; the exit code is 3. */
export class ModelError extends Error {
  override name = "ModelError";
  constructor(readonly kind: ModelErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
  }
}

/** How likely the model found the start of the value of this key, in a JSON reply. Undefined with no `logprobs`. */
export function confidenceIn({ logprobs = [] }: ModelReply, key: string): number | undefined {
  const before = new RegExp(`^[^]*?"${key}"\\s*:[\\s"]*`).exec(logprobs.map(({ token }) => token).join(""));
  let length = 0;
  const first = logprobs.find(({ token }) => (length += token.length) > (before?.[0].length ?? Infinity));
  return first && Math.exp(first.logprob);
}

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0 };

/** The sum has a cost only if every part that used tokens has one, since a partial total would mislead. */
export function addUsage(a: Usage, b: Usage): Usage {
  const costs = [a, b].filter((part) =>
    part.cost !== undefined || part.input_tokens + part.output_tokens > 0
  );
  const hasCost = costs.length > 0 && costs.every(({ cost }) => cost !== undefined);
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cached_tokens: a.cached_tokens + b.cached_tokens,
    ...hasCost && { cost: (a.cost ?? 0) + (b.cost ?? 0) },
  };
}
