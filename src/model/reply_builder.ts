import { estimateTokens } from "../support/tokens.ts";
import { estimateRequestTokens } from "./backend.ts";
import { isJsonObject } from "./history.ts";
import {
  type AssistantMessage,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type Usage,
} from "./model.ts";
import { redact, StreamRedactor } from "./redaction.ts";

/** A whole tool call or a fragment of one. Servers leave out or repeat any of these fields. */
export interface CallPiece {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
}

/** The form of `AssistantMessage.reasoning`. Each API takes back only the field that it gave. */
export interface Reasoning {
  reasoning_details?: Record<string, unknown>[];
  reasoning?: string;
  reasoning_content?: string;
  response_items?: unknown[];
}

interface DraftCall {
  index?: number | null;
  id: string;
  name: string;
  arguments: string;
}

export const MAX_REPLY_CHARACTERS = 16_000_000;

export function reasoningOf(message: AssistantMessage): Reasoning {
  return message.reasoning ?? {};
}

/** Collects a streamed reply. It is whole only once a backend has set `finishReason`. */
export class ReplyBuilder {
  finishReason?: string;
  usage?: Usage;
  readonly reasoning: Reasoning = {};
  readonly #calls: DraftCall[] = [];
  readonly #redactor: StreamRedactor;
  #text = "";
  #size = 0;

  constructor(private readonly key: string | undefined, private readonly onText?: (text: string) => void) {
    this.#redactor = new StreamRedactor(key);
  }

  /** Whether any text or call has arrived. After that, a second attempt would repeat output. */
  get begun(): boolean {
    return this.#text !== "" || this.hasCalls;
  }

  get hasCalls(): boolean {
    return this.#calls.length > 0;
  }

  addText(piece: string): void {
    this.#count(piece);
    this.#emit(this.#redactor.push(piece));
  }

  addThought(field: "reasoning" | "reasoning_content", piece: string): void {
    this.#count(piece);
    this.reasoning[field] = (this.reasoning[field] ?? "") + piece;
  }

  addCall(piece: CallPiece): void {
    const { index } = piece;
    const [id, name] = [piece.id ?? "", piece.function?.name ?? ""];
    const given = piece.function?.arguments ?? "";
    const fragment = typeof given === "string" ? given : JSON.stringify(given);
    this.#count(name + fragment);
    const call = this.#calls.findLast((call) =>
      (call.index === index || typeof index !== "number") && (call.id === id || !id || !call.id)
    );
    // With its index and id repeated or missing, only its name shows that a piece opens another call.
    const opensAnother = name && call?.name &&
      (name !== call.name || (fragment.trimStart().startsWith("{") && isJsonObject(call.arguments)));
    if (!call || opensAnother) return void this.#calls.push({ index, id, name, arguments: fragment });
    call.id ||= id;
    call.name ||= name;
    call.arguments += fragment;
  }

  build(request: ModelRequest): ModelReply {
    this.#emit(this.#redactor.rest());
    const message: AssistantMessage = { role: "assistant", content: this.#text };
    const ids = new Set([""]);
    for (const call of this.#calls) {
      const id = ids.has(call.id) ? `call_${crypto.randomUUID().slice(0, 8)}` : call.id;
      ids.add(id);
      const args = redact(call.arguments, this.key).trim() || "{}";
      (message.toolCalls ??= []).push({ id, name: redact(call.name, this.key), arguments: args });
    }
    if (Object.keys(this.reasoning).length > 0) {
      message.reasoning = JSON.parse(redact(JSON.stringify(this.reasoning), this.key));
    }
    const { finishReason } = this;
    const cutShort = finishReason === "length" || finishReason === "content_filter";
    return {
      message,
      finishReason: cutShort ? finishReason : this.hasCalls ? "tool_calls" : "stop",
      // Token limits must hold on servers that report no usage too.
      usage: this.usage ?? {
        input_tokens: estimateRequestTokens(request),
        output_tokens: estimateTokens(this.#text + this.#calls.map((call) => call.arguments).join("")),
        cached_tokens: 0,
      },
    };
  }

  #emit(text: string): void {
    if (text === "") return;
    this.#text += text;
    this.onText?.(text);
  }

  #count(piece: string): void {
    this.#size += piece.length;
    if (this.#size <= MAX_REPLY_CHARACTERS) return;
    throw new ModelError(
      "bad_reply",
      "The reply passed 16 million characters without ending. Try again, or choose another model with --model.",
    );
  }
}
