/** Checking a runtime's own settings against a schema whose descriptions say what is wanted. */
import { type TProperties, type TSchema, Type } from "@sinclair/typebox";
import { Errors, ValueErrorType } from "@sinclair/typebox/errors";
import { type Field, findField, type Value } from "../../skill/front_matter.ts";
import { didYouMean } from "../../support/text.ts";
import { malformed } from "../rules/targets.ts";
import { type Difference, ignoring } from "./difference.ts";

export const TEXT = Type.Union([Type.String(), Type.Boolean()], { description: "text" });

export function oneOf(...words: string[]): TSchema {
  return Type.Union(words.map((word) => Type.Literal(word)), { description: `one of ${words.join(", ")}` });
}

export function listOf(item: TSchema): TSchema {
  return Type.Array(item, { description: "a list" });
}

/** Any of its keys may be left out. With `additionalProperties: false`, others are reported. */
export function mapOf(keys: TProperties, options = {}): TSchema {
  return Type.Partial(Type.Object(keys), { description: "a map of keys", ...options });
}

function isMap(value: Value): value is Field[] {
  return Array.isArray(value) && value.some((item) => typeof item === "object" && "key" in item);
}

/** Numbers stay text, and a key with no value is left out. */
export function plainOf(fields: Field[]): Record<string, unknown> {
  const valueOf = (value: Value): unknown =>
    typeof value === "string" ? value : isMap(value) ? plainOf(value) : value.map(valueOf);
  return Object.fromEntries(
    fields.filter(({ type }) => type !== "null").map(({ key, type, value }) => [
      key,
      type === "boolean"
        ? /true/i.test(value as string)
        : type === "map"
        ? plainOf(value as Field[])
        : valueOf(value),
    ]),
  );
}

/** The innermost key on a path. */
function fieldAt(value: Value | undefined, [step, ...rest]: string[]): Field | undefined {
  if (step === undefined || !Array.isArray(value)) return undefined;
  if (!isMap(value)) return fieldAt(value[Number(step)], rest);
  const field = findField(value, step);
  return fieldAt(field?.value, rest) ?? field;
}

export function misunderstood(name: string, at: number, hint: string): Difference & { at: number } {
  const brief = `bad ${name.split(".")[0]}`;
  return { rule: malformed, at, effect: `would not understand "${name}".`, hint, brief };
}

export function* departures(fields: Field[], schema: TSchema): Generator<Difference & { at: number }> {
  for (const [pointer, [error]] of Map.groupBy(Errors(schema, plainOf(fields)), ({ path }) => path)) {
    const path = pointer.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const [name, field] = [path.join("."), fieldAt(fields, path)!];
    if (error!.type !== ValueErrorType.ObjectAdditionalProperties) {
      yield misunderstood(name, field.valueStart, `It must be ${error!.schema.description}.`);
      continue;
    }
    const known = Object.keys(error!.schema.properties);
    const meant = didYouMean(field.key, known).trim();
    yield meant
      ? misunderstood(name, field.start, meant)
      : { ...ignoring(name, field.start, `The keys here are ${known.join(", ")}.`), at: field.start };
  }
}
