import type { CallPart, Message } from "../model/message.ts";
import type { Model, ModelReply, ToolSpec } from "../model/model.ts";
import type { History } from "./history.ts";

export interface StepRequest {
  model: Model;
  system: Message;
  history: History;
  tools: ToolSpec[];
  /** The last result, if it is prose that the model wrote for the tool. It may serve as the answer. */
  draft?: string;
  /** Whether a call has given the same result so often that it would be refused. */
  isRepeat: (call: CallPart) => boolean;
  maxOutputTokens?: number;
  signal: AbortSignal;
  onText: (text: string) => void;
}

/** Gets the model's next reply: calls, or its answer. */
export type Step = (request: StepRequest) => Promise<ModelReply>;

/** Through the provider's own tool calling. */
export const nativeStep: Step = ({ model, system, history, tools, maxOutputTokens, signal, onText }) =>
  model.complete({ messages: [system, ...history.messages], tools, maxOutputTokens }, { signal, onText });
