/** What each OpenAI-compatible service and model accepts, and the request that follows from that. */
import { isHelperCall, REASONING_ALLOWANCE } from "../backend.ts";
import { isCustom, type ProviderConfig } from "../config.ts";
import type { ReasoningFields } from "../message.ts";
import type { ModelRequest } from "../model.ts";
import type { ProviderError } from "../provider_error.ts";
import { chatBody, type ChatOptions } from "./chat_completions.ts";
import { responsesBody } from "./responses.ts";
import type { ServedModel } from "./served_model.ts";

/** How one model must be asked. It is guessed from the model's name, then corrected by the server's errors. */
export interface Dialect extends ChatOptions {
  api: "chat" | "responses";
  /** The model spends output tokens on reasoning. */
  reasons: boolean;
  maxTools: number;
  /** The fields of a request that the server refuses. */
  rejected: string[];
  /** Set for OpenRouter, which sends a session's requests to the upstream provider that has its prompt cached. */
  session?: string;
}

/** The fields in which each service takes back a model's reasoning. OpenAI itself takes none. */
const REASONING_TO_RETURN = {
  ollama: ({ reasoning }) => ({ reasoning }),
  openrouter: ({ reasoning, reasoning_details }) => reasoning_details ? { reasoning_details } : { reasoning },
  openai: ({ reasoning_details, reasoning_content }) => ({ reasoning_details, reasoning_content }),
} satisfies Record<string, (given: ReasoningFields) => ReasoningFields>;

/** These fields are dropped if the server rejects them. The request means the same, or its caller checks the reply. */
const OPTIONAL_FIELDS = [
  "temperature",
  "stream_options",
  "stream",
  "response_format",
  "chat_template_kwargs",
];

export function guessDialect(config: ProviderConfig): Dialect {
  const { provider, model } = config;
  const name = provider === "openai" ? model : "";
  const version = Number(/^gpt-(\d(?:\.\d+)?)(?!\d)/.exec(name)?.[1] ?? 0);
  const reasons = version >= 5 || /^o\d/.test(name);
  const official = provider === "openai" && !isCustom(config);
  return {
    model,
    api: reasons && /-(astra|codex|pro)\b/.test(name) ? "responses" : "chat",
    reasons,
    toolsNeedNoReasoning: version >= 5.6,
    capField: reasons || official ? "max_completion_tokens" : "max_tokens",
    // OpenAI itself rejects unknown fields, which a chat that was saved with another provider may contain.
    acceptsCallFields: !official,
    reasoningToReturn: official ? () => ({}) : REASONING_TO_RETURN[provider],
    maxTools: provider === "ollama" ? Infinity : 128,
    rejected: reasons ? ["temperature"] : [],
    session: provider === "openrouter" ? crypto.randomUUID() : undefined,
  };
}

export function requestBody(request: ModelRequest, dialect: Dialect, served: ServedModel): object {
  if (request.maxOutputTokens && (dialect.reasons || served.reasons)) {
    request = { ...request, maxOutputTokens: request.maxOutputTokens + REASONING_ALLOWANCE };
  }
  const body = dialect.api === "chat" ? chatBody(request, dialect) : responsesBody(request, dialect.model);
  if (dialect.session) {
    body.session_id = dialect.session;
    if (dialect.model.includes("anthropic/")) body.cache_control = { type: "ephemeral" };
  }
  if (body.response_format && served.parameters?.includes("structured_outputs")) {
    // Otherwise OpenRouter may choose an upstream provider that ignores the schema.
    body.provider = { require_parameters: true };
    if (!served.parameters.includes("temperature")) delete body.temperature;
  }
  if (served.briefThinking && isHelperCall(request)) body.chat_template_kwargs = served.briefThinking;
  for (const field of dialect.rejected) delete body[field];
  return body;
}

/** A dialect that would avoid this error, if the error was about the form of `body`. */
export function correctDialect(dialect: Dialect, body: object, error: ProviderError): Dialect | undefined {
  const { status, searchText, inReply } = error;
  if (inReply || (status !== 400 && status !== 404 && status !== 422)) return undefined;
  if (dialect.api === "chat") {
    const aboutEffort = searchText.includes("reasoning_effort");
    if (aboutEffort && "tools" in body && !dialect.toolsNeedNoReasoning) {
      return { ...dialect, reasons: true, toolsNeedNoReasoning: true };
    }
    if (aboutEffort || searchText.includes("v1/responses")) {
      return { ...dialect, reasons: true, api: "responses" };
    }
  }
  const blames = (field: string): boolean => field in body && new RegExp(`\\b${field}\\b`).test(searchText);
  if (blames("max_tokens") && searchText.includes("max_completion_tokens")) {
    return { ...dialect, reasons: true, capField: "max_completion_tokens" };
  }
  // If OpenRouter has no upstream provider that takes every parameter, one that ignores some will do.
  const tooStrict = status === 404 && "provider" in body && /no endpoints found/i.test(searchText);
  const field = OPTIONAL_FIELDS.find(blames) ?? (tooStrict ? "provider" : undefined);
  if (field === undefined) return undefined;
  const fields = field === "stream" ? [field, "stream_options"] : [field];
  return { ...dialect, rejected: [...dialect.rejected, ...fields] };
}
