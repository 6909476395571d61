/** Coerces a dataset's values to a schema, and reports each mismatch in plain words. */
import { type Static, type TObject, type TSchema, Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { isRecord } from "../../support/json.ts";
import { didYouMean } from "../../support/text.ts";
import type { Path } from "./dataset.ts";
import type { Source } from "./source.ts";

export const Prompt = Type.String({ pattern: "\\S", title: "text that is not blank" });

/**
 * Accepts anything, but appears as `schema` in the published schema. The reader checks such a part by itself, so
 * that a mistake in one case or check does not hide those in the others.
 */
export const checkedLater = (schema: object) => Type.Unknown(schema);

/** YAML 1.1, which Python reads, takes these words as booleans. */
const OLD_BOOLEANS = new Map([["yes", true], ["on", true], ["no", false], ["off", false]]);

/** "Did you mean …?", or else the whole list. */
export function suggest(word: string, valid: string[]): string {
  return didYouMean(word, valid).trim() || `Choose from: ${valid.join(", ")}.`;
}

/** The coerced value, or undefined if a mismatch was reported. */
type Fitted<T extends TSchema> = Static<T> | undefined;

export function conform<T extends TSchema>(source: Source, schema: T, value: unknown, path: Path): Fitted<T> {
  const before = source.problems.length;
  const coerced = coerce(source, schema, value, path);
  return source.problems.length === before ? coerced as Static<T> : undefined;
}

/** Reads one text or a list of them. A number keeps the digits with which it was written. */
export function textsAt(source: Source, value: unknown, path: Path): string[] {
  return [conform(source, Type.Union([Type.Array(Type.String()), Type.String()]), value, path) ?? []].flat();
}

function coerce(source: Source, schema: TSchema, value: unknown, path: Path): unknown {
  if (Check(schema, value) as boolean) return value;
  const variants: TSchema[] = schema.anyOf ?? [schema];
  const variant = (type: string): TSchema | undefined => variants.find((option) => option.type === type);
  const [list, map] = [variant("array"), variant("object")];
  if (list && Array.isArray(value) && value.length >= (list.minItems ?? 0)) {
    return value.map((item, index) => coerce(source, list.items, item, [...path, index]));
  }
  if (map && isRecord(value)) {
    const keys = map.properties ? keysToRead(source, map as TObject, value, path) : Object.keys(value);
    const schemaOf = (key: string) => map.properties?.[key] ?? Object.values(map.patternProperties)[0];
    const entries = keys.map((key) => [key, coerce(source, schemaOf(key), value[key], [...path, key])]);
    // A map that is open keeps the keys that its schema does not know, so that the reader can name them.
    const others = Object.entries(value).filter(([key]) => map.properties && !(key in map.properties));
    return Object.fromEntries([...entries, ...others]);
  }
  const meant = convertScalar(source, value, path);
  if (meant !== undefined && Check(schema, meant)) return meant;

  const choices = variants.flatMap((option) => typeof option.const === "string" ? [option.const] : []);
  let hint = schema.description ?? "Change the value.";
  if (choices.length > 0) hint = [suggest(String(value), choices), schema.description].join(" ").trim();
  else if (variant("string") && isRecord(value)) {
    hint = 'Put quotes around text that holds ": " or starts with "{".';
  }
  source.report(path, `${label(path)} must be ${variants.map(describe).join(" or ")}.`, hint);
}

/** Text may have been meant as a number or a boolean, and the other way round. */
function convertScalar(source: Source, value: unknown, path: Path): unknown {
  if (typeof value === "number" || typeof value === "boolean") return source.typedText(path, value);
  if (typeof value !== "string") return undefined;
  return /^\+?\d+(\.\d+)?$/.test(value) ? Number(value) : OLD_BOOLEANS.get(value.toLowerCase());
}

/** Reports the keys that are unknown or missing, and gives those that are set. */
function keysToRead(source: Source, schema: TObject, value: Record<string, unknown>, path: Path): string[] {
  const known = Object.keys(schema.properties);
  const required = schema.required ?? [];
  const unknown = Object.keys(value).filter((key) => !known.includes(key));
  const refused = schema.additionalProperties === false ? unknown : [];
  for (const key of refused) source.reportKey([...path, key], `Unknown key "${key}".`, suggest(key, known));
  // A misspelt key is not also reported as a missing one.
  for (const key of refused.length > 0 ? [] : required.filter((key) => !(key in value))) {
    source.report(path, `${label(path)} has no "${key}".`, schema.properties[key]?.description ?? "Add it.");
  }
  // Python writes null for what is not set.
  return known.filter((key) => key in value && (value[key] !== null || required.includes(key)));
}

function label(path: Path): string {
  const last = path.at(-1);
  if (last === undefined) return "The dataset";
  if (typeof last === "string") return `"${last}"`;
  return `Item ${last + 1}${path.length > 1 ? ` of "${path.at(-2)}"` : ""}`;
}

function describe({ const: only, type, title, minimum, maximum, minItems }: TSchema): string {
  if (only !== undefined) return JSON.stringify(only);
  const bounds = maximum === undefined ? ` of ${minimum} or more` : ` from ${minimum} to ${maximum}`;
  const range = minimum === undefined ? "" : bounds;
  const words: Record<string, string> = {
    string: title ?? "text",
    number: `a number${range}`,
    integer: `a whole number${range}`,
    boolean: "true or false",
    array: minItems ? "a list that is not empty" : "a list",
    object: "a map of keys and values",
  };
  return words[type] ?? type;
}
