/** Tool calls as text and JSON, for a model that cannot be trusted with its provider's tool calling. */
import {
  type CallPart,
  callsOf,
  imagesOf,
  type Message,
  newCallId,
  textOf,
  textParts,
} from "../../model/message.ts";
import type { ToolSpec } from "../../model/model.ts";
import { joinTurns } from "../../model/request.ts";
import { fitTool } from "../../model/schemas.ts";
import { isRecord, parseJson, unfenced } from "../../support/json.ts";
import type { JsonSchema } from "../../support/json_schema.ts";
import { parametersOf } from "../../tools/call.ts";

export const NOT_RUN = "The call was not run";
const WORD = /[\p{L}\p{N}]/u;

/** Extracts a tool choice, from the whole reply or from one line. Inside prose, it must name a known tool. */
export function choiceIn(reply: string, tools: readonly ToolSpec[]): string | undefined {
  const whole = unfenced(reply);
  const nameIn = (text: string): unknown => (parseJson(text) as { tool?: unknown } | undefined)?.tool;
  if (typeof nameIn(whole) === "string") return whole;
  const known: unknown[] = [answerName(tools), ...tools.map(({ name }) => name)];
  return whole.split("\n").find((line) => known.includes(nameIn(line))) ??
    (/^\{\s*"tool"\s*:/.test(whole) ? whole : undefined);
}

/** The call in a reply to `callSchema`. Undefined for the choice to answer, which has no arguments. */
export function parseCall(text: string, messages: readonly Message[]): CallPart | undefined {
  const value = parseJson(text);
  if (!isRecord(value) || typeof value.tool !== "string" || value.arguments === undefined) return undefined;
  const fixPath = (key: string, given: unknown): unknown =>
    key === "path" && typeof given === "string" ? asUserWroteIt(given, messages) : given;
  const args = JSON.stringify(value.arguments, fixPath);
  return { type: "tool_call", id: newCallId(), name: value.tool, arguments: args };
}

/** Small models turn "sales.csv" into "/home/user/sales.csv". This takes off folders that nobody mentioned. */
function asUserWroteIt(path: string, messages: readonly Message[]): string {
  const folder = path.slice(0, path.lastIndexOf("/"));
  const mentions = (message: Message): boolean => folder !== "" && textOf(message).includes(folder);
  if (!path.startsWith("/") || messages.some(mentions)) return path;
  const prompts = messages.filter(({ role }) => role === "user").map(textOf);
  const written = new Set(prompts.flatMap((prompt) => prompt.split(/[.,;:?!]*(?:[\s"'`()]+|$)/)));
  const tails = path.split("/").map((_, index, parts) => parts.slice(index).join("/"));
  return tails.find((tail) => tail && written.has(tail)) ?? path;
}

/**
 * Small models fill optional arguments with things that nobody said: a second city, a year, a file to write. This
 * names such arguments. A tool with no required argument is exempt, since there the optional ones are the point.
 */
export function inventedArguments(args: unknown, tool: ToolSpec, messages: readonly Message[]): string[] {
  const declared = parametersOf(tool.parameters);
  if (!isRecord(args) || !declared.some(({ required }) => required)) return [];
  const said = messages.filter(({ role }) => role !== "assistant").map(textOf).join("\n").toLowerCase();
  return declared.filter(({ name, schema, required }) => {
    const value = args[name];
    return !required && !schema.enum && typeof value === "string" && !wasMentioned(value.toLowerCase(), said);
  }).map(({ name }) => name);
}

/** The error for a call with invented arguments. It quotes their values, so a repeat of the call is accepted. */
export function rejectionOf(args: unknown, tool: ToolSpec, messages: readonly Message[]): string | undefined {
  if (!isRecord(args)) return undefined;
  const invented = inventedArguments(args, tool, messages)
    .filter((name) => WORD.test(`${args[name]}`))
    .map((name) => `${name} "${args[name]}"`);
  if (invented.length === 0) return undefined;
  return `${NOT_RUN}, because the request does not mention ${invented.join(" or ")}. ` +
    "Call it again without that. If the request does call for it, send the same call again.";
}

/** A file name must appear in full. Other text may be reworded, so the start of any one word is enough. */
function wasMentioned(value: string, said: string): boolean {
  const file = /^(?:\S*\/)?([^\s/=<>*]+\.[a-z]\w*)$/.exec(value)?.[1];
  if (file) return said.includes(file);
  const words = value.match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.some((word) => said.includes(word.replace(/^0+\B/, "").slice(0, 4)));
}

export function justMade(call: CallPart, messages: readonly Message[]): boolean {
  const last = messages.findLast(({ role }) => role !== "tool");
  return last !== undefined &&
    callsOf(last).some((made) => made.name === call.name && made.arguments === call.arguments);
}

/** The name that the model gives as its tool when it chooses to answer. It differs from every real tool's. */
export function answerName(tools: readonly ToolSpec[]): string {
  let choice = "answer";
  while (tools.some(({ name }) => name === choice)) choice = `final_${choice}`;
  return choice;
}

/** A tool in plain text. This is shorter than its schema, whose types the server enforces anyway. */
export function describeTool({ name, description, parameters }: ToolSpec): string {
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
export function plainTool(tool: ToolSpec): ToolSpec {
  return fitTool(tool, { takes: (keyword) => !/^(\$|definitions$)/.test(keyword) });
}

/** Allows a call of one of the plain tools, with valid arguments, or the choice to answer. */
export function callSchema(tools: ToolSpec[]): JsonSchema {
  const calls = tools.map(({ name, parameters }) =>
    objectSchema({ tool: { enum: [name] }, arguments: allowingNumbers(parameters) })
  );
  return { anyOf: [...calls, objectSchema({ tool: { enum: [answerName(tools)] } })] };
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
  if (message.role === "tool") return `Result of ${message.name}:\n${textOf(message)}`;
  const asJson = (call: CallPart) => `{"tool": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}`;
  return [textOf(message), ...callsOf(message).map(asJson)].filter(Boolean).join("\n");
}
