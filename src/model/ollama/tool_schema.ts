import {
  BOUND_KEYWORDS,
  COUNT_KEYWORDS,
  type JsonSchema,
  resolveReference,
} from "../../support/json_schema.ts";

/** Ollama drops these before the model sees a tool, so they are spelled out in the description. */
const DROPPED = ["default", "const", "format", "pattern", ...BOUND_KEYWORDS];

/** Rewrites a tool's parameters into the few keywords that Ollama keeps. */
export function simplifySchema(schema: JsonSchema, root = schema, followed: string[] = []): JsonSchema {
  if (typeof schema !== "object") return {};
  const { $ref, ...own } = schema;
  if (typeof $ref === "string" && !followed.includes($ref)) {
    return simplifySchema({ ...resolveReference($ref, root), ...own }, root, [...followed, $ref]);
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

/** A reply's schema without what can crash Ollama. Callers check replies against the whole schema anyway. */
export function safeFormat(schema: JsonSchema): JsonSchema {
  const isRisky = (key: string, value: unknown): boolean =>
    key === "pattern"
      ? typeof value === "string"
      : COUNT_KEYWORDS.includes(key) && Number(value) > LARGEST_COUNT;
  return JSON.parse(JSON.stringify(schema, (key, value) => isRisky(key, value) ? undefined : value));
}
