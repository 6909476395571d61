import { InputError } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import type { Suite } from "../dataset/load.ts";
import { isTool } from "../dataset/tool_names.ts";
import { caseKey, type Run } from "../log/result.ts";
import { savedResults } from "../log/saved_runs.ts";
import { identities, promptOf } from "../trial/identity.ts";
import { EVIDENCE } from "../trial/trace.ts";
import type { Solver } from "./solver.ts";

/** Hands out the records of a saved run, so that today's checks grade them. `file` is its log. */
export function regradeSolver({ header, trials }: Run, file: string): Solver {
  if (trials.some(({ caseHash }) => caseHash === undefined)) {
    throw new InputError(
      `An earlier version wrote ${file}, and saved too little to grade it again. Run the cases.`,
    );
  }
  const take = savedResults(trials, "caseHash");
  const { provider, model, repeat, baseline, settings: regraded, runtime } = header;
  return {
    name: "regrade",
    observes: new Set(model === null ? ["catalogue", "selection"] : EVIDENCE),
    settings: {
      provider,
      model,
      judgeModel: header.judge_model ?? undefined,
      repeat,
      baseline,
      regraded,
      runtime,
      selectionOnly: header.selection_only,
    },
    isTool: provider === null && !runtime ? undefined : isTool,
    solve(task) {
      const saved = take(task);
      if (!saved) {
        throw new InputError(`${file} has no run of this case as it is now. Leave out ${option("regrade")}.`);
      }
      // The judge is asked again, since a change of judge is one reason to grade a run anew.
      const record = saved.readRecord();
      return { ...record, verdicts: { ...record.verdicts, judge: {} } };
    },
  };
}

/** Leaves out the cases that a filter or a shard kept out of the saved run. After a whole run, each case must be in it. */
export function casesOfRun<S extends Pick<Suite, "dataset">>(suites: S[], runs: Run[]): S[] {
  if (runs.every(({ header }) => header.whole)) return suites;
  const saved = new Set(
    runs.flatMap(({ header: { cases } }) =>
      identities(cases).map((name, at) => caseKey({ ...cases[at]!, name }))
    ),
  );
  return suites.map((suite) => {
    const { name: dataset, cases } = suite.dataset;
    const ids = identities(cases.map((item) => ({ dataset, name: item.name, prompt: promptOf(item) })));
    return {
      ...suite,
      dataset: {
        ...suite.dataset,
        cases: cases.filter((_, at) => saved.has(caseKey({ dataset, name: ids[at]! }))),
      },
    };
  }).filter(({ dataset }) => dataset.cases.length > 0);
}
