import type { Message, Model, ModelReply, ToolSpec } from "../model/model.ts";
import { mayBePrintedCall, recoverPrintedCalls } from "./printed_calls.ts";

export interface StepRequest {
  model: Model;
  system: string;
  messages: readonly Message[];
  tools: ToolSpec[];
  maxOutputTokens?: number;
  signal: AbortSignal;
  onText: (text: string) => void;
}

export interface StepReply extends ModelReply {
  /** The model wrote its calls as text. */
  recovered?: boolean;
}

/** One reply, through the provider's own tool calling. */
export async function nativeStep(request: StepRequest): Promise<StepReply> {
  const { model, system, messages, tools, maxOutputTokens, signal, onText } = request;
  // Text that may be a printed call is held back, so that the user does not see it as an answer.
  let held: string | undefined = tools.length > 0 ? "" : undefined;
  const reply = await model.complete(
    { messages: [{ role: "system", content: system }, ...messages], tools, maxOutputTokens },
    {
      signal,
      onText(text): void {
        if (held === undefined) return onText(text);
        held += text;
        if (mayBePrintedCall(held)) return;
        onText(held);
        held = undefined;
      },
    },
  );
  const printed = reply.message.toolCalls?.length
    ? []
    : recoverPrintedCalls(reply.message.content, new Set(tools.map(({ name }) => name)));
  if (printed.length > 0) {
    return { ...reply, message: { ...reply.message, content: "", toolCalls: printed }, recovered: true };
  }
  if (held) onText(held);
  return reply;
}
