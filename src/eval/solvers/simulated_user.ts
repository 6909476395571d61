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

/** `done` comes first, or a small model sets it along with its last answer, which the agent would never get. */
const Reply = Type.Object({ done: Type.Boolean(), message: Type.String() });
const REPLY_FORM = `{"done": true or false, "message": "…"}.
"done" is false while the assistant waits for an answer from you. It is true once the assistant has met your goal, or has refused for good.`;

/** The agent waits for the reply to `ask_user`, so there the user cannot leave. */
const Answer = Type.Omit(Reply, ["done"]);
const ANSWER_FORM = '{"message": "…"}.';

/** `said` has a line for each message so far. */
export async function askSimulatedUser(
  model: Model,
  { goal, knows }: SimulatedUser,
  said: string[],
  mustAnswer: boolean,
  signal: AbortSignal,
): Promise<ModelReply> {
  const system = [
    INSTRUCTIONS,
    `Your goal: ${goal}${knows && `\nWhat you know: ${knows}`}`,
    `Reply with one JSON object and nothing else: ${mustAnswer ? ANSWER_FORM : REPLY_FORM}`,
  ];
  const isSmall = (await model.profile(signal)).toolCalls !== "native";
  return await model.complete({
    messages: [textMessage("system", ...system), textMessage("user", said.join("\n"))],
    schema: { ...mustAnswer ? Answer : Reply, ...CLOSED },
    temperature: 0,
    maxOutputTokens: isSmall ? SMALL_MODEL_OUTPUT_TOKENS : undefined,
  }, { signal });
}

/** The user's next message, or undefined if the user is done. */
export function messageIn({ message, finishReason }: ModelReply, mustAnswer: boolean): string | undefined {
  const text = textOf(message);
  const reply = objectsIn(text).find((value) => Check(mustAnswer ? Answer : Reply, value));
  if (finishReason === "stop" && Check(Answer, reply)) {
    if (!mustAnswer && Check(Reply, reply) && reply.done) return undefined;
    if (reply.message.trim() !== "") return reply.message;
  }
  throw new ModelError(
    "bad_reply",
    `Its reply is unreadable: ${quote(text)}. Try another ${option("judge")}.`,
  );
}
