/** What each service and model accepts: the first guess, and the corrections that follow from a server's refusals. */
import { COUNT_KEYWORDS } from "../support/json_schema.ts";
import { isCustom, type ProviderConfig } from "./config.ts";
import type { ProviderError } from "./provider_error.ts";
import type { SchemaRules } from "./schemas.ts";

/** How one model must be asked. */
export interface Dialect {
  model: string;
  api: "chat" | "responses";
  toolSchema: SchemaRules;
  replySchema: SchemaRules;
  /** Otherwise the server may ignore a reply's schema. */
  enforcesSchema?: boolean;
  maxTools: number;
  /** The ids that past tool calls may have. Another provider may have made them. */
  callId?: RegExp;
  /** The server takes back the reasoning and signatures that it gave, in the fields that they came in. */
  takesReasoning: boolean;
  /** The chat template has no system role, and refuses two messages in a row from the user. */
  alternates?: boolean;
  /** The model spends output tokens on reasoning. */
  reasons?: boolean;
  /** The model takes tools only with `reasoning_effort: "none"`. */
  toolsNeedNoReasoning?: boolean;
  capField: "max_tokens" | "max_completion_tokens";
  /** The most output tokens that the account's credit covers. */
  affordable?: number;
  /** Fields that go with every request. */
  extra?: Record<string, unknown>;
  /** The fields of a request that the server refuses. */
  rejected: string[];
}

const ANY_KEYWORD: SchemaRules = { takes: () => true, needsItems: true };
/** llama.cpp turns a schema into a grammar. That fails, or crashes Ollama, on many patterns and on a large count. */
const GRAMMAR: SchemaRules = {
  takes: (keyword, value) =>
    keyword !== "pattern" && !(COUNT_KEYWORDS.includes(keyword) && Number(value) > 100),
};
/** Ollama drops any other keyword of a tool, and Gemini refuses many. */
const BASIC_KEYWORDS = ["type", "description", "enum", "required", "properties"];
const CLAUDE_KEYWORDS = [...BASIC_KEYWORDS, "const", "additionalProperties", "$ref", "$defs", "definitions"];
const PLAIN_ID = /^[\w-]{1,40}$/;

const SERVERS = {
  openai: {
    enforcesSchema: true,
    callId: PLAIN_ID,
    takesReasoning: false,
    capField: "max_completion_tokens",
  },
  openrouter: {},
  // The grammar reads `items: {}` as a list of objects, so a list of anything is left as it is.
  "llama.cpp": { toolSchema: GRAMMAR, replySchema: GRAMMAR, enforcesSchema: true },
  ollama: {
    toolSchema: { takes: (keyword) => BASIC_KEYWORDS.includes(keyword) },
    replySchema: GRAMMAR,
    maxTools: Infinity,
  },
  // It may be a gateway to OpenAI or to llama.cpp.
  compatible: { toolSchema: { ...GRAMMAR, needsItems: true } },
} satisfies Record<string, Partial<Dialect>>;

/** What a maker's API refuses, on whichever gateway its model is served. */
const MAKERS: [name: RegExp, accepts: Partial<Dialect>][] = [
  [/^(openai\/)?(gpt-|o)\d/, { toolSchema: ANY_KEYWORD, callId: PLAIN_ID }],
  [/(^|[/.])claude-/, {
    toolSchema: { ...ANY_KEYWORD, argumentName: /^[\w.-]{1,64}$/ },
    replySchema: { takes: (keyword) => CLAUDE_KEYWORDS.includes(keyword), needsClosing: true },
    callId: PLAIN_ID,
  }],
  [/(^|\/)gemini-/, {
    toolSchema: {
      takes: (keyword, value) =>
        keyword === "enum"
          ? [value].flat().every((choice) => typeof choice === "string" && choice !== "")
          : BASIC_KEYWORDS.includes(keyword),
      needsItems: true,
      needsType: true,
    },
  }],
];

/** What a server has said of itself or of the model. */
export interface KnownDialect {
  server?: "llama.cpp";
  enforcesSchema?: boolean;
}

