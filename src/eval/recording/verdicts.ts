import { type Judge, quote } from "../evaluators/evaluator.ts";
import { parseRuling } from "../evaluators/judge.ts";
import { hashOf } from "../hash.ts";
import type { Trial } from "../solver.ts";
import { stale } from "./dependencies.ts";
import type { Tape } from "./tape.ts";

/**
 * A judge that answers from `recorded`, and notes in `used` the verdicts that the present checks asked for.
 * With a live judge behind it, a new rubric costs one call of the judge and none of the agent.
 */
export function tapedJudge(trial: Trial, recorded: Tape["judge"], used: Tape["judge"], live?: Judge): Judge {
  return async (question, signal) => {
    const { model, rubric, answer, input, expected, actions } = question;
    // Tool results may hold the time of day, so of the actions it only counts whether the judge saw them.
    const key = hashOf([model, rubric, answer, input, expected, actions !== undefined]);
    const known = used[key] ?? recorded[key];
    if (known && (!live || parseRuling(known.text))) return used[key] = known;
    if (!live) {
      throw stale(`the case ${trial.testCase.name} has no verdict of this judge on ${quote(rubric)}`);
    }
    return used[key] = { rubric, ...await live(question, signal) };
  };
}
