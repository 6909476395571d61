/** Finds the results of a saved run again, to resume it or grade it anew. */
import { InputError } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import { mostTurnsOf } from "../dataset/dataset.ts";
import type { Plan } from "../run/plan.ts";
import type { Trial } from "../solvers/solver.ts";
import { isPositional } from "../trial/identity.ts";
import { canResume } from "./older_formats.ts";
import { type HeldResult, type Run, trialKey } from "./result.ts";

type TakeResult = (trial: Trial) => HeldResult | undefined;

/**
 * Gives a function that hands out, once, the saved result of a trial whose `content` is the same. A case with no
 * name of its own is found wherever it has moved.
 */
export function savedResults(results: HeldResult[], content: "fingerprint" | "caseHash"): TakeResult {
  const keyOf = (trial: Trial | HeldResult, name: string): string =>
    `${trialKey({ ...trial, name: isPositional(name) ? "" : name })}\n${trial[content]}`;
  const alike = Map.groupBy(results, (result) => keyOf(result, result.name));
  return (trial) => {
    const { name } = trial.testCase;
    const same = alike.get(keyOf(trial, name)) ?? [];
    return same.splice(Math.max(0, same.findIndex((result) => result.name === name)), 1)[0];
  };
}

/** Whether a trial would end the same way under the time limit of this run. */
function endsAlike(result: HeldResult, { testCase }: Trial, timeout = Infinity): boolean {
  const before = result.timeout ?? Infinity;
  if (result.limit === "time") return timeout <= before;
  return timeout >= before || result.duration_ms <= timeout * 1000 * mostTurnsOf(testCase);
}

type Resumed = { kept: HeldResult[]; left: Trial[] };

/** Splits a plan into what a saved run has settled and what is left. Errors and edited cases run again. */
export async function resumeFrom(saved: Run, file: string, plan: Plan, timeout?: number): Promise<Resumed> {
  if (saved.header.settings !== plan.header.settings) {
    throw new InputError(
      `${file} ran with another model or other settings. Repeat them, or leave out ${option("resume")}.`,
    );
  }
  const take = savedResults(saved.trials, "fingerprint");
  // The results of cases that this run leaves out stay in the log.
  const others = new Map(saved.trials.map((result) => [trialKey(result), result]));
  const [kept, left]: [HeldResult[], Trial[]] = [[], []];
  for (const trial of plan.trials) {
    const { name } = trial.testCase;
    const result = take(trial);
    others.delete(trialKey({ ...trial, name }));
    if (result) others.delete(trialKey(result));
    const holds = result && result.status !== "error" &&
      (result.caseHash
        ? endsAlike(result, trial, timeout)
        : await canResume(result, trial, plan.header.model !== null));
    if (holds) kept.push({ ...result, name });
    else left.push(trial);
  }
  return { kept: [...others.values(), ...kept], left };
}
