import { type Schema, Validator } from "@cfworker/json-schema";

export type JsonSchema = Record<string, unknown>;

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
