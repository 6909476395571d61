import type { Message, ToolCall, ToolSpec } from "../model/model.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { asPart, type JsonSchema } from "../support/json_schema.ts";
import type { StepReply, StepRequest } from "./native_step.ts";
import { newCallId } from "./printed_calls.ts";

const ANSWER = "answer";
const ASK_FOR_CALL = 'Reply with JSON: {"tool": NAME, "arguments": {…}} to call a tool, ' +
  `or {"tool": "${ANSWER}"} if you can answer now.`;
const ASK_FOR_ANSWER = "Now answer my request in plain words, using this result.";

/**
 * One reply from a model that lacks or fumbles tool calls. A schema makes it name a tool with valid arguments,
 * or choose to answer. The answer is a second, free request, so that it streams and is not squeezed into JSON.
 * That request does not mention the tools, or the model would write calls instead of an answer.
 */
export async function constrainedStep(request: StepRequest): Promise<StepReply> {
  const { model, system, tools, maxOutputTokens, signal, onText } = request;
  const messages: Message[] = [
    { role: "system", content: system },
    ...request.messages.map(asPlainMessage),
  ];
  if (tools.length > 0) {
    const reply = await model.complete(
      {
        messages: ending(messages, `${describe(tools)}\n\n${ASK_FOR_CALL}`),
        schema: callSchema(tools),
        temperature: 0,
        maxOutputTokens,
      },
      { signal },
    );
    const call = parseCall(reply.message.content, request.messages);
    if (call && !justMade(call, request.messages)) {
      return { ...reply, message: { role: "assistant", content: "", toolCalls: [call] } };
    }
  }
  const hasResult = request.messages.at(-1)?.role === "tool";
  return await model.complete(
    { messages: hasResult ? ending(messages, ASK_FOR_ANSWER) : messages, maxOutputTokens },
    { signal, onText },
  );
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

function ending(messages: Message[], instruction: string): Message[] {
  return [...messages.slice(0, -1), {
    role: "user",
    content: `${messages.at(-1)!.content}\n\n${instruction}`,
  }];
}

/** Shorter than the schemas, whose types and choices the server enforces anyway. */
function describe(tools: ToolSpec[]): string {
  const lines = tools.flatMap(({ name, description, parameters }) => {
    const { properties = {}, required = [] } = parameters as {
      properties?: Record<string, JsonSchema>;
      required?: string[];
    };
    return [
      `- ${name}: ${description}`,
      ...Object.entries(properties).map(([key, { description = "" }]) =>
        `  ${key}${required.includes(key) ? "" : " (optional)"}: ${description}`
      ),
    ];
  });
  return `Tools:\n${lines.join("\n")}`;
}

function callSchema(tools: ToolSpec[]): JsonSchema {
  const choice = (properties: Record<string, JsonSchema>): JsonSchema => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const $defs = {};
  const calls = tools.map(({ name, parameters }) =>
    choice({ tool: { enum: [name] }, arguments: asPart(parameters, $defs) })
  );
  return {
    anyOf: [...calls, choice({ tool: { enum: [ANSWER] } })],
    ...Object.keys($defs).length > 0 && { $defs },
  };
}

function parseCall(content: string, messages: readonly Message[]): ToolCall | undefined {
  const value = parseJson(content);
  if (!isRecord(value) || typeof value.tool !== "string" || value.tool === ANSWER) return undefined;
  const args = JSON.stringify(
    value.arguments ?? {},
    (key, given) => key === "path" && typeof given === "string" ? asUserWroteIt(given, messages) : given,
  );
  return { id: newCallId(), name: value.tool, arguments: args };
}

/** Small models dress "sales.csv" up as "/home/user/sales.csv". This takes off folders that nobody mentioned. */
function asUserWroteIt(path: string, messages: readonly Message[]): string {
  const folder = path.slice(0, path.lastIndexOf("/"));
  if (!path.startsWith("/") || messages.some(({ content }) => folder !== "" && content.includes(folder))) {
    return path;
  }
  const written = new Set(
    messages.flatMap(({ role, content }) =>
      role === "user" ? content.split(/[.,;:?!]*(?:[\s"'`()]+|$)/) : []
    ),
  );
  return path.split("/").map((_, index, parts) => parts.slice(index).join("/")).find((tail) =>
    tail && written.has(tail)
  ) ??
    path;
}

/** A small model that has its result often asks for it again, when what it means is that it is done. */
function justMade(call: ToolCall, messages: readonly Message[]): boolean {
  const last = messages.findLast(({ role }) => role !== "tool");
  return last?.role === "assistant" &&
    (last.toolCalls ?? []).some((made) => made.name === call.name && made.arguments === call.arguments);
}
