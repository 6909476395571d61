import { type TObject, Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { ModelError } from "../../model/model.ts";
import { objectsIn } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { type Question, quote } from "../evaluators/evaluator.ts";

/** It has a `score` if the question has a scale, and else a `pass`. */
export interface Ruling {
  reason: string;
  pass?: boolean;
  score?: number;
}

/** The reason comes first, so that the model has thought before it decides. */
export function rulingSchema({ scale }: Question): TObject {
  const reason = Type.String();
  return scale
    ? Type.Object({ reason, score: Type.Integer({ minimum: scale[0], maximum: scale[1] }) })
    : Type.Object({ reason, pass: Type.Boolean() });
}

/** The work may hold a verdict of its own, which the judge only quotes. */
function isQuoted(ruling: unknown, { answer, actions = "", files = [] }: Question): boolean {
  const squeezed = (text: string): string => text.replace(/\\+[nrt]|[\s\\]/g, "");
  const copy = squeezed(JSON.stringify(ruling));
  return [answer, actions, ...files.map(({ text = "" }) => text)].some((text) =>
    squeezed(text).includes(copy)
  );
}

/** The one verdict in a reply, whatever prose or fence is around it. Undefined if there is none, or two. */
export function findRuling(reply: string, question: Question): Ruling | undefined {
  const schema = rulingSchema(question);
  const ruling = objectsIn(reply).find((value) => Check(schema, value) && !isQuoted(value, question)) as
    | Ruling
    | undefined;
  if (!ruling) return undefined;
  // A second verdict need not be good JSON to cast doubt on the first.
  const key = question.scale ? "score" : "pass";
  const decisions = reply.replace(JSON.stringify(ruling.reason), "")
    .matchAll(new RegExp(`\\b${key}["'*]*\\s*[:=]\\s*["'*]*(true|false|-?\\d+)`, "gi"));
  return decisions.every(([, value]) => value!.toLowerCase() === String(ruling[key])) ? ruling : undefined;
}

export function readRuling(reply: string, question: Question): Ruling {
  const ruling = findRuling(reply, question);
  if (ruling) return ruling;
  throw new ModelError(
    "bad_reply",
    `The judge's verdict is unreadable: ${quote(reply)}. Try another ${option("judge")}.`,
  );
}
