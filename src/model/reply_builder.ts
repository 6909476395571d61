/** Puts a reply together from the pieces that a server streams, and keeps the API key out of it. */
import { isRecord, parseJson } from "../support/json.ts";
import { estimateTokens } from "../support/numbers.ts";
import { option } from "../support/options.ts";
import { estimateRequestTokens } from "./flat.ts";
import { callsOf, newCallId, reasoningPart } from "./message.ts";
import type { Part, ProviderFields, ReasoningFields, TextPart, ToolCall } from "./message.ts";
import { type Logprob, ModelError, type ModelReply, type ModelRequest, type Usage } from "./model.ts";
import { ECHOED_KEY, StreamMasker } from "../support/masker.ts";

/** A whole tool call or a fragment of one. Servers leave out or repeat any of these fields. */
export interface CallPiece {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
  echo?: ProviderFields;
}

type DraftCall = ToolCall & Pick<CallPiece, "index" | "echo">;

export const MAX_REPLY_CHARACTERS = 16_000_000;
/** Local servers take placeholder keys such as "ollama", which an answer may rightly contain. */
const SHORTEST_REAL_KEY = 12;

/** Collects a streamed reply. It is whole only once a backend has set `finishReason`. */
export class ReplyBuilder {
  finishReason?: string;
  usage?: Usage;
  readonly reasoning: ReasoningFields = {};
  readonly logprobs: Logprob[] = [];
  readonly #calls: DraftCall[] = [];
  readonly #masker: StreamMasker;
  readonly texts: TextPart[] = [];
  #size = 0;

  constructor(
    key: string | undefined,
    private readonly onText?: (text: string) => void,
    private readonly onProgress?: () => void,
  ) {
    this.#masker = new StreamMasker(key && key.length >= SHORTEST_REAL_KEY ? key : "", ECHOED_KEY);
  }

  /** Whether any text or call has arrived. After that, a second attempt would repeat output. */
  get started(): boolean {
    return this.texts.some(({ text }) => text !== "") || this.hasCalls;
  }

  get hasCalls(): boolean {
    return this.#calls.length > 0;
  }

  addText(piece: string): void {
    this.#count(piece);
    this.#emit(this.#masker.push(piece));
  }

  /** Begins a part for the text that follows. */
  beginText(): TextPart {
    const part: TextPart = { type: "text", text: "" };
    this.texts.push(part);
    return part;
  }

  addThought(field: "reasoning" | "reasoning_content", piece: string): void {
    this.#count(piece);
    this.reasoning[field] = (this.reasoning[field] ?? "") + piece;
  }

  addCall(piece: CallPiece): void {
    const { index, echo } = piece;
    const id = piece.id ?? "";
    const name = piece.function?.name ?? "";
    const given = piece.function?.arguments ?? "";
    const fragment = typeof given === "string" ? given : JSON.stringify(given);
    this.#count(name + fragment);
    const call = this.#calls.findLast((call) =>
      (call.index === index || typeof index !== "number") && (call.id === id || !id || !call.id)
    );
    // When a server repeats or omits the index and id, only the name shows that a piece starts another call.
    const opensAnother = name && call?.name &&
      (name !== call.name || (fragment.trimStart().startsWith("{") && isRecord(parseJson(call.arguments))));
    if (!call || opensAnother) {
      this.#calls.push({ index, id, name, arguments: fragment, echo });
      return;
    }
    call.id ||= id;
    call.name ||= name;
    call.arguments += fragment;
    call.echo ??= echo;
  }

  build(request: ModelRequest): ModelReply {
    this.#emit(this.#masker.rest);
    const hidden = <T>(value: T): T => JSON.parse(this.#masker.hide(JSON.stringify(value)));
    const parts: Part[] = [
      ...Object.keys(this.reasoning).length > 0 ? [reasoningPart(hidden(this.reasoning))] : [],
      ...this.texts.filter(({ text }) => text !== ""),
    ];
    // Some servers number the calls of each reply from zero, and others refuse a conversation that repeats an id.
    const ids = new Set(["", ...request.messages.flatMap(callsOf).map(({ id }) => id)]);
    for (const call of this.#calls) {
      const id = ids.has(call.id) ? newCallId() : call.id;
      ids.add(id);
      const args = call.arguments.trim() || "{}";
      parts.push(hidden({ type: "tool_call", id, name: call.name, arguments: args, echo: call.echo }));
    }
    const written = [...this.texts.map(({ text }) => text), ...this.#calls.map((call) => call.arguments)];
    const { finishReason } = this;
    const cutShort = finishReason === "length" || finishReason === "content_filter";
    const normalFinish = this.hasCalls ? "tool_calls" : "stop";
    return {
      message: { role: "assistant", parts },
      finishReason: cutShort ? finishReason : normalFinish,
      ...this.logprobs.length > 0 && { logprobs: this.logprobs },
      // Usage is estimated if the server reports none, so that token limits still hold.
      usage: this.usage ?? {
        input_tokens: estimateRequestTokens(request),
        output_tokens: estimateTokens(written.join("")),
        cached_tokens: 0,
      },
    };
  }

  #emit(text: string): void {
    if (text === "") return;
    (this.texts.at(-1) ?? this.beginText()).text += text;
    this.onText?.(text);
  }

  #count(piece: string): void {
    if (piece) this.onProgress?.();
    this.#size += piece.length;
    if (this.#size <= MAX_REPLY_CHARACTERS) return;
    const remedy = `Try again, or choose another model with ${option("model")}.`;
    throw new ModelError("bad_reply", `The reply passed 16 million characters without ending. ${remedy}`);
  }
}
