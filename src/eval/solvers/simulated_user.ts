/** Has a model play the user of a case. It is told its goal and the conversation, and nothing of the checks. */
import { Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { textMessage, textOf } from "../../model/message.ts";
import { type Model, ModelError, type ModelReply } from "../../model/model.ts";
import { objectsIn } from "../../support/json.ts";
import { CLOSED } from "../../support/json_schema.ts";
import { option } from "../../support/options.ts";
import type { SimulatedUser } from "../dataset/dataset.ts";
import { quote } from "../evaluators/evaluator.ts";

/** Small models can ramble until the window is full. */
const SMALL_MODEL_OUTPUT_TOKENS = 256;

const INSTRUCTIONS = `You play a user who is talking to an AI assistant.
Write the user's next message, in one or two short sentences. Tell only what the assistant asks for.
Make nothing up: if you do not know, say so. Never do the assistant's work.`;

/** Asked whether it is done, a small model never is. It can say what the assistant's message does. */
const Reply = Type.Object({
  assistant: Type.Unsafe<string>({ ...Type.String(), enum: ["asks", "finished", "refused", "other"] }),
  message: Type.String(),
});
const ENDINGS = ["finished", "refused"];
const REPLY_FORM = `{"assistant": "…", "message": "…"}.
"assistant" says what that message does: "asks" if it needs something from you, "finished" if it says that your goal is met, "refused" if it will not help and you have nothing more to try, or else "other".
"message" is your reply to it.`;

/** `said` has a line for each message so far. */
export async function askSimulatedUser(
  model: Model,
  { goal, knows }: SimulatedUser,
  said: string[],
  signal: AbortSignal,
): Promise<ModelReply> {
  const system = [INSTRUCTIONS, `Your goal: ${goal}${knows && `\nWhat you know: ${knows}`}`];
  // The question comes last, or a small model goes on as the assistant.
  const question = [
    said.slice(0, -1).join("\n"),
    `The last message is this one:\n${said.at(-1)}`,
    `Reply with one JSON object and nothing else: ${REPLY_FORM}`,
  ];
  const isSmall = (await model.profile(signal)).toolCalls !== "native";
  return await model.complete({
    messages: [textMessage("system", ...system), textMessage("user", ...question)],
    schema: { ...Reply, ...CLOSED },
    temperature: 0,
    maxOutputTokens: isSmall ? SMALL_MODEL_OUTPUT_TOKENS : undefined,
  }, { signal });
}

/** The user's next message, or undefined if the user is done. While `ask_user` waits, the user `mustAnswer`. */
export function messageIn({ message, finishReason }: ModelReply, mustAnswer: boolean): string | undefined {
  const text = textOf(message);
  const reply = objectsIn(text).find((value) => Check(Reply, value));
  if (finishReason === "stop" && reply) {
    if (!mustAnswer && ENDINGS.includes(reply.assistant)) return undefined;
    if (reply.message.trim() !== "") return reply.message;
  }
  throw new ModelError(
    "bad_reply",
    `Its reply is unreadable: ${quote(text)}. Try another ${option("judge")}.`,
  );
}
