import { type Static, type TLiteral, type TSchema, type TUnion, Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { InputError } from "../../support/errors.ts";
import { isRecord, parseJson } from "../../support/json.ts";

export function oneOf<const Word extends string>(words: readonly Word[]): TUnion<TLiteral<Word>[]> {
  return Type.Union(words.map((word) => Type.Literal(word))) as TUnion<TLiteral<Word>[]>;
}

export function nullable<T extends TSchema>(schema: T) {
  return Type.Union([schema, Type.Null()]);
}

/** Returns undefined if the text does not fit the schema. Throws if a newer release wrote it. */
export function parseStored<T extends TSchema>(schema: T, text: string, file: string): Static<T> | undefined {
  const value = parseJson(text);
  const known = schema.properties.version?.const ?? schema.properties.version?.maximum;
  if (isRecord(value) && typeof value.version === "number" && value.version > known) {
    throw new InputError(
      `${file} has format version ${value.version}; this agent reads ${known}. Update agent.`,
    );
  }
  return Check(schema, value) ? value : undefined;
}
