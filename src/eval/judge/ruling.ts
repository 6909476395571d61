import { isDeepStrictEqual } from "node:util";
import { type TObject, Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { ModelError } from "../../model/model.ts";
import { parseJson } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { type Question, quote } from "../evaluators/evaluator.ts";

/** It has a `score` if the question has a scale, and else a `pass`. */
export interface Ruling {
  reason: string;
  pass?: boolean;
  score?: number;
}

/** An object with none inside it. Braces in its strings do not count. */
const FLAT_OBJECT = /\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}/g;

/** The reason comes first, so that the model has thought before it decides. */
export function rulingSchema({ scale }: Question): TObject {
  const reason = Type.String();
  return scale
    ? Type.Object({ reason, score: Type.Integer({ minimum: scale[0], maximum: scale[1] }) })
    : Type.Object({ reason, pass: Type.Boolean() });
}

function objectsIn(text: string): unknown[] {
  return (text.match(FLAT_OBJECT) ?? []).map(parseJson);
}

/** The one verdict in a reply, whatever prose or fence is around it. Undefined if there is none, or two. */
export function findRuling(reply: string, question: Question): Ruling | undefined {
  const { answer, actions = "", files = [], scale } = question;
  const decisions = [
    ...reply.matchAll(scale ? /(?<!\\)"score"\s*:\s*(-?\d+)/g : /(?<!\\)"pass"\s*:\s*(\w+)/g),
  ];
  if (new Set(decisions.map(([, value]) => value)).size > 1) return undefined;
  const [schema, whole] = [rulingSchema(question), parseJson(reply)];
  // The work may hold a verdict of its own, which the judge only quotes.
  const work = [answer, actions, ...files.map(({ text = "" }) => text)];
  const isQuoted = (ruling: unknown): boolean =>
    work.some((text) =>
      text.includes('"reason"') && objectsIn(text).some((own) => isDeepStrictEqual(own, ruling))
    );
  return [whole, ...objectsIn(reply)].find((value) => Check(schema, value) && !isQuoted(value)) as
    | Ruling
    | undefined;
}

export function readRuling(reply: string, question: Question): Ruling {
  const ruling = findRuling(reply, question);
  if (ruling) return ruling;
  throw new ModelError(
    "bad_reply",
    `The judge's verdict is unreadable: ${quote(reply)}. Try another ${option("judge")}.`,
  );
}
