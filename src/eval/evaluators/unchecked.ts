import { Type } from "@sinclair/typebox";
import type { Check } from "../dataset/dataset.ts";
import { defineEvaluator } from "./evaluator.ts";

/** Stands for a part of a dataset that cannot be checked, so that its case is not taken for a pass. */
export const UNCHECKED = defineEvaluator({
  name: "Unchecked",
  // A check of the response would add a run to the baseline.
  group: "tools",
  needs: ({ of_answer }) => of_answer ? ["answer"] : [],
  description: "It is always skipped.",
  parameters: { reason: Type.String(), of_answer: Type.Optional(Type.Boolean()) },
  evaluate: ({ reason }) => ({ status: "skipped", reason }),
});

/** A run that only asks which skills load has no need of the check, unless it `concernsSelection`. */
export function unchecked(key: string, why: string, concernsSelection = false): Check {
  return {
    evaluator: UNCHECKED.name,
    args: { reason: `${key} is not checked: ${why}`, of_answer: !concernsSelection, evaluation_name: key },
  };
}
