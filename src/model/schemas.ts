/** Rewrites a JSON Schema into one that a server accepts. Calls and replies are still checked against the original. */
import { isRecord } from "../support/json.ts";
import { BOUND_KEYWORDS, type JsonSchema, resolveReference } from "../support/json_schema.ts";
import type { ToolSpec } from "./model.ts";

export interface SchemaRules {
  takes(keyword: string, value: unknown): boolean;
  /** Every array must have `items`. */
  needsItems?: boolean;
  /** Every part must have one `type`, or else nothing but `anyOf`. */
  needsType?: boolean;
  /** Every object must forbid other properties. */
  needsClosing?: boolean;
  /** The names that a tool's arguments may have. */
  argumentName?: RegExp;
}

/** A server that does not take one of these gets it in the description, so that the model still learns of it. */
const DESCRIBED = ["default", "const", "enum", "format", "pattern", ...BOUND_KEYWORDS];
const BRANCHES = ["anyOf", "oneOf", "then", "else"];
const POINTER = /^#(\/|$)/;
/** Any other target of a reference may move when the schema is rewritten. */
const DEFINITION = /^#(\/(\$defs|definitions)\/[^/]+)?$/;
/** References are not followed past this many parts, since inlining them can multiply a schema's size. */
const MAX_PARTS = 1000;

/** A schema and those that it includes, innermost first. One that was `seen` gives only its type, which ends a cycle. */
function partsOf(schema: unknown, root: JsonSchema, keywords: string[], seen = new Set()): JsonSchema[] {
  if (!isRecord(schema)) return [];
  if (seen.has(schema)) return [{ type: schema.type }];
  seen.add(schema);
  const target = POINTER.test(`${schema.$ref}`) && resolveReference(`${schema.$ref}`, root);
  const included = [target, ...keywords.flatMap((keyword) => schema[keyword])];
  return [...included.flatMap((part) => partsOf(part, root, keywords, seen)), schema];
}

function requiredBy({ required }: JsonSchema): string[] {
  return Array.isArray(required) ? required : [];
}

/** The properties of all `parts`. One that they define in several ways gets each of those, under `keyword`. */
function propertiesOf(parts: JsonSchema[], keyword: "allOf" | "anyOf"): JsonSchema {
  const all = parts.flatMap((part) => Object.entries(part.properties ?? {}));
  return Object.fromEntries([...Map.groupBy(all, ([name]) => name)].map(([name, found]) => {
    const forms = [...new Map(found.map(([, schema]) => [JSON.stringify(schema), schema])).values()];
    return [name, forms.length === 1 ? forms[0] : { [keyword]: forms }];
  }));
}

function merge(parts: JsonSchema[]): JsonSchema {
  const { $ref: _, allOf: __, ...merged } = Object.assign({}, ...parts);
  if ("properties" in merged) merged.properties = propertiesOf(parts, "allOf");
  if ("required" in merged) merged.required = [...new Set(parts.flatMap(requiredBy))];
  return merged;
}

/** Gives a tool one plain object of all its arguments, as every API requires. The description says what that leaves out. */
export function fitTool(tool: ToolSpec, rules: SchemaRules): ToolSpec {
  const root = tool.parameters;
  const plain = merge([{ type: "object", properties: {} }, ...partsOf(root, root, ["allOf"])]);
  const properties = plain.properties as JsonSchema;
  const inAnyBranch = propertiesOf(partsOf(root, root, ["allOf", ...BRANCHES]), "anyOf");
  for (const [name, schema] of Object.entries(inAnyBranch)) properties[name] ??= schema;
  const sets = [plain.anyOf ?? plain.oneOf].flat()
    .map((choice) => partsOf(choice, root, ["allOf"]).flatMap(requiredBy).join(" and "));
  const notes = sets.length > 1 && sets.every(Boolean) ? [`Give ${sets.join(", or ")}.`] : [];
  for (const name of Object.keys(properties).filter((name) => rules.argumentName?.test(name) === false)) {
    notes.push(`It also takes the argument ${JSON.stringify(name)}: ${JSON.stringify(properties[name])}`);
    delete properties[name];
    delete plain.additionalProperties;
  }
  for (const keyword of [...BRANCHES, "if", "not", "enum", "const"]) delete plain[keyword];
  const description = [tool.description, ...notes].join("\n");
  return { name: tool.name, description, parameters: fitSchema(plain, rules, root) };
}

function withOneType(schema: JsonSchema): JsonSchema {
  const { properties, items } = schema;
  const example = properties ?? schema.const ?? [schema.enum].flat()[0] ?? "";
  const implied = items ? "array" : typeof example;
  const types = [schema.type].flat().filter((name) => name && name !== "null");
  const type = types.includes(implied) ? implied : types[0] ?? implied;
  const required = requiredBy(schema).filter((name) => isRecord(properties) && name in properties);
  return { ...schema, type, required: required[0] && required };
}

/** `root` is the schema that references point into. */
export function fitSchema(schema: JsonSchema, rules: SchemaRules, root = schema): JsonSchema {
  let size = 0;
  function fit(given: unknown, enclosing: Set<unknown>): JsonSchema {
    const seen = new Set(enclosing);
    const fitPart = (part: unknown): JsonSchema => fit(part, seen);
    const keepsReference = isRecord(given) && DEFINITION.test(`${given.$ref}`) &&
      rules.takes("$ref", given.$ref);
    const { oneOf, anyOf = oneOf, prefixItems, ...rest } = keepsReference
      ? given
      : merge(partsOf(given, ++size > MAX_PARTS ? {} : root, ["allOf"], seen));
    if (rules.needsType && Array.isArray(anyOf)) {
      const choices = anyOf.filter((choice) => choice?.type !== "null");
      return { anyOf: choices.map((choice) => fitPart({ allOf: [rest, choice] })) };
    }
    const own = rules.needsType ? withOneType(rest) : rest;
    const fitted = Object.fromEntries(Object.entries(own).filter((entry) => rules.takes(...entry)));
    const notes = DESCRIBED.filter((key) => key in own && !(key in fitted))
      .map((key) => `${key}: ${JSON.stringify(own[key])}`);
    if (notes.length > 0) fitted.description = `${own.description ?? ""} (${notes.join(", ")})`.trim();

    if (Array.isArray(anyOf)) fitted.anyOf = anyOf.map(fitPart);
    const items = [prefixItems, own.items].flat().filter(Boolean);
    const needsItems = rules.needsItems && [own.type].flat().includes("array");
    if (items[0] || needsItems) fitted.items = fitPart(items.length > 1 ? { anyOf: items } : items[0]);
    if (isRecord(fitted.additionalProperties)) {
      fitted.additionalProperties = fitPart(own.additionalProperties);
    }
    for (const keyword of ["properties", "$defs", "definitions"].filter((keyword) => fitted[keyword])) {
      const entries = Object.entries(fitted[keyword]!);
      fitted[keyword] = Object.fromEntries(entries.map(([name, part]) => [name, fitPart(part)]));
    }
    // Closing an object with no properties would allow only `{}`, so that one is left for the server to refuse.
    if (rules.needsClosing && Object.keys(own.properties ?? {}).length > 0) {
      fitted.additionalProperties ??= false;
    }
    return fitted;
  }
  return fit(schema, new Set());
}
