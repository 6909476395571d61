import type { AgentEvent } from "../../agent/events.ts";
import { mostTurnsOf } from "../dataset/dataset.ts";
import { forbids, lasts } from "../evaluators/evaluator.ts";
import { noJudge } from "../grading/grade.ts";
import { type Trace, traceOf } from "../trial/trace.ts";
import type { Trial } from "./solver.ts";

/**
 * Whether going on could no longer change the verdict of a selection check. A model that loads skills itself may
 * do so at any step, so a negative check passes only at the end.
 */
export async function isSelectionKnown(trial: Trial, events: AgentEvent[]): Promise<boolean> {
  const trace = traceOf(events);
  const turn = events.slice(events.findLastIndex(({ type }) => type === "start"));
  const isLastTurn = events.filter(({ type }) => type === "start").length === mostTurnsOf(trial.testCase);
  // In the other modes the pick is made before the user's message goes out.
  if (isLastTurn && trace.select !== "tools" && turn.some(({ type }) => type === "message")) return true;
  return await isSettled(trial, trace);
}

/** Whether a stored trial was stopped once its selection checks were decided, but today's checks need more of it. */
export async function endedTooEarly(trial: Trial, trace: Trace): Promise<boolean> {
  const { observed, answer, limit, fault, select, runtime, transcript } = trace;
  if (observed.includes("answer") || answer !== null || limit || fault) return false;
  const turns = transcript.filter(({ kind }) => kind === "user").length;
  const hadTurnsLeft = select !== null && turns < mostTurnsOf(trial.testCase);
  const couldLoadMore = select === "tools" || runtime !== undefined || hadTurnsLeft;
  return couldLoadMore && !await isSettled(trial, trace);
}

/** Whether each selection check has a final verdict. */
export async function isSettled({ testCase, evaluators }: Trial, trace: Trace): Promise<boolean> {
  const context = { testCase, trace, askJudge: noJudge, isTool: () => true };
  for (const { evaluator: name, args } of testCase.checks) {
    const evaluator = evaluators.get(name)!;
    if (evaluator.group !== "selection") continue;
    const { status } = await evaluator.evaluate(args, context);
    if (!(status === "pass" ? lasts(evaluator, args, trace) : forbids(evaluator, args))) return false;
  }
  return true;
}
