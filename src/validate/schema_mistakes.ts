import { isRecord } from "../support/json.ts";
import { BOUND_KEYWORDS } from "../support/json_schema.ts";

const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];

/** The mistakes in a tool's JSON Schema for which providers refuse a request, or which no call could satisfy. */
export function* schemaMistakes(schema: unknown, path: string): Generator<string> {
  if (typeof schema === "boolean") return;
  if (!isRecord(schema)) return yield `${path} must be a schema, such as { type: "string" }`;
  const types = [schema.type ?? []].flat();
  for (const type of types.filter((type) => !TYPES.includes(type as string))) {
    yield `${path} has the type ${JSON.stringify(type)}, which is none of ${TYPES.join(", ")}`;
  }
  if (types.includes("array") && !("items" in schema || "prefixItems" in schema)) {
    yield `${path} is an array with no items`;
  }
  if ("enum" in schema && !(Array.isArray(schema.enum) && schema.enum.length > 0)) {
    yield `${path}.enum must be a list of values`;
  }
  for (const key of BOUND_KEYWORDS.filter((key) => key in schema && typeof schema[key] !== "number")) {
    yield `${path}.${key} must be a number`;
  }
  if ("pattern" in schema && !isPattern(schema.pattern)) yield `${path}.pattern is not a regular expression`;

  const { properties = {}, required = [] } = schema;
  if (!isRecord(properties)) return yield `${path}.properties must map names to schemas`;
  if (!Array.isArray(required)) {
    yield `${path}.required must be a list of names, on the object that holds them`;
  } else if (types.includes("object")) {
    for (const name of required.filter((name) => !Object.hasOwn(properties, name))) {
      yield `${path} requires "${name}", which is not among its properties`;
    }
  }
  for (const [name, property] of Object.entries(properties)) {
    yield* schemaMistakes(property, `${path}.${name}`);
  }
  for (const key of ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"]) {
    for (const part of [schema[key] ?? []].flat()) yield* schemaMistakes(part, `${path}.${key}`);
  }
}

function isPattern(pattern: unknown): boolean {
  try {
    return typeof pattern === "string" && Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}
