/** Tools and calls as text, and the schema that holds a call, for a model that cannot be trusted with tool calling. */
import { callsOf, imagesOf, type Message, textOf, textParts } from "../../model/message.ts";
import type { ToolSpec } from "../../model/model.ts";
import { joinTurns } from "../../model/request.ts";
import { fitTool } from "../../model/schemas.ts";
import type { JsonSchema } from "../../support/json_schema.ts";
import { parametersOf } from "../../tools/call.ts";

/** A name for the choice to call no tool, which differs from every real tool's. */
export function unusedName(name: string, tools: readonly ToolSpec[]): string {
  return tools.some((tool) => tool.name === name) ? unusedName(`final_${name}`, tools) : name;
}

/** A tool in plain text. This is shorter than its schema, whose types the server enforces anyway. */
export function describeTool(tool: ToolSpec): string {
  const { name, description, parameters } = plainTool(tool);
  const lines = parametersOf(parameters).map(({ name, schema, required }) => {
    const values = schema.enum ?? (schema.type === "boolean" ? [true, false] : []);
    const choices = Array.isArray(values) ? values.join(" | ") : "";
    const about = [choices, schema.description].filter(Boolean).join(". ");
    return `  ${name}${required ? "" : " (optional)"}${about && `: ${about}`}`;
  });
  return [`- ${name}: ${description}`, ...lines].join("\n");
}

export function objectSchema(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** A tool whose arguments can be listed, and whose schema has no references, so that it can go inside another. */
function plainTool(tool: ToolSpec): ToolSpec {
  return fitTool(tool, { takes: (keyword) => !/^(\$|definitions$)/.test(keyword) });
}

/** Allows a call of one of the tools, with valid arguments, or the name `noCall` alone. `first` comes before either. */
export function callSchema(tools: ToolSpec[], noCall?: string, first = {}): JsonSchema {
  const calls = tools.map(plainTool).map(({ name, parameters }) =>
    objectSchema({ ...first, name: { enum: [name] }, arguments: allowingNumbers(parameters) })
  );
  return { anyOf: [...calls, ...noCall ? [objectSchema({ ...first, name: { enum: [noCall] } })] : []] };
}

/** Lets a string argument be a number. Otherwise the schema turns a model's `"id":1` into `"id":":1"`. */
function allowingNumbers(parameters: JsonSchema): JsonSchema {
  const properties = parametersOf(parameters).map(({ name, schema }) => [
    name,
    schema.type === "string" && !schema.enum ? { ...schema, type: ["string", "number"] } : schema,
  ]);
  return properties.length === 0 ? parameters : { ...parameters, properties: Object.fromEntries(properties) };
}

/**
 * Messages for a model whose template may drop calls and results, or refuse two messages in a row from the user.
 * The conversion never looks ahead, so adding to the history keeps the server's prompt cache valid.
 */
export function plainMessages(messages: readonly Message[]): Message[] {
  return joinTurns(messages.map((message) => {
    const parts = [...textParts(plainText(message)), ...imagesOf(message)];
    return { role: message.role === "tool" ? "user" : message.role, parts } as Message;
  }));
}

function plainText(message: Message): string {
  if (message.role === "tool") return `<tool_response>\n${textOf(message)}\n</tool_response>`;
  const calls = callsOf(message).map((call) => callText(JSON.stringify(call.name), call.arguments));
  return [textOf(message), ...calls].filter(Boolean).join("\n");
}

/** The Hermes format, on which SmolLM, Qwen and Granite were trained. */
export function callText(name: string, args: string): string {
  return `<tool_call>\n{"name": ${name}, "arguments": ${args}}\n</tool_call>`;
}
