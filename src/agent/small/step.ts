import { AnswerStream } from "../../model/markup/read.ts";
import { callsOf, type Message, textMessage, textOf, textParts } from "../../model/message.ts";
import type { Model, ModelReply, ModelRequest, ToolSpec } from "../../model/model.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import type { History } from "../history.ts";
import type { ToolRunner } from "../tool_runner.ts";
import {
  answerName,
  callSchema,
  choiceIn,
  describeTool,
  justMade,
  NOT_RUN,
  objectSchema,
  parseCall,
  plainMessages,
  plainTool,
} from "./calls.ts";

// Small models are sensitive to every word here and in `noteFor`, so benchmark any change.
const FIRST_CALL = 'Reply {"tool": NAME, "arguments": {…}} with the first call that the skill asks for. ' +
  "Copy names and paths from my request exactly. Give an optional argument only if my request calls for it.";
const NEXT_CALL = 'Reply with JSON: {"tool": NAME, "arguments": {…}} to call a tool';
const ANSWER_NOW = "Now answer my request in plain words, using this result.";
const LAST_RESORT = 'Give your answer to me as {"reply": TEXT}.';
const ASK_IF_WAITING =
  'Did I ask you to wait for something, and does that result say that it is not finished yet? Reply {"waiting": true} or {"waiting": false}.';
/** The usual statuses of an unfinished job. With one of these, the model need not be asked whether it is waiting. */
const UNDER_WAY = /\b(pending|queued|running|waiting|in[ _]progress|not ready)\b/i;
/** A result longer than this is treated as finished work, not as a status. */
const LONGEST_STATUS = 500;

interface StepRequest {
  model: Model;
  system: Message;
  history: History;
  tools: ToolSpec[];
  runner: Pick<ToolRunner, "draft" | "isRepeat">;
  maxOutputTokens?: number;
  signal: AbortSignal;
  onText: (text: string) => void;
}

/**
 * Gets the next reply of a model that cannot be trusted with free-form calls. Notes in the history describe the tools
 * once, and a schema limits each reply to a valid call or the choice to answer. The notes are then dropped: with them
 * in view, a small model answers in JSON or repeats its prompt.
 */
export async function constrainedStep(request: StepRequest): Promise<ModelReply> {
  const { history, tools, runner: { draft }, onText } = request;
  if (tools.length === 0) return await ask(request, {}, onText);

  const before = history.messages;
  const plainTools = tools.map(plainTool);
  const undescribed = plainTools.map(describeTool).filter((text) => !history.includes(text));
  const list = undescribed.length > 0 ? `Tools:\n${undescribed.join("\n")}` : undefined;
  history.addNote(textMessage("user", list, noteFor(request)));
  const choice = await ask(request, { schema: callSchema(plainTools), temperature: 0 });
  const call = await asCall(choice, request, before);
  if (call) return call;

  history.dropNotes();
  return draft === undefined ? await answer(request, before) : answering(choice, draft, onText);
}

function noteFor({ history: { messages, skills }, tools }: StepRequest): string {
  const noCall = `{"tool": "${answerName(tools)}"}`;
  const last = messages.at(-1)!;
  if (last.role !== "tool") return `${FIRST_CALL} If no tool is needed, reply ${noCall}.`;
  if (textOf(last).startsWith("Error: ")) {
    return `Correct the call, or use another tool. If no call can help, reply ${noCall}.`;
  }
  const called = new Set(messages.flatMap(callsOf).map(({ name }) => name));
  const isLeft = (name: string): boolean =>
    !called.has(name) && skills.entries.some(({ text }) => text.includes(name));
  if (tools.some(({ name }) => isLeft(name))) return `${NEXT_CALL}, or ${noCall} if you can answer now.`;
  return `If that answers my request, reply ${noCall}. Call a tool only if something is still missing.`;
}

function ask(request: StepRequest, constraints: Partial<ModelRequest>, onText?: StepRequest["onText"]) {
  const { model, system, history, maxOutputTokens, signal } = request;
  const messages = plainMessages([system, ...history.messages]);
  return model.complete({ messages, maxOutputTokens, ...constraints }, { signal, onText });
}

/** Asks for the answer. A new tool call is returned to be run, and any other JSON choice causes one retry. */
async function answer(request: StepRequest, before: readonly Message[]): Promise<ModelReply> {
  const { history, tools, onText } = request;
  const stream = new AnswerStream(true, onText);
  if (before.at(-1)!.role === "tool") history.addNote(textMessage("user", ANSWER_NOW));
  const reply = await ask(request, {}, (text) => stream.add(text));
  history.dropNotes();
  if (choiceIn(textOf(reply.message), tools) === undefined) {
    stream.end(textOf(reply.message));
    return reply;
  }
  const call = await asCall(reply, request, before);
  if (call) return call;
  history.addNote(textMessage("user", LAST_RESORT));
  const forced = await ask(request, { schema: objectSchema({ reply: { type: "string" } }), temperature: 0 });
  history.dropNotes();
  const value = parseJson(textOf(forced.message));
  return answering(forced, isRecord(value) && typeof value.reply === "string" ? value.reply : "", onText);
}

function answering(reply: ModelReply, text: string, onText: (text: string) => void): ModelReply {
  onText(text);
  return { ...reply, message: { role: "assistant", parts: textParts(text) } };
}

/** Turns the reply into a tool call. Undefined if it has no call that should run. */
async function asCall(reply: ModelReply, request: StepRequest, before: readonly Message[]) {
  const { tools, runner } = request;
  const call = parseCall(choiceIn(textOf(reply.message), tools) ?? "", before);
  if (!call || !tools.some(({ name }) => name === call.name) || runner.isRepeat(call)) return undefined;
  if (justMade(call, before) && !await meansToRepeat(request, textOf(before.at(-1)!))) return undefined;
  return { ...reply, message: { role: "assistant", parts: [call] } } satisfies ModelReply;
}

/** Whether a repeated call is deliberate, as in polling. A small model often repeats its last call by mistake. */
async function meansToRepeat(request: StepRequest, result: string): Promise<boolean> {
  if (result.includes(NOT_RUN)) return true;
  if (result.length > LONGEST_STATUS) return false;
  if (UNDER_WAY.test(result)) return true;
  const { model, system, history, signal } = request;
  const messages = plainMessages([system, ...history.messages, textMessage("user", ASK_IF_WAITING)]);
  const schema = objectSchema({ waiting: { type: "boolean" } });
  const { message } = await model.complete({ messages, schema, temperature: 0 }, { signal });
  const value = parseJson(textOf(message));
  return isRecord(value) && value.waiting === true;
}
