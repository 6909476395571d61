/** What an evaluator is, and the helpers with which one is written. */
import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import { CLOSED } from "../../support/json_schema.ts";
import type { Case, Check } from "../dataset/dataset.ts";
import type { Group, Status } from "../log/result.ts";
import type { Command, Evidence, Trace } from "../trial/trace.ts";
import type { Question } from "./ask_judge.ts";

export interface Verdict {
  status: Status;
  reason: string;
  /** The judge's score, if it gave one. */
  score?: number;
  /** True for a skip that the user asked for. Any other skip keeps the case from passing. */
  requested?: boolean;
}

export interface CheckContext {
  testCase: Case;
  trace: Trace;
  /** Whether the solver has a tool of this name, or could load one. */
  isTool(name: string): boolean;
  /** The judge's reply, as it wrote it. */
  askJudge(question: Question): Promise<string>;
}

/** An evaluator lists this in `tools` if a call of any tool can affect its verdict. */
export const ANY_TOOL = "*";

export interface Evaluator<Args = Record<string, unknown>> {
  name: string;
  group: Group;
  /** The check is skipped if the solver cannot observe all of this. A `trace` may show that less will do. */
  needs: Evidence[] | ((args: Args, trace?: Trace) => Evidence[]);
  /** True if nothing later in the trial can undo a pass. Only such a check can pass in a trial that was cut short. */
  lasts?: boolean | ((args: Args, trace: Trace) => boolean);
  /** True for a negative check, which passes with no work by design. The default is true for budgets. */
  forbids?: boolean | ((args: Args) => boolean);
  description: string;
  /** The first is the one that `Name: value` sets. */
  parameters: TObject;
  /** What is wrong with arguments that fit the schema, if anything. */
  problem?(args: Args): string | undefined;
  /** The tools that it is about, and their arguments as `tool.argument`. */
  tools?(args: Args, trace?: Trace): string[];
  /** The paths or globs that it reads. The trace then holds those files, even if they are large or untouched. */
  files?(args: Args): string[];
  /** What to run in the workspace once the trial has ended. The result joins the trace. */
  command?(args: Args): Command;
  /** How often it asks the judge, for a dry run's estimate. */
  judgeCalls?(args: Args): number;
  evaluate(args: Args, context: CheckContext): Verdict | Promise<Verdict>;
}

type Definition<Own extends TProperties> = Omit<Evaluator<Static<TObject<Own>>>, "parameters"> & {
  parameters: Own;
};

/** Infers an evaluator's argument types from its schema, and adds the common `evaluation_name` parameter. */
export function defineEvaluator<Own extends TProperties>(definition: Definition<Own>): Evaluator {
  const evaluation_name = Type.Optional(Type.String({ description: "A label for this check in reports." }));
  const parameters = Type.Object({ ...definition.parameters, evaluation_name }, CLOSED);
  return { ...definition, parameters } as Evaluator;
}

/** Returns a `defineEvaluator` with the group and the needed evidence filled in. */
export function definerOf(group: Group, needs: Evidence) {
  return <Own extends TProperties>(name: string, rest: Omit<Definition<Own>, "name" | "group" | "needs">) =>
    defineEvaluator({ ...rest, name, group, needs: [needs] });
}

/** Wraps a check of the answer, so that it fails if the answer is missing or was cut short. */
export function onAnswer<Args>(
  evaluate: (args: Args, answer: string, context: CheckContext) => Verdict | Promise<Verdict>,
): Evaluator<Args>["evaluate"] {
  return (args, context) => {
    const { answer, limit } = context.trace;
    if (answer !== null && !limit) return evaluate(args, answer, context);
    const lack = answer === null ? "there is no answer" : "there is no whole answer";
    return verdict(false, limit ? `${lack}: ${limit.message}` : lack);
  };
}

export function needsOf({ needs }: Evaluator, args: Check["args"], trace?: Trace): Evidence[] {
  return Array.isArray(needs) ? needs : needs(args, trace);
}

export function lasts(evaluator: Evaluator, args: Check["args"], trace: Trace): boolean {
  return typeof evaluator.lasts === "function" ? evaluator.lasts(args, trace) : evaluator.lasts ?? false;
}

export function forbids({ forbids, group }: Evaluator, args: Check["args"]): boolean {
  return typeof forbids === "function" ? forbids(args) : forbids ?? group === "budget";
}

/** `reason` is used for both outcomes unless `reasonIfFailed` is given. */
export function verdict(passed: boolean, reason: string, reasonIfFailed: string = reason): Verdict {
  return passed ? { status: "pass", reason } : { status: "fail", reason: reasonIfFailed };
}

export function skipped(reason: string): Verdict {
  return { status: "skipped", reason };
}

/** The schemas for a parameter that is one of these words. */
export function choices<Word extends string>(...words: Word[]) {
  return words.map((word) => Type.Literal(word));
}

export const flag = (byDefault: boolean) => Type.Optional(Type.Boolean({ default: byDefault }));
export const Count = Type.Integer({ minimum: 0 });
export const SearchText = Type.String({
  minLength: 1,
  title: "text that is not empty",
  description: "Give the text to look for.",
});

/** A value as it appears in a reason: quoted, and cut if it is long. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 160 ? `${text.slice(0, 159).toWellFormed()}…` : text;
}

export function listOf(names: string[]): string {
  return names.length > 0 ? names.join(", ") : "none";
}
