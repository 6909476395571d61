/** Checking a runtime's own settings, which are YAML, against a schema whose descriptions say what is wanted. */
import { type TProperties, type TSchema, Type } from "@sinclair/typebox";
import { Errors, ValueErrorType } from "@sinclair/typebox/errors";
import { type Document, isNode } from "yaml";
import { didYouMean } from "../../support/nearest.ts";
import { ignored, malformed } from "../rules/targets.ts";
import type { Difference } from "./difference.ts";

export const TEXT = Type.Union([Type.String(), Type.Number(), Type.Boolean()], { description: "text" });

export function oneOf(...words: string[]): TSchema {
  return Type.Union(words.map((word) => Type.Literal(word)), { description: `one of ${words.join(", ")}` });
}

export function listOf(item: TSchema): TSchema {
  return Type.Array(item, { description: "a list" });
}

/** Any of its keys may be left out. With `additionalProperties: false`, others are reported as ignored. */
export function mapOf(keys: TProperties, options = {}): TSchema {
  return Type.Partial(Type.Object(keys), { description: "a map of keys", ...options });
}

/** Offsets count into the document's source. A key with no value counts as left out. */
export function* departures(document: Document, schema: TSchema): Generator<Difference & { at: number }> {
  const value = document.toJS({ reviver: (_, value) => value ?? undefined }) ?? {};
  const seen = new Set<string>();
  for (const error of Errors(schema, value)) {
    if (seen.has(error.path)) continue;
    seen.add(error.path);
    const path = error.path.split("/").slice(1).map((key) => key.replaceAll("~1", "/"));
    const name = path.length > 0 ? `"${path.join(".")}"` : "the file";
    const node = [path, path.slice(0, -1)].map((path) => document.getIn(path, true)).find(isNode);
    const at = node?.range?.[0] ?? 0;
    if (error.type === ValueErrorType.ObjectAdditionalProperties) {
      const hint = didYouMean(path.at(-1)!, Object.keys(error.schema.properties)).trim() ||
        `The keys here are ${Object.keys(error.schema.properties).join(", ")}.`;
      yield { rule: ignored, at, effect: `would ignore ${name}.`, hint, brief: `ignores ${path.at(-1)}` };
    } else {
      const effect = `would not understand ${name}.`;
      const hint = `It must be ${error.schema.description}.`;
      yield { rule: malformed, at, effect, hint, brief: `bad ${path[0] ?? "settings"}` };
    }
  }
}
