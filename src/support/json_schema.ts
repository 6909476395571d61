/** Checks values against JSON Schemas, and checks the schemas that users write. */
import * as library from "@cfworker/json-schema";
import { distance } from "fastest-levenshtein";
import { isRecord } from "./json.ts";
import { didYouMean } from "./text.ts";

export type JsonSchema = Record<string, unknown>;

const { format, ignoredKeyword, schemaArrayKeyword, schemaKeyword, schemaMapKeyword, Validator } = library;

export const CLOSED = { additionalProperties: false };

const RANGE_KEYWORDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
export const COUNT_KEYWORDS = ["minLength", "maxLength", "minItems", "maxItems"];
export const BOUND_KEYWORDS = [...RANGE_KEYWORDS, ...COUNT_KEYWORDS];

// These only repeat that something nested failed, which is reported on its own.
const WRAPPER_KEYWORDS = new Set(["properties", "items", "prefixItems", "$ref", "allOf", "false"]);

/** What is wrong with `value`, one sentence each. Takes any JSON Schema, including those that users write. */
export function schemaProblems(schema: JsonSchema, value: unknown): string[] {
  // The validator annotates its schema, so it gets a copy.
  const { errors } = new Validator(structuredClone(schema) as library.Schema, "2020-12").validate(value);
  const specific = errors.filter((error) => !WRAPPER_KEYWORDS.has(error.keyword));
  return (specific.length > 0 ? specific : errors).map(({ instanceLocation, error }) => {
    const path = decodeURIComponent(instanceLocation.slice(2)).replaceAll("/", ".");
    const problem = error.replace(/^Instance does not have required property (".*")\.$/, "$1 is missing.");
    return path === "" ? problem : `${path}: ${problem}`;
  });
}

const KEYWORDS = [
  ...Object.keys({ ...ignoredKeyword, ...schemaKeyword, ...schemaArrayKeyword, ...schemaMapKeyword }),
  ...["minContains", "maxContains", "dependencies", "$recursiveRef", "$recursiveAnchor"],
  // These describe a value, and check nothing.
  ...["title", "description", "examples", "example", "deprecated", "readOnly", "writeOnly", "discriminator"],
  ...["contentEncoding", "contentMediaType", "nullable"],
];
const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];

function subschemasOf(keyword: string, value: unknown): unknown[] {
  if (keyword in schemaMapKeyword) return isRecord(value) ? Object.values(value) : [null];
  return keyword in schemaKeyword || keyword in schemaArrayKeyword ? [value].flat() : [];
}

/** Finds a mistake in a user's schema. A validator would ignore it and silently check less than was meant. */
export function schemaMistake(schema: unknown): string | undefined {
  if (typeof schema === "boolean") return undefined;
  const howToWrite = "Write a map, such as {type: string}.";
  if (!isRecord(schema)) return `${JSON.stringify(schema)} is no schema. ${howToWrite}`;
  const keyword = Object.keys(schema).find((key) => !KEYWORDS.includes(key) && !key.startsWith("x-"));
  const advice = ' Put fields under "properties", and start a note with "x-".';
  if (keyword) return `JSON Schema has no keyword "${keyword}".${didYouMean(keyword, KEYWORDS) || advice}`;
  const type = [schema.type ?? []].flat().map(String).find((name) => !TYPES.includes(name));
  if (type) return `JSON Schema has no type "${type}". Choose from: ${TYPES.join(", ")}.`;
  const list = ["required", "enum"].find((key) => key in schema && !Array.isArray(schema[key]));
  if (list) return `Give "${list}" as a list.`;
  // Custom formats are legal, so only a likely misspelling of a known format is reported.
  const written = String(schema.format);
  const meant = Object.keys(format).find((name) => distance(written, name) <= name.length / 5 + 1);
  if (meant && !(written in format)) return `There is no format "${written}". Did you mean "${meant}"?`;
  const subschemas = Object.entries(schema).flatMap(([key, value]) => subschemasOf(key, value));
  return subschemas.map(schemaMistake).find(Boolean);
}

/** What a reference such as `#/$defs/place` points at. */
export function resolveReference(reference: string, root: JsonSchema): JsonSchema | undefined {
  const keys = reference.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce<JsonSchema | undefined>((schema, key) => schema?.[key] as JsonSchema | undefined, root);
}
