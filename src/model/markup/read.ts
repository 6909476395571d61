/** Takes reasoning and tool calls out of a reply's text, both as it streams and once it is whole. */
import { parseJson, unfenced } from "../../support/json.ts";
import { type JsonSchema, schemaProblems } from "../../support/json_schema.ts";
import { callsOf, type Part, textOf, type TextPart, textParts } from "../message.ts";
import type { Model, ModelReply, ToolSpec } from "../model.ts";
import { CALL_MARKS, firstCallMark, mayBeBareCall, splitCalls } from "./calls.ts";
import { mayOpenThought, splitLeadingThoughts, splitThoughts } from "./thoughts.ts";

/** Wraps a model so that reasoning and tool calls that its server left in the text become separate parts. */
export function withMarkupParsing(model: Model): Model {
  return {
    ...model,
    async complete(request, options = {}) {
      const { tools = [] } = request;
      const open = (): AnswerStream => new AnswerStream(tools.length > 0, options.onText);
      let stream = open();
      const raw = await model.complete(request, {
        ...options,
        onText: (text) => stream.add(text),
        onRetry(error, waitMs) {
          stream = open();
          options.onRetry?.(error, waitMs);
        },
      });
      const reply = withAnswerFromReasoning(readMarkup(raw, tools), request.schema);
      stream.end(reply.message.parts.map((part) => part.type === "text" ? part.text : "").join(""));
      return reply;
    },
  };
}

function readMarkup(reply: ModelReply, tools: readonly ToolSpec[]): ModelReply {
  const parts = reply.message.parts.flatMap((part) => part.type === "text" ? withoutThoughts(part) : part);
  const read = { ...reply, message: { ...reply.message, parts } };
  if (tools.length === 0 || callsOf(read.message).length > 0) return read;
  // A call inside the reasoning counts only if the model wrote no answer after it.
  const silent = reply.finishReason !== "length" &&
    parts.every((part) => part.type !== "text" || part.text.trim() === "");
  const withCalls = parts.flatMap((part): Part[] => {
    if (part.type === "tool_call" || (part.type === "reasoning" && !silent)) return [part];
    const { text, calls } = splitCalls(part.text, tools);
    if (part.type === "reasoning") return [part, ...calls];
    return text === "" ? calls : [{ ...part, text }, ...calls];
  });
  const message = { ...reply.message, parts: withCalls };
  if (callsOf(message).length === 0) return read;
  const finishReason = reply.finishReason === "stop" ? "tool_calls" : reply.finishReason;
  return { ...reply, message, finishReason, printedCalls: true };
}

/** A server that applies a schema from the first token may file the whole reply under reasoning. */
function withAnswerFromReasoning(reply: ModelReply, schema?: JsonSchema): ModelReply {
  const { message, finishReason } = reply;
  if (!schema || finishReason !== "stop" || textOf(message).trim() !== "") return reply;
  const thought = unfenced(message.parts.map((part) => part.type === "reasoning" ? part.text : "").join(""));
  const value = parseJson(thought);
  if (value === undefined || schemaProblems(schema, value).length > 0) return reply;
  return { ...reply, message: { ...message, parts: textParts(thought) } };
}

function withoutThoughts(part: TextPart): Part[] {
  const { thought, answer } = splitThoughts(part.text);
  return [
    ...thought === "" ? [] : [{ type: "reasoning" as const, text: thought }],
    ...answer === "" ? [] : [{ ...part, text: answer }],
  ];
}

const LONGEST_MARK = Math.max(...CALL_MARKS.map(({ length }) => length));
/** This much is enough to tell whether a reply opens with reasoning, a call or an answer. */
const OPENING_CHARACTERS = 64;

/** Passes on a reply's text as it arrives, but not its reasoning, nor what may turn out to be a call. */
export class AnswerStream {
  /** In the `held` state nothing more is shown until the reply is whole, because the rest may be a call. */
  #state: "opening" | "answer" | "held" = "opening";
  #pending = "";
  #shown = "";
  #afterThought = false;
  /** The mark that ends the present block of reasoning. */
  #closingMark?: string;

  constructor(private readonly mayCall: boolean, private readonly onText?: (text: string) => void) {}

  add(piece: string): void {
    if (this.#state === "held") return;
    this.#pending += piece;
    if (this.#state === "opening") this.#open();
    if (this.#state !== "answer") return;
    const mark = this.mayCall ? firstCallMark(this.#pending) : -1;
    let end = this.#pending.length;
    if (mark !== -1) {
      this.#state = "held";
      end = mark;
    } else if (this.mayCall) end = startOfPartialMark(this.#pending);
    this.#show(this.#pending.slice(0, end));
    this.#pending = this.#pending.slice(end);
  }

  /** Shows the rest of `answer`, which was held back while it streamed. */
  end(answer: string): void {
    if (answer.startsWith(this.#shown)) this.#show(answer.slice(this.#shown.length));
  }

  #open(): void {
    if (this.#closingMark) {
      const end = this.#pending.indexOf(this.#closingMark);
      this.#pending = this.#pending.slice(
        end === -1 ? -this.#closingMark.length : end + this.#closingMark.length,
      );
      if (end === -1) return;
    }
    const { answer, closingMark } = splitLeadingThoughts(this.#pending);
    this.#afterThought ||= answer !== this.#pending;
    this.#closingMark = closingMark;
    if (closingMark) return;
    this.#pending = this.#afterThought ? answer.trimStart() : answer;
    const undecided = mayOpenThought(this.#pending) || (this.mayCall && mayBeBareCall(this.#pending));
    if (!undecided) this.#state = "answer";
    else if (this.#pending.length > OPENING_CHARACTERS) this.#state = "held";
  }

  #show(text: string): void {
    if (text === "") return;
    this.#shown += text;
    this.onText?.(text);
  }
}

function startOfPartialMark(text: string): number {
  for (let start = Math.max(0, text.length - LONGEST_MARK); start < text.length; start++) {
    const tail = text.slice(start);
    if (CALL_MARKS.some((mark) => mark.startsWith(tail))) return start;
  }
  return text.length;
}
