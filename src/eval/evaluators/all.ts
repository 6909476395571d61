import { Type } from "@sinclair/typebox";
import type { Check } from "../dataset/dataset.ts";
import { BUDGETS } from "./budget.ts";
import { COMMANDS } from "./commands.ts";
import { defineEvaluator, type Evaluator, skipped } from "./evaluator.ts";
import { FILES } from "./files.ts";
import { JUDGED } from "./judge.ts";
import { RESPONSE } from "./response.ts";
import { SKILLS } from "./skills.ts";
import { TOOL_CALLS } from "./tool_calls.ts";

/** The evaluators that a dataset may name. */
export const EVALUATORS: ReadonlyMap<string, Evaluator> = new Map(
  [...SKILLS, ...TOOL_CALLS, ...COMMANDS, ...RESPONSE, ...FILES, ...JUDGED, ...BUDGETS]
    .map((evaluator) => [evaluator.name, evaluator]),
);

/** A placeholder for a part of a dataset that cannot be checked. It is skipped, so the case does not pass. */
export const UNCHECKED = defineEvaluator({
  name: "Unchecked",
  // The group is not "response", because that would give the case a needless baseline run.
  group: "tools",
  needs: ({ of_answer }) => of_answer ? ["answer"] : [],
  description: "It is always skipped.",
  parameters: { reason: Type.String(), of_answer: Type.Optional(Type.Boolean()) },
  evaluate: ({ reason }) => skipped(reason),
});

/** The evaluators that the checks of a loaded dataset may have. */
export const ALL_EVALUATORS: ReadonlyMap<string, Evaluator> = new Map(EVALUATORS).set(
  UNCHECKED.name,
  UNCHECKED,
);

/** Makes a check that is always skipped. A selection-only run ignores it unless `concernsSelection` is set. */
export function unchecked(key: string, why: string, concernsSelection = false): Check {
  return {
    evaluator: UNCHECKED.name,
    args: { reason: `${key} is not checked: ${why}`, of_answer: !concernsSelection, evaluation_name: key },
  };
}
