import type { ToolSpec } from "../../model/model.ts";
import { asPart, type JsonSchema } from "../../support/json_schema.ts";
import { parametersOf } from "../../tools/call.ts";

/** What stands in a tool's place in the choice to answer. It gives way to a tool of that name. */
export function answerName(tools: readonly ToolSpec[]): string {
  let choice = "answer";
  while (tools.some(({ name }) => name === choice)) choice = `final_${choice}`;
  return choice;
}

/** Shorter than the tool's schema, whose types the server enforces anyway. */
export function describeTool({ name, description, parameters }: ToolSpec): string {
  const lines = parametersOf(parameters).map(({ name, schema, required }) => {
    const choices = Array.isArray(schema.enum)
      ? schema.enum.join(" | ")
      : schema.type === "boolean" && "true | false";
    const about = [choices, schema.description].filter(Boolean).join(". ");
    return `  ${name}${required ? "" : " (optional)"}${about && `: ${about}`}`;
  });
  return [`- ${name}: ${description}`, ...lines].join("\n");
}

/** Allows a call of one of the tools, with valid arguments, or the choice to answer. */
export function callSchema(tools: ToolSpec[]): JsonSchema {
  const choice = (properties: Record<string, JsonSchema>): JsonSchema => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const $defs = {};
  const calls = tools.map(({ name, parameters }) =>
    choice({ tool: { enum: [name] }, arguments: asPart(allowingNumbers(parameters), $defs) })
  );
  return {
    anyOf: [...calls, choice({ tool: { enum: [answerName(tools)] } })],
    ...Object.keys($defs).length > 0 && { $defs },
  };
}

/** A model that sets out to write `"id":1` where only a string may stand is forced into `"id":":1"`. */
function allowingNumbers(parameters: JsonSchema): JsonSchema {
  const properties = parametersOf(parameters).map(({ name, schema }) => [
    name,
    schema.type === "string" && !schema.enum ? { ...schema, type: ["string", "number"] } : schema,
  ]);
  return properties.length === 0 ? parameters : { ...parameters, properties: Object.fromEntries(properties) };
}
