import { textOf } from "../../model/message.ts";
import type { ModelRequest } from "../../model/model.ts";
import { judgeName } from "../channel.ts";
import type { Question } from "../evaluators/evaluator.ts";
import { hashOf } from "../hash.ts";
import type { Scrubber } from "../scrub.ts";
import type { Harness } from "../trial.ts";

/** The calls of one conversation share their first prompt, and so their thread. */
export function threadOf({ messages }: ModelRequest, scrubber: Scrubber): string {
  const first = messages.find(({ role }) => role === "user");
  return hashOf(scrubber.hide(first ? textOf(first) : "")).slice(0, 6);
}

/** Tool results may hold the time of day, so of the actions it only counts whether the judge saw them. */
export function questionKey(harness: Harness, question: Question): string {
  const { rubric, answer, input, expected, actions } = question;
  return hashOf([judgeName(harness, question), rubric, answer, input, expected, actions !== undefined]);
}
