import { type Judge, type Question, quote } from "../evaluators/evaluator.ts";
import { hashOf } from "../hash.ts";
import { findRuling } from "../judge/ask.ts";
import { maskedQuestion, type Scrubber } from "../scrub.ts";
import type { Trial } from "../solver.ts";
import { stale } from "./dependencies.ts";
import type { AnyTape } from "./tape.ts";

const TIMESTAMP = /(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?/g;

/**
 * Tool results and files may hold the time of day. So of the actions it only counts whether the judge saw them,
 * and of the files all but their timestamps. `oldKey` is from before a judge saw either whole.
 */
function keysOf({ model, rubric, answer, input, expected, actions, files, scale }: Question) {
  const oldKey = hashOf([model, rubric, answer, input, expected, actions !== undefined]);
  const contents = files?.map(({ path, text, note }) => [path, text?.replace(TIMESTAMP, ""), note]);
  return { oldKey, key: actions ?? files ?? scale ? hashOf([oldKey, contents, scale]) : oldKey };
}

/**
 * A judge that answers from `tape`, and notes in `used` the verdicts that the present checks asked for.
 * With a live judge behind it, a new rubric costs one call of the judge and none of the agent.
 */
export function tapedJudge(
  trial: Trial,
  { tape, scrubber }: { tape: AnyTape; scrubber: Scrubber },
  used: AnyTape["judge"],
  live?: Judge,
): Judge {
  return async (unmasked, signal) => {
    const question = maskedQuestion(unmasked, scrubber);
    const { rubric } = question;
    const { key } = keysOf(question);
    // An older judge saw written files only among the actions.
    const takesOld = !live && tape.version < 3 && question.actions !== undefined;
    // An earlier version masked less before it asked.
    const earlier = keysOf(unmasked);
    const known = used[key] ?? tape.judge[key] ?? tape.judge[earlier.key] ??
      (takesOld ? tape.judge[earlier.oldKey] : undefined);
    if (known && (!live || findRuling(known.text, question))) return used[key] = known;
    if (!live) {
      throw stale(`the case ${trial.testCase.name} has no verdict of this judge on ${quote(rubric)}`);
    }
    return used[key] = { rubric, ...scrubber.hide(await live(question, signal)) };
  };
}
