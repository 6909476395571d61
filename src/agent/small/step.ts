import { AnswerStream } from "../../model/markup/stream.ts";
import { callsOf, type Message, textMessage, textOf, textParts } from "../../model/message.ts";
import { type ModelReply, type ModelRequest, NO_USAGE, type ToolSpec } from "../../model/model.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import type { JsonSchema } from "../../support/json_schema.ts";
import type { History } from "../history.ts";
import type { Step, StepRequest } from "../step.ts";
import { choiceIn, justMade, parseCall, withoutInventions } from "./chosen_call.ts";
import * as notes from "./notes.ts";
import { plainMessages } from "./plain_messages.ts";
import { ANSWER, callSchema, describeTool } from "./tool_list.ts";

const REPLY_SCHEMA = {
  type: "object",
  properties: { reply: { type: "string" } },
  required: ["reply"],
  additionalProperties: false,
};

/**
 * For a model that cannot be trusted with free-form calls. The tools are described once, in the history, and a
 * schema holds the reply to a valid call. When the skill has no call left, the reply is free, so that the answer
 * takes one request.
 */
export const constrainedStep: Step = async (request) => {
  const { history, tools, prompt, draft, onText } = request;
  if (tools.length === 0) return await ask(request, undefined, {}, onText);

  const before = history.messages;
  const results = resultsSinceLastAnswer(before);
  const hasResult = results.length > 0;
  const failed = hasResult && isError(results.at(-1)!);
  describeNewTools(history, tools);

  const mayAnswer = hasResult && !failed && draft === undefined && !hasCallsLeft(history, tools);
  const note = failed ? notes.afterError(prompt) : hasResult ? notes.nextCall(prompt) : notes.FIRST_CALL;
  const chosen = mayAnswer
    ? await askFreely(request, notes.answerOrCall(prompt), before)
    : asCall(await askForJson(request, note, callSchema(tools)), tools, before);
  if (chosen) return chosen;
  if (draft !== undefined) return answered(request, draft);

  history.addUnreported(textMessage("assistant", notes.READY));
  const closing = failed && results.every(isError) ? notes.ADMIT_FAILURE : notes.answer(prompt, hasResult);
  return await askFreely(request, closing, before) ?? await forceAnswer(request);
};

function resultsSinceLastAnswer(messages: readonly Message[]): Message[] {
  const end = messages.findLastIndex((message) =>
    message.role === "assistant" && callsOf(message).length === 0
  );
  return messages.slice(end + 1).filter(({ role }) => role === "tool");
}

function isError(result: Message): boolean {
  return textOf(result).startsWith("Error: ");
}

function describeNewTools(history: History, tools: ToolSpec[]): void {
  const descriptions = tools.map(describeTool).filter((text) => !history.includes(text));
  if (descriptions.length > 0) history.preface(textMessage("user", `Tools:\n${descriptions.join("\n")}`));
}

/** Whether a loaded skill names a tool that has not been called. Left free, a small model would answer too soon. */
function hasCallsLeft({ messages, skills }: History, tools: ToolSpec[]): boolean {
  const called = new Set(messages.flatMap(callsOf).map(({ name }) => name));
  return tools.some(({ name }) =>
    !called.has(name) && skills.entries.some(({ text }) => text.includes(name))
  );
}

function ask(
  { model, system, history, maxOutputTokens, signal }: StepRequest,
  note: string | undefined,
  constraints: Partial<ModelRequest>,
  onText?: (text: string) => void,
): Promise<ModelReply> {
  if (note) history.addUnreported(textMessage("user", note));
  const messages = plainMessages([system, ...history.messages]);
  return model.complete({ messages, maxOutputTokens, ...constraints }, { signal, onText });
}

function askForJson(request: StepRequest, note: string, schema: JsonSchema): Promise<ModelReply> {
  return ask(request, note, { schema, temperature: 0 });
}

/** An answer or a new call; nothing if the model wrote a choice that is neither. */
async function askFreely(
  request: StepRequest,
  note: string,
  before: readonly Message[],
): Promise<ModelReply | undefined> {
  const stream = new AnswerStream(true, request.onText);
  const reply = await ask(request, note, {}, (text) => stream.add(text));
  const text = textOf(reply.message);
  if (choiceIn(text, request.tools) !== undefined) return asCall(reply, request.tools, before);
  stream.end(text);
  return reply;
}

/** For a model that keeps writing choices when it is asked for the answer. */
async function forceAnswer(request: StepRequest): Promise<ModelReply> {
  const reply = await askForJson(request, notes.LAST_RESORT, REPLY_SCHEMA);
  const value = parseJson(textOf(reply.message));
  const text = isRecord(value) && typeof value.reply === "string" ? value.reply : "";
  return { ...reply, message: answered(request, text).message };
}

function answered({ onText }: StepRequest, text: string): ModelReply {
  onText(text);
  return { message: { role: "assistant", parts: textParts(text) }, finishReason: "stop", usage: NO_USAGE };
}

/** The reply as the new call that it holds, if it holds one. */
function asCall(reply: ModelReply, tools: ToolSpec[], before: readonly Message[]): ModelReply | undefined {
  const written = parseCall(choiceIn(textOf(reply.message), tools) ?? "", before);
  const tool = tools.find(({ name }) => name === written?.name);
  if (!written || (!tool && written.name === ANSWER)) return undefined;
  const call = tool ? withoutInventions(written, tool, before) : written;
  return justMade(call, before) ? undefined : { ...reply, message: { role: "assistant", parts: [call] } };
}
