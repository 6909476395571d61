/** Small requests that show whether the model answers, what it can do, and how fast. */
import { callSchema, describeTool } from "../agent/small/calls.ts";
import { splitCalls } from "../model/markup/calls.ts";
import { callsOf, textMessage, textOf } from "../model/message.ts";
import { type Model, ModelError, type ModelProfile, type ToolSpec } from "../model/model.ts";

const WORD = "harbour";
const LOOK_UP: ToolSpec = {
  name: "look_up",
  description: "Look a word up in the dictionary.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};
const ASK = `Look up the word "${WORD}".`;
const FILLER = "The tide comes in and goes out twice a day, and the boats rise and fall with it. ".repeat(12);
const REPLY_TOKENS = 48;

export interface CallProbe {
  /** The profile's value, or "none" if the provider rejected tools. */
  toolCalls: ModelProfile["toolCalls"];
  /** The model named the tool and gave it the right argument. */
  worked: boolean;
}

/** Asks for one call, in the way that a task would. */
export async function tryCall(model: Model, toolCalls: ModelProfile["toolCalls"]): Promise<CallProbe> {
  const askForJson = `Call a tool, in JSON:\n${describeTool(LOOK_UP)}`;
  const request = toolCalls === "native"
    ? { messages: [textMessage("user", ASK)], tools: [LOOK_UP] }
    : { messages: [textMessage("user", ASK, askForJson)], schema: callSchema([LOOK_UP]) };
  try {
    const { message } = await model.complete({ ...request, maxOutputTokens: REPLY_TOKENS, temperature: 0 });
    const [call] = toolCalls === "native" ? callsOf(message) : splitCalls(textOf(message), [LOOK_UP]).calls;
    return { toolCalls, worked: call?.name === LOOK_UP.name && call.arguments.toLowerCase().includes(WORD) };
  } catch (error) {
    if (!(error instanceof ModelError && error.kind === "no_tools" && toolCalls === "native")) throw error;
    return await tryCall(model, "none");
  }
}

/** Tokens a second, for a model that is already loaded. Undefined if the reply was too short or too quick to time. */
export async function measureSpeed(
  model: Model,
  now = (): number => performance.now(),
): Promise<{ reading: number; writing: number } | undefined> {
  // A random start keeps the server from using its cache.
  const prompt = `${crypto.randomUUID().slice(0, 8)} ${FILLER}\n\nCount from 1 to 100.`;
  const started = now();
  const arrivals: number[] = [];
  const request = { messages: [textMessage("user", prompt)], maxOutputTokens: REPLY_TOKENS };
  const { usage } = await model.complete(request, { onText: () => arrivals.push(now()) });
  const [first = 0, last = 0] = [arrivals[0], arrivals.at(-1)];
  if (last <= first || usage.output_tokens < 2) return undefined;
  return {
    reading: (usage.input_tokens - usage.cached_tokens) / (first - started) * 1000,
    writing: (usage.output_tokens - 1) / (last - first) * 1000,
  };
}
