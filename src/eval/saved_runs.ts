/** Going on from saved runs: resuming one, and merging several. */
import { InputError } from "../support/errors.ts";
import { option } from "../support/options.ts";
import { isPositional } from "./identity.ts";
import { isSound } from "./older_results.ts";
import type { Plan } from "./plan.ts";
import { caseKey, type HeldResult, type Run, trialKey } from "./result.ts";
import { requireLog } from "./result_log.ts";
import type { Trial } from "./solver.ts";

/**
 * Gives a function that hands out, once, the saved result of a trial whose `content` is the same. A case with no
 * name of its own is found wherever it has moved.
 */
export function savedResults(
  results: HeldResult[],
  content: "fingerprint" | "inputs",
): (trial: Trial) => HeldResult | undefined {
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
  return timeout >= before || result.duration_ms <= timeout * 1000 * testCase.turns.length;
}

/** Splits a plan into what a saved run has settled and what is left. Errors and edited cases run again. */
export async function resumeFrom(
  file: string,
  plan: Plan,
  timeout?: number,
): Promise<{ kept: HeldResult[]; left: Trial[]; hasOthers: boolean }> {
  const runs = requireLog(file);
  const saved = runs.find(({ header }) => header.runtime === plan.header.runtime);
  // Of several runtimes, the later ones may not have started.
  if (!saved) return { kept: [], left: plan.trials, hasOthers: true };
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
      (result.inputs
        ? endsAlike(result, trial, timeout)
        : await isSound(result, trial, plan.header.model !== null));
    if (holds) kept.push({ ...result, name });
    else left.push(trial);
  }
  return { kept: [...others.values(), ...kept], left, hasOthers: runs.length > 1 };
}

/** Joins the shards of a run, or runs of different datasets, into one run for each runtime. */
export function mergeLogs(files: string[]): Run[] {
  const runs = files.flatMap((file) => requireLog(file).map((run) => ({ ...run, file })));
  return [...Map.groupBy(runs, ({ header }) => header.runtime).values()].map(mergeRuns);
}

function mergeRuns(runs: (Run & { file: string })[]): Run {
  const [first] = runs as [Run & { file: string }];
  const stranger = runs.find(({ header }) => header.settings !== first.header.settings);
  if (stranger) {
    throw new InputError(
      `${first.file} and ${stranger.file} ran with different models or settings. Compare them instead.`,
    );
  }
  const shards = runs.flatMap(({ header }) => header.shard ?? []);
  for (const { count } of shards) {
    for (let index = 1; index <= count; index++) {
      if (shards.some((shard) => shard.index === index && shard.count === count)) continue;
      throw new InputError(
        `The log of shard ${index}/${count} is missing${
          first.header.runtime ? ` for ${first.header.runtime}` : ""
        }. Merge the logs of all shards.`,
      );
    }
  }
  const distinct = <T>(items: T[], key: (item: T) => string): T[] => [
    ...new Map(items.map((item) => [key(item), item])).values(),
  ];
  const headers = runs.map(({ header }) => header);
  const cases = distinct(headers.flatMap((header) => header.cases), caseKey);
  const narrowed = headers.flatMap((header) => header.since ?? []);
  const ran = new Set(cases.map(caseKey));
  return {
    header: {
      ...first.header,
      since: narrowed[0] && {
        ...narrowed[0],
        affected: distinct(narrowed.flatMap(({ affected }) => affected), caseKey),
        left_out: distinct(narrowed.flatMap(({ left_out }) => left_out), caseKey).filter((item) =>
          !ran.has(caseKey(item))
        ),
      },
      shard: null,
      cases: shards.length > 0 ? cases.sort((a, b) => a.position - b.position) : cases,
      skills: distinct(headers.flatMap((header) => header.skills), (skill) => skill.name),
      files: Object.assign({}, ...headers.map((header) => header.files)),
      everything: Object.assign({}, ...headers.map((header) => header.everything)),
    },
    trials: distinct(runs.flatMap((run) => run.trials), trialKey),
  };
}
