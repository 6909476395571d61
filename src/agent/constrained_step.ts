import type { Message, ToolCall, ToolSpec } from "../model/model.ts";
import { isRecord, parseJson } from "../support/json.ts";
import type { JsonSchema } from "../support/json_schema.ts";
import type { StepReply, StepRequest } from "./native_step.ts";
import { newCallId } from "./printed_calls.ts";

const ANSWER = "answer";

/**
 * One reply from a model that lacks or fumbles tool calls. A schema makes it name a tool with valid arguments,
 * or choose to answer. The answer is a second, free request, so that it streams and is not squeezed into JSON.
 */
export async function constrainedStep(request: StepRequest): Promise<StepReply> {
  const { model, system, tools, maxOutputTokens, signal, onText } = request;
  const messages: Message[] = [{ role: "system", content: system }, ...request.messages.map(asPlainMessage)];
  if (tools.length > 0) {
    const reply = await model.complete(
      {
        messages: withInstruction(messages, askForCall(tools)),
        schema: callSchema(tools),
        temperature: 0,
        maxOutputTokens,
      },
      { signal },
    );
    const call = parseCall(reply.message.content);
    if (call && !madeThisTurn(call, request.messages)) {
      return { ...reply, message: { role: "assistant", content: "", toolCalls: [call] } };
    }
  }
  return await model.complete({ messages, maxOutputTokens }, { signal, onText });
}

/** Such a model's template may drop tool messages, so calls and results become ordinary text. */
function asPlainMessage(message: Message): Message {
  if (message.role === "tool") {
    return { role: "user", content: `Result of ${message.name}:\n${message.content}` };
  }
  if (message.role !== "assistant") return message;
  const calls = (message.toolCalls ?? []).map(({ name, arguments: args }) =>
    `I called ${name} with ${args}.`
  );
  return { role: "assistant", content: [message.content, ...calls].filter(Boolean).join("\n") };
}

function withInstruction(messages: Message[], instruction: string): Message[] {
  return [...messages.slice(0, -1), {
    role: "user",
    content: `${messages.at(-1)!.content}\n\n${instruction}`,
  }];
}

function askForCall(tools: ToolSpec[]): string {
  const lines = tools.map(({ name, description, parameters }) =>
    `- ${name}: ${description} Arguments: ${JSON.stringify(parameters.properties ?? {})}`
  );
  return `Tools:\n${lines.join("\n")}\n\nReply with JSON: {"tool": NAME, "arguments": {…}} to call a tool, ` +
    `or {"tool": "${ANSWER}"} if you can answer now.`;
}

function callSchema(tools: ToolSpec[]): JsonSchema {
  const choice = (properties: Record<string, JsonSchema>): JsonSchema => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  return {
    anyOf: [
      ...tools.map(({ name, parameters }) => choice({ tool: { enum: [name] }, arguments: parameters })),
      choice({ tool: { enum: [ANSWER] } }),
    ],
  };
}

function parseCall(content: string): ToolCall | undefined {
  const value = parseJson(content);
  if (!isRecord(value) || typeof value.tool !== "string" || value.tool === ANSWER) return undefined;
  return { id: newCallId(), name: value.tool, arguments: JSON.stringify(value.arguments ?? {}) };
}

function madeThisTurn(call: ToolCall, messages: readonly Message[]): boolean {
  return messages.slice(messages.findLastIndex(({ role }) => role === "user")).some((message) =>
    message.role === "assistant" &&
    message.toolCalls?.some((made) => made.name === call.name && made.arguments === call.arguments)
  );
}
