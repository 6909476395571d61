import { AnswerStream } from "../../model/markup/stream.ts";
import { type Message, textMessage, textOf } from "../../model/message.ts";
import type { ModelReply, ModelRequest } from "../../model/model.ts";
import type { Step } from "../step.ts";
import { justMade, parseCall } from "./chosen_call.ts";
import { plainMessages } from "./plain_messages.ts";
import { ANSWER, callSchema, describeTool } from "./tool_list.ts";

const CALL = '{"tool": NAME, "arguments": {…}}';
const FIRST = `Reply ${CALL} with the first call that the skill asks for. Copy names and paths from my ` +
  "request exactly. Give an optional argument only if my request calls for it. " +
  `If no tool is needed, reply {"tool": "${ANSWER}"}.`;
const AFTER_ERROR =
  `Correct the call, or use another tool. If no call can help, reply {"tool": "${ANSWER}"}.`;
const AFTER_RESULT = "If the skill asks for another call, reply with only its JSON. " +
  "Otherwise answer my request now, briefly, from the results.";
const ANSWER_NOW = "Now answer my request, in plain text.";

/**
 * For a model that cannot be trusted with free-form calls. The tools are described once, in the history, and a
 * schema holds the reply to a valid call. After a result the reply is free, so that an answer takes one request.
 */
export const constrainedStep: Step = async (
  { model, system, history, tools, maxOutputTokens, signal, onText },
) => {
  const before = history.messages;
  const ask = (
    notes: (string | undefined)[],
    constraints: Partial<ModelRequest>,
    onText?: (text: string) => void,
  ): Promise<ModelReply> => {
    if (notes.length > 0) history.addUnreported(textMessage("user", ...notes));
    const messages = plainMessages([system, ...history.messages]);
    return model.complete({ messages, maxOutputTokens, ...constraints }, { signal, onText });
  };
  if (tools.length === 0) return await ask([], {}, onText);

  const undescribed = tools.map(describeTool).filter((text) => !history.includes(text));
  const list = undescribed.length > 0 ? `Tools:\n${undescribed.join("\n")}` : undefined;
  const last = before.at(-1)!;
  let reply: ModelReply;
  if (last.role === "tool" && !isError(last)) {
    const stream = new AnswerStream(true, onText);
    reply = await ask([list, AFTER_RESULT], {}, (text) => stream.add(text));
    if (!/^\W*(json\W*)?"tool"/.test(textOf(reply.message))) {
      stream.end(textOf(reply.message));
      return reply;
    }
  } else {
    const note = last.role === "tool" ? AFTER_ERROR : FIRST;
    reply = await ask([list, note], { schema: callSchema(tools), temperature: 0 });
  }
  const call = parseCall(textOf(reply.message), before);
  if (call && !justMade(call, before)) return { ...reply, message: { role: "assistant", parts: [call] } };
  history.addUnreported(reply.message);
  return await ask([ANSWER_NOW], {}, onText);
};

function isError(result: Message): boolean {
  return textOf(result).startsWith("Error: ");
}
