import { type Schema, Validator } from "@cfworker/json-schema";

export type JsonSchema = Record<string, unknown>;

/** The keywords that bound a size, and with them those that bound a number. */
export const COUNT_KEYWORDS = ["minLength", "maxLength", "minItems", "maxItems"];
export const BOUND_KEYWORDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  ...COUNT_KEYWORDS,
];

// These only repeat that something nested failed, which is reported on its own.
const WRAPPER_KEYWORDS = new Set(["properties", "items", "prefixItems", "$ref", "allOf", "false"]);

/** What is wrong with `value`, one sentence each. Takes any JSON Schema, including those that users write. */
export function schemaProblems(schema: JsonSchema, value: unknown): string[] {
  // The validator annotates its schema, so it gets a copy.
  const { errors } = new Validator(structuredClone(schema) as Schema, "2020-12").validate(value);
  const specific = errors.filter((error) => !WRAPPER_KEYWORDS.has(error.keyword));
  return (specific.length > 0 ? specific : errors).map(({ instanceLocation, error }) => {
    const path = decodeURIComponent(instanceLocation.slice(2)).replaceAll("/", ".");
    const problem = error.replace(/^Instance does not have required property (".*")\.$/, "$1 is missing.");
    return path === "" ? problem : `${path}: ${problem}`;
  });
}

/** What a reference such as `#/$defs/place` points at. */
export function resolveReference(reference: string, root: JsonSchema): JsonSchema | undefined {
  return reference.split("/").slice(1).reduce<JsonSchema | undefined>(
    (schema, key) => schema?.[key.replaceAll("~1", "/").replaceAll("~0", "~")] as JsonSchema | undefined,
    root,
  );
}

/**
 * Readies `schema` to be a part of a larger one. Its references count from its own top, so what they point at
 * is added to `definitions`, which the caller makes the `$defs` of the whole.
 */
export function asPart(schema: JsonSchema, definitions: Record<string, unknown>): JsonSchema {
  const names = new Map<string, string>();
  const copy = (part: unknown): JsonSchema =>
    JSON.parse(JSON.stringify(part), (key, value) => {
      if (key !== "$ref" || typeof value !== "string" || !/^#(\/|$)/.test(value)) return value;
      if (!names.has(value)) {
        const name = `part${Object.keys(definitions).length}`;
        names.set(value, name);
        // The name is taken first, since the target may hold further references.
        definitions[name] = {};
        definitions[name] = copy(resolveReference(value, schema) ?? {});
      }
      return `#/$defs/${names.get(value)}`;
    });
  return copy(schema);
}
