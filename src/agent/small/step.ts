/** One step of a model that cannot be trusted with free-form calls. */
import { type CallPart, callsOf, textOf, textParts } from "../../model/message.ts";
import type { ModelReply } from "../../model/model.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import { failedTool, type Nudge, nudgeFor, sinceTask, stepsLeft, toolsCalled } from "../nudge.ts";
import { callSchema, objectSchema, unusedName } from "./calls.ts";
import { ask, type StepRequest } from "./prompt.ts";

// Small models are sensitive to every word of a note, so run scripts/bench/tuning after any change.
const ASK_IF_WAITING =
  'Did I ask you to wait for something, and does that result say that it is not finished yet? Reply {"waiting": true} or {"waiting": false}.';
/** A model that first restates the request keeps more of its details, and invents fewer arguments. */
const GOAL = { goal: { type: "string", maxLength: 240 } };
/** A result longer than this is treated as finished work, not as a status. */
const LONGEST_STATUS = 500;

/** Where a call is due, a schema holds the reply to a valid one. Otherwise the model may call or answer freely. */
export async function constrainedStep(request: StepRequest): Promise<ModelReply> {
  const { history, tools, runner: { draft }, onText } = request;
  const nudge = nudgeFor(request) ?? (draft === undefined ? undefined : { tools });
  const choice = nudge && await choose(request, nudge);
  if (choice && await isCallToRun(choice, request)) return choice;
  if (choice && draft !== undefined) return answering(choice, draft, onText);

  const failed = failedTool(history.messages);
  const usual = choice ? "Now answer it." : "Answer it now, unless it needs another call.";
  // Told only to answer, a small model makes up the result that it did not get.
  const note = failed
    ? `${failed} failed. If you could not do it another way, tell me so, and do not guess.`
    : usual;
  const reply = await ask(request, sinceTask(history.messages).length > 0 ? note : undefined, {}, onText);
  if (callsOf(reply.message).length === 0 || await isCallToRun(reply, request)) return reply;
  const forced = await askFor(request, 'Give your answer as {"reply": TEXT}.', "reply", "string");
  return answering(forced.reply, String(forced.value ?? ""), onText);
}

/** A mid-sized model calls tools by itself. It is nudged only if it answers without the call that its skill expects. */
export async function nudgedStep(request: StepRequest): Promise<ModelReply> {
  const { model, system, history, tools, signal, onText } = request;
  const nudge = stepsLeft(request);
  const isExpected = nudge?.need === "expected";
  // Such an answer is held back, since it may be dropped.
  const options = { signal, onText: isExpected ? undefined : onText };
  const reply = await model.complete({ messages: [system, ...history.messages], tools }, options);
  if (!isExpected) return reply;
  const text = textOf(reply.message);
  const choice = text !== "" && reply.finishReason === "stop" ? await choose(request, nudge) : undefined;
  const made = toolsCalled(history.messages);
  const isNew = choice && callsOf(choice.message).some(({ name }) => !made.includes(name));
  if (isNew) return { ...reply, message: choice.message };
  if (text !== "") onText(text);
  return reply;
}

/** Asks for a call of one of the nudge's tools. The reply has no call if the model finds none needed. */
function choose(request: StepRequest, { text, tools, need }: Nudge): Promise<ModelReply> {
  const names = tools.map(({ name }) => name).join(" or ");
  const which = need ? "the first call that it asks for" : "the call";
  // A model that is offered "answer" takes it, and then does the skill's work from memory.
  const [unless, wayOut] = need
    ? ["Only if my request lacks something that the call needs", "ask_me"]
    : ["If my request needs no such call", "answer"];
  const other = need === "required" ? undefined : unusedName(wayOut, request.tools);
  // A required call only opens a file. With a goal in mind, the model would skip ahead and guess what the file holds.
  const goal = other ? '"goal": what exactly I need, in one precise English sentence, ' : "";
  const note = [
    text,
    `Reply {${goal}"name": TOOL, "arguments": {…}}, where TOOL is ${names}, with ${which}. Give an optional argument only if my request calls for it.`,
    other && `${unless}, reply {"name": "${other}"}.`,
  ].filter(Boolean).join("\n");
  return ask(request, note, { schema: callSchema(tools, other, other ? GOAL : {}), temperature: 0 });
}

/** A small model often repeats its last call by mistake, so that runs only if the model says that it is polling. */
async function isCallToRun({ message }: ModelReply, request: StepRequest): Promise<boolean> {
  const calls = callsOf(message);
  if (calls.length === 0 || calls.every((call) => request.runner.isRepeat(call))) return false;
  const done = sinceTask(request.history.messages);
  const last = done.filter(({ role }) => role === "assistant").slice(-1).flatMap(callsOf);
  const wasJustMade = ({ name, arguments: args }: CallPart): boolean =>
    last.some((made) => made.name === name && made.arguments === args);
  if (!calls.some(wasJustMade)) return true;
  if (textOf(done.at(-1)!).length > LONGEST_STATUS) return false;
  return (await askFor(request, ASK_IF_WAITING, "waiting", "boolean")).value === true;
}

async function askFor(request: StepRequest, note: string, key: string, type: string) {
  const reply = await ask(request, note, { schema: objectSchema({ [key]: { type } }), temperature: 0 });
  const value = parseJson(textOf(reply.message));
  return { reply, value: isRecord(value) ? value[key] : undefined };
}

function answering(reply: ModelReply, text: string, onText: (text: string) => void): ModelReply {
  onText(text);
  return { ...reply, message: { role: "assistant", parts: textParts(text) } };
}