export function guessDialect(config: ProviderConfig, { server, enforcesSchema }: KnownDialect): Dialect {
  const { provider, model } = config;
  const name = provider === "openai" ? model : "";
  const version = Number(/^gpt-(\d(?:\.\d+)?)(?!\d)/.exec(name)?.[1] ?? 0);
  const reasons = version >= 5 || /^o\d/.test(name);
  const isLocal = server !== undefined || provider === "ollama";
  const cache_control = model.includes("anthropic/") ? { type: "ephemeral" } : undefined;
  return {
    model,
    api: reasons && /-(astra|codex|pro)\b/.test(name) ? "responses" : "chat",
    toolSchema: ANY_KEYWORD,
    replySchema: ANY_KEYWORD,
    enforcesSchema,
    maxTools: 128,
    takesReasoning: true,
    reasons,
    toolsNeedNoReasoning: version >= 5.6,
    capField: reasons ? "max_completion_tokens" : "max_tokens",
    // OpenRouter sends a session's requests to the upstream provider that has its prompt cached.
    extra: provider === "openrouter" ? { session_id: crypto.randomUUID(), cache_control } : undefined,
    rejected: reasons ? ["temperature"] : [],
    ...SERVERS[server ?? (provider === "openai" && isCustom(config) ? "compatible" : provider)],
    ...!isLocal && MAKERS.find(([name]) => name.test(model))?.[1],
  };
}

/** These fields are dropped if the server rejects them. The request means the same without them. */
const OPTIONAL_FIELDS = ["temperature", "logprobs", "stream_options", "stream", "chat_template_kwargs"];
/** A gateway passes on the upstream provider's name for the field. */
const REFUSES_SCHEMA =
  /response_?(format|(json_)?schema)|(output_config|text)\.format|output_format|parse grammar/i;
const REFUSES_ROLES =
  /system \w+ (is |are )?not supported|not support \W?system|developer instruction is not|only user.* roles|must alternate/i;
/** The word must stand as a field's name, since other refusals speak of "reasoning models". */
const REFUSES_REASONING =
  /^(?=.*(([.'"`]|: )reasoning\b|reasoning_(content|details))).*(unsupported|not permitted|unknown|unrecognized)/is;
/** A reply with less room than this would too often be cut. */
const SMALLEST_USEFUL_CAP = 1000;

/** The change to the dialect that would avoid this error, if the error was about the form of `body`. */
export function correctionFor(
  { status, searchText, reason }: ProviderError,
  dialect: Dialect,
  body: Record<string, unknown>,
): Partial<Dialect> | undefined {
  // OpenRouter prices a request at its longest reply. A tenth is left for requests that run at the same time.
  const affordable = Math.floor(0.9 * Number(/can only afford (\d+)/.exec(searchText)?.[1]));
  if (reason === "billing" && affordable >= SMALLEST_USEFUL_CAP) {
    return affordable < (dialect.affordable ?? Infinity) ? { affordable } : undefined;
  }
  // A chat template's refusal comes with any status, or inside a 200.
  if (REFUSES_ROLES.test(searchText) && !dialect.alternates) return { alternates: true };
  if (status !== 400 && status !== 404 && status !== 422) return undefined;
  if (dialect.api === "chat") {
    const aboutEffort = searchText.includes("reasoning_effort");
    if (aboutEffort && body.tools && !dialect.toolsNeedNoReasoning) {
      return { reasons: true, toolsNeedNoReasoning: true };
    }
    if (aboutEffort || searchText.includes("v1/responses")) return { reasons: true, api: "responses" };
  }
  if (REFUSES_REASONING.test(searchText) && dialect.takesReasoning) return { takesReasoning: false };
  const blames = (field: string): boolean => field in body && new RegExp(`\\b${field}\\b`).test(searchText);
  if (blames("max_tokens") && searchText.includes("max_completion_tokens")) {
    return { reasons: true, capField: "max_completion_tokens" };
  }
  const without = (...fields: string[]) => ({ rejected: [...dialect.rejected, ...fields] });
  const field = OPTIONAL_FIELDS.find(blames);
  if (field) return field === "stream" ? without(field, "stream_options") : without(field);
  if ((body.response_format ?? body.text) && REFUSES_SCHEMA.test(searchText)) {
    return { ...without("response_format", "text", "provider"), enforcesSchema: false };
  }
  // If OpenRouter has no upstream provider that takes every parameter, one that ignores some will do.
  if (status === 404 && body.provider && /no endpoints found/i.test(searchText)) {
    return { ...without("provider"), enforcesSchema: false };
  }
}
