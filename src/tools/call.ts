/** Calls a tool for a model: checks and corrects the arguments, and turns a failure into a result. */
import { ModelError, type ToolSpec } from "../model/model.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { type JsonSchema, schemaProblems } from "../support/json_schema.ts";
import { LIMITS } from "../support/limits.ts";
import type { CallContext, Tool, ToolResult } from "./tool.ts";

type Arguments = Record<string, unknown>;

/** A schema with one of these may allow more than its `properties`. */
const WIDENING = ["additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "if", "$ref"];

/** It throws only for an abort or a `ModelError`. */
export async function callTool(
  tool: Tool,
  args: unknown,
  context: CallContext,
  maxCharacters: number = LIMITS.resultCharacters,
): Promise<ToolResult> {
  try {
    context.signal.throwIfAborted();
    const result = await tool.run(checkArguments(tool, args), context);
    return { ok: true, content: cutResult(result, maxCharacters) };
  } catch (error) {
    context.signal.throwIfAborted();
    if (error instanceof ModelError) throw error;
    return { ok: false, content: cutResult(messageOf(error), maxCharacters) };
  }
}

export function cutResult(text: string, maxCharacters: number = LIMITS.resultCharacters): string {
  if (text.length <= maxCharacters) return text;
  return `${text.slice(0, maxCharacters).toWellFormed()}\n[Cut at ${maxCharacters} of ${text.length} ` +
    "characters. To get the rest, call the tool again for a smaller part.]";
}

/** Gives arguments that fit the tool's schema, or throws an `InputError` that shows how to call it. */
export function checkArguments(tool: ToolSpec, given: unknown): Arguments {
  const args = isRecord(given) ? coerce(tool.parameters, given) : undefined;
  const problems = args
    ? [...unknownArguments(tool.parameters, args), ...schemaProblems(tool.parameters, args)]
    : ["They must be one JSON object."];
  if (args && problems.length === 0) return args;
  const shown = problems.slice(0, 5).join(" ");
  throw new InputError(`Wrong arguments for ${tool.name}. ${shown}\nCall it as ${signature(tool)}.`);
}

export function parametersOf(schema: JsonSchema): { name: string; schema: JsonSchema; required: boolean }[] {
  return Object.entries(isRecord(schema.properties) ? schema.properties : {}).map(([name, property]) => ({
    name,
    schema: isRecord(property) ? property : {},
    required: Array.isArray(schema.required) && schema.required.includes(name),
  }));
}

/** Unknown arguments are rejected, because ignoring one such as `filter` gives a plausible but wrong answer. */
function unknownArguments(schema: unknown, value: unknown, path = ""): string[] {
  if (!isRecord(schema)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => unknownArguments(schema.items, item, path));
  const { properties } = schema;
  if (!isRecord(value) || !isRecord(properties)) return [];
  const names = Object.keys(properties);
  const isOpen = WIDENING.some((keyword) => schema[keyword]) || (path !== "" && names.length === 0);
  return Object.entries(value).flatMap(([name, inner]) => {
    if (names.includes(name)) return unknownArguments(properties[name], inner, `${path}${name}.`);
    if (isOpen || inner === null) return [];
    return `There is no argument "${path}${name}"${path && `, only ${names.join(", ")}`}.`;
  });
}

/** Corrects mistakes whose meaning is clear, such as "3" for 3, since each error costs another model call. */
function coerce(parameters: JsonSchema, given: Arguments): Arguments {
  const args = { ...given };
  for (const { name, schema, required } of parametersOf(parameters)) {
    const value = args[name];
    const blank = value === null || (value === "" && (schema.type !== "string" || "enum" in schema));
    const meansNothing = blank && !required && typeof schema.type === "string";
    if (value === undefined || meansNothing) delete args[name];
    else args[name] = coerceValue(schema, value);
  }
  return args;
}

function coerceValue({ type, enum: choices }: JsonSchema, value: unknown): unknown {
  if (typeof value === "string" && Array.isArray(choices) && !choices.includes(value)) {
    const choice = choices.find((choice) => String(choice).toLowerCase() === value.trim().toLowerCase());
    if (choice !== undefined) return choice;
  }
  if (type === "string") return typeof value === "number" ? String(value) : value;
  return typeof type === "string" && typeof value === "string" ? parseJson(value) ?? value : value;
}

export function signature(tool: ToolSpec): string {
  const parts = parametersOf(tool.parameters).map(({ name, schema, required }) => {
    const choices = Array.isArray(schema.enum) ? schema.enum.map((choice) => JSON.stringify(choice)) : [];
    const type = choices.join(" | ") || [schema.type ?? "any"].flat().join(" | ");
    return `${name}${required ? "" : "?"}: ${type}`;
  });
  return `${tool.name}({${parts.join(", ")}})`;
}
