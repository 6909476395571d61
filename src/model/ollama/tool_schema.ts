import type { JsonSchema } from "../../support/json_schema.ts";

/** Ollama drops these before the model sees a tool, so they are spelled out in the description. */
const DROPPED = [
  "default",
  "const",
  "format",
  "pattern",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];

function resolve(reference: string, root: JsonSchema): JsonSchema | undefined {
  return reference.split("/").slice(1).reduce<JsonSchema | undefined>(
    (schema, key) => schema?.[key] as JsonSchema | undefined,
    root,
  );
}

/** Rewrites a tool's parameters into the few keywords that Ollama keeps. */
export function simplifySchema(schema: JsonSchema, root = schema, followed: string[] = []): JsonSchema {
  if (typeof schema !== "object") return {};
  const { $ref, ...own } = schema;
  if (typeof $ref === "string" && !followed.includes($ref)) {
    return simplifySchema({ ...resolve($ref, root), ...own }, root, [...followed, $ref]);
  }
  const simplify = (part: unknown): JsonSchema => simplifySchema(part as JsonSchema, root, followed);
  const notes = DROPPED.filter((key) => key in own).map((key) => `${key}: ${JSON.stringify(own[key])}`);
  const choices = own.anyOf ?? own.oneOf;
  return {
    type: own.type,
    description: notes.length === 0
      ? own.description
      : `${own.description ?? ""} (${notes.join(", ")})`.trim(),
    enum: own.enum,
    required: own.required,
    items: own.items && simplify(own.items),
    anyOf: Array.isArray(choices) ? choices.map(simplify) : undefined,
    properties: own.properties &&
      Object.fromEntries(Object.entries(own.properties).map(([name, part]) => [name, simplify(part)])),
  };
}

/** Ollama unrolls a count into its grammar, and its runner crashes when that makes the grammar too large. */
const LARGEST_COUNT = 100;
const COUNTS = new Set(["minLength", "maxLength", "minItems", "maxItems"]);

/** A reply's schema without what can crash Ollama. Callers check replies against the whole schema anyway. */
export function safeFormat(schema: JsonSchema): JsonSchema {
  const isRisky = (key: string, value: unknown): boolean =>
    key === "pattern" ? typeof value === "string" : COUNTS.has(key) && Number(value) > LARGEST_COUNT;
  return JSON.parse(JSON.stringify(schema, (key, value) => isRisky(key, value) ? undefined : value));
}
