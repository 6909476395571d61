import type { ToolSpec } from "../model/model.ts";
import { InputError } from "../support/errors.ts";
import { type JsonSchema, schemaProblems } from "../support/json_schema.ts";

type Arguments = Record<string, unknown>;

/** Gives arguments that fit the tool's schema, or throws an `InputError` that shows how to call it. */
export function checkArguments(tool: ToolSpec, given: unknown): Arguments {
  const args = isObject(given) ? mend(tool.parameters, given) : undefined;
  const problems = args ? schemaProblems(tool.parameters, args) : ["They must be one JSON object."];
  if (args && problems.length === 0) return args;
  throw new InputError(
    `Wrong arguments for ${tool.name}. ${problems.slice(0, 5).join(" ")}\nCall it as ${signature(tool)}.`,
  );
}

export function isObject(value: unknown): value is Arguments {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parametersOf(schema: JsonSchema): { name: string; schema: JsonSchema; required: boolean }[] {
  return Object.entries(isObject(schema.properties) ? schema.properties : {}).map(([name, property]) => ({
    name,
    schema: isObject(property) ? property : {},
    required: Array.isArray(schema.required) && schema.required.includes(name),
  }));
}

/** Small models send null for "left out", and put numbers and lists in quotes. Neither is worth a round trip. */
function mend(parameters: JsonSchema, given: Arguments): Arguments {
  const args = { ...given };
  for (const { name, schema, required } of parametersOf(parameters)) {
    const value = args[name];
    if (typeof schema.type !== "string" || schema.type === "null") continue;
    if (value === undefined || (value === null && !required)) delete args[name];
    else if (typeof value === "string" && schema.type !== "string") args[name] = unquote(value);
  }
  return args;
}

function unquote(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function signature(tool: ToolSpec): string {
  const parts = parametersOf(tool.parameters).map(({ name, schema, required }) => {
    const choices = Array.isArray(schema.enum) ? schema.enum.map((choice) => JSON.stringify(choice)) : [];
    const type = choices.join(" | ") || [schema.type ?? "any"].flat().join(" | ");
    return `${name}${required ? "" : "?"}: ${type}`;
  });
  return `${tool.name}({${parts.join(", ")}})`;
}
