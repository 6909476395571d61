import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import type { Usage } from "../../model/model.ts";
import type { Case } from "../dataset/dataset.ts";
import type { Group, Status } from "../result.ts";
import type { Evidence, Trace } from "../trace.ts";

export interface Verdict {
  status: Status;
  reason: string;
}

/** What the judge is asked. The other fields are left out unless the evaluator includes them. */
export interface Question {
  rubric: string;
  model?: string;
  answer: string;
  input?: string;
  expected?: string;
  actions?: string;
}

export type Judge = (question: Question, signal: AbortSignal) => Promise<{ text: string; usage: Usage }>;

export interface CheckContext {
  testCase: Case;
  trace: Trace;
  /** The judge's reply, as it wrote it. */
  askJudge(question: Question): Promise<string>;
}

export interface Evaluator<Args = Record<string, unknown>> {
  name: string;
  group: Group;
  /** The check is skipped if the solver cannot observe all of this. */
  needs: Evidence[] | ((args: Args) => Evidence[]);
  description: string;
  /** The first is the one that `Name: value` sets. */
  parameters: TObject;
  /** What is wrong with arguments that fit the schema, if anything. */
  problem?(args: Args): string | undefined;
  /** The files of the workspace that it reads, which the trace then holds even if they are large or untouched. */
  files?(args: Args): string[];
  evaluate(args: Args, context: CheckContext): Verdict | Promise<Verdict>;
}

/** Types an evaluator's arguments by its schema, and adds the one that all of them take. */
export function defineEvaluator<Properties extends TProperties>(
  definition: Omit<Evaluator<Static<TObject<Properties>>>, "parameters"> & { parameters: Properties },
): Evaluator {
  const evaluation_name = Type.Optional(Type.String({ description: "A label for this check in reports." }));
  const parameters = Type.Object({ ...definition.parameters, evaluation_name }, {
    additionalProperties: false,
  });
  return { ...definition, parameters } as Evaluator;
}

export function verdict(passed: boolean, reason: string): Verdict {
  return { status: passed ? "pass" : "fail", reason };
}

export function flag(defaultValue: boolean) {
  return Type.Optional(Type.Boolean({ default: defaultValue }));
}

export const Count = Type.Integer({ minimum: 0 });

/** A value as it appears in a reason: quoted, and cut if it is long. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 160 ? `${text.slice(0, 159).toWellFormed()}…` : text;
}

export function listOf(names: string[]): string {
  return names.length > 0 ? names.join(", ") : "none";
}
