import { InputError } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import type { Suite } from "../dataset/load.ts";
import { isTool } from "../dataset/tool_names.ts";
import { caseKey, type Run } from "../log/result.ts";
import { savedResults } from "../log/saved_runs.ts";
import { identities, promptOf } from "../trial/identity.ts";
import { EVIDENCE, SELECTION_EVIDENCE } from "../trial/trace.ts";
import { endedTooEarly } from "./selection_only.ts";
import type { Solver } from "./solver.ts";

/** Hands out the records of a saved run, so that today's checks grade them. `file` is its log. */
export function regradeSolver({ header, trials }: Run, file: string): Solver {
  if (trials.some(({ caseHash }) => caseHash === undefined)) {
    throw new InputError(
      `An earlier version wrote ${file}, and saved too little to grade it again. Run the cases.`,
    );
  }
  const take = savedResults(trials, "caseHash");
  const { provider, model, repeat, baseline, settings: regraded, runtime, selection_only: selectionOnly } =
    header;
  const judgeModel = header.judge_model ?? undefined;
  return {
    name: "regrade",
    observes: new Set(model === null ? SELECTION_EVIDENCE : EVIDENCE),
    settings: { provider, model, judgeModel, repeat, baseline, regraded, runtime, selectionOnly },
    isTool: provider === null && !runtime ? undefined : isTool,
    async solve(task) {
      const record = take(task)?.readRecord();
      if (!record || await endedTooEarly(task, record.trace)) {
        throw new InputError(`${file} has no run of this case as it is now. Leave out ${option("regrade")}.`);
      }
      // The judge is asked again, since a change of judge is one reason to grade a run anew.
      return { ...record, verdicts: { ...record.verdicts, judge: {} } };
    },
  };
}

/** Leaves out the cases that a filter or a shard kept out of the saved run. After a whole run, each case must be in it. */
export function casesOfRun<S extends Pick<Suite, "dataset">>(suites: S[], runs: Run[]): S[] {
  if (runs.every(({ header }) => header.whole)) return suites;
  const keysOf = (cases: Parameters<typeof identities>[0]): string[] =>
    identities(cases).map((name, at) => caseKey({ ...cases[at]!, name }));
  const saved = new Set(runs.flatMap(({ header }) => keysOf(header.cases)));
  return suites.map((suite) => {
    const { name: dataset, cases } = suite.dataset;
    const keys = keysOf(cases.map((item) => ({ dataset, name: item.name, prompt: promptOf(item) })));
    return { ...suite, dataset: { ...suite.dataset, cases: cases.filter((_, at) => saved.has(keys[at]!)) } };
  }).filter(({ dataset }) => dataset.cases.length > 0);
}
