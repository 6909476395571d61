import { setImmediate } from "node:timers/promises";
import type { Model } from "../model/model.ts";
import { requireSandbox } from "../process/sandbox/sandbox.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { displayPath, lockFileOf, statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { isSameFile } from "../support/paths.ts";
import { AnswerKeys } from "./answer_keys.ts";
import type { Suite } from "./dataset/load.ts";
import { modelJudge } from "./judge/ask.ts";
import { Budget, type CostStop, Throttle } from "./limits.ts";
import { commandsOf, planRun } from "./plan.ts";
import type { Run, RunHeader, TrialResult } from "./result.ts";
import { held, requireLog, ResultLog } from "./result_log.ts";
import { resumeFrom } from "./saved_runs.ts";
import {
  doesWork,
  type EvalSettings,
  NO_GRANTS,
  type Price,
  type Solver,
  type Task,
  type Trial,
  type WatchableModel,
} from "./solver.ts";
import { TrialRunner } from "./trial_runner.ts";
import { watchModel } from "./watch.ts";

const DEFAULT_CONCURRENCY = 4;
/** With no network to wait for, the event loop would not turn, and Ctrl-C would not be heard until the end. */
const YIELD_EVERY_MS = 50;

export interface EvalOptions {
  datasets: Suite[];
  solver: Solver;
  /** Gives the judge of that name. By default the name is that of the solver's model. */
  judge?: (name: string) => Model;
  judgeModel?: string;
  repeat?: number;
  /** Also runs each case without the skills. */
  baseline?: boolean;
  /** Ends each case once its selection is known. By default, only trigger queries. */
  selectionOnly?: boolean;
  /** Lets `setup` and `CommandSucceeds` run. By default, whether the solver may run commands. */
  allowCommands?: boolean;
  /** The folder to which each trial's workspace is copied. */
  keep?: string;
  /** Paths that the agent may not read, beside the datasets and the log. */
  withheld?: string[];
  /** Reports add the choice of a case to these words, to show how to run it again. */
  command?: string[];
  /** Reports show by this how to record the cases that a replay finds stale. */
  recording?: RunHeader["recording"];
  /** Reports tell by this which cases were left out of `datasets`. */
  since?: RunHeader["since"];
  shard?: RunHeader["shard"];
  /** No case of the dataset files was left out of `datasets`. */
  isWhole?: boolean;
  /** The runtimes that will share the log, so that a merge can tell if one never ran. */
  runtimes?: string[];
  concurrency?: number;
  /** In US dollars. Trials that are under way when it is reached still finish. */
  maxCost?: number;
  /** For a provider that reports no cost. */
  price?: Price;
  /** The variables that skills may declare. Their values are hidden in the results. */
  env?: Record<string, string | undefined>;
  /** The file in which each result is saved as it comes. */
  log?: string;
  /** The log holds the runs of other runtimes, and this one is added to them. */
  joinsLog?: boolean;
  /** A log that cannot be written is then only a notice. */
  isLogOptional?: boolean;
  /** A log whose results are kept, where they still hold. */
  resume?: string;
  signal?: AbortSignal;
  onStart?: (trials: { kept: number; left: number }) => void | Promise<void>;
  onResult?: (result: TrialResult) => void;
  onNotice?: (message: string) => void;
}

export interface Evaluation extends Run {
  ending: "finished" | "interrupted" | CostStop;
  dollarsSpent: number;
  /** Whether the log holds every result. */
  isSaved: boolean;
}

/** Runs resume and merge by a hash of this, so the order of the keys is part of the log's format. */
export function settingsOf(options: EvalOptions): EvalSettings {
  const { name, observes, settings: own = {} } = options.solver;
  return {
    provider: own.provider ?? null,
    model: own.model === undefined ? name : own.model,
    judgeModel: options.judgeModel ?? own.judgeModel,
    embedder: own.embedder,
    select: own.select ?? "auto",
    maxSteps: own.maxSteps,
    maxTokens: own.maxTokens,
    repeat: options.repeat ?? own.repeat ?? 1,
    baseline: observes.has("answer") && (options.baseline ?? own.baseline ?? false),
    grants: own.grants ?? NO_GRANTS,
    price: options.price ?? own.price,
    listing: own.listing,
    selectionOnly: options.selectionOnly ?? own.selectionOnly,
    regraded: own.regraded,
    mcp: own.mcp,
    runtime: own.runtime,
    command: own.command,
  };
}

/** Has the solver attempt every case, and grades each trace. `buildReport` sums up what this gives. */
export async function evaluate(options: EvalOptions): Promise<Evaluation> {
  const settings = settingsOf(options);
  const plan = planRun(options.datasets, settings, options.shard);
  const { commands, sandbox } = settings.grants;
  if (sandbox) await requireSandbox(options.env ?? {});
  if (!(options.allowCommands || commands || sandbox || settings.regraded)) {
    refuseCommands(plan.trials, options.solver);
  }
  const { kept, left, hasOthers } = options.resume
    ? await resumeFrom(options.resume, plan, options.solver.timeout)
    : { kept: [], left: plan.trials, hasOthers: false };
  const { command, recording, since, runtimes, isWhole: whole } = options;
  const header = { ...plan.header, command, recording, since, runtimes, whole };
  const joinsLog = options.joinsLog ||
    (hasOthers && options.log !== undefined && isSameFile(options.log, options.resume!));
  using log = openLog({ header, trials: kept }, { ...options, joinsLog });
  const trials = log?.kept ?? kept;
  let isSaved = log !== undefined;
  await options.onStart?.({ kept: plan.trials.length - left.length, left: left.length });
  const outcome = await runTrials(left, settings, options, (result) => {
    try {
      trials.push(isSaved ? log!.append(result) : held(result));
    } catch (error) {
      // A full disk must not cost the report of a run that has been paid for.
      isSaved = false;
      trials.push(held(result));
      options.onNotice?.(`Further results are not saved in ${displayPath(log!.file)}: ${messageOf(error)}`);
    }
    options.onResult?.(result);
  });
  return { header, trials, ...outcome, isSaved };
}

/** A dataset may come with somebody else's skill. */
function refuseCommands(trials: Trial[], solver: Solver): void {
  for (const trial of doesWork(solver) ? trials : []) {
    const checks = solver.observes.has("files") ? commandsOf(trial) : [];
    const [command] = [...trial.testCase.setup ?? [], ...checks.map(({ command }) => command)];
    if (command === undefined) continue;
    const cause = `The case ${trial.testCase.name} of ${trial.dataset} runs ${JSON.stringify(command)}.`;
    const remedy = `If you trust this dataset, pass ${option("allowCommands")}. To confine it, pass ${
      option("grants.sandbox")
    }.`;
    throw new InputError(`Nothing was run. ${cause} ${remedy}`);
  }
}

function openLog(run: Run, { log, joinsLog, isLogOptional, onNotice }: EvalOptions): ResultLog | undefined {
  // Reading it first keeps a slip of the hand from destroying some other file.
  if (log !== undefined && statOrNothing(log)?.size) requireLog(log);
  try {
    return log === undefined ? undefined : new ResultLog(log, run, joinsLog);
  } catch (error) {
    if (!isLogOptional) throw new InputError(`The log ${log} cannot be written: ${messageOf(error)}`);
    onNotice?.(`Results are not saved, so this run cannot be resumed: ${messageOf(error)}`);
  }
}

async function runTrials(
  trials: Trial[],
  settings: EvalSettings,
  options: EvalOptions,
  onResult: (result: TrialResult) => void,
): Promise<Pick<Evaluation, "ending" | "dollarsSpent">> {
  const { solver, judge, env = {}, signal = new AbortController().signal } = options;
  const throttle = new Throttle(options.concurrency ?? solver.concurrency ?? DEFAULT_CONCURRENCY);
  const budget = new Budget(options.maxCost, settings.price);
  // The agent and the judge may be one model, whose failures then count together.
  const watched = new Map<WatchableModel, WatchableModel>();
  function watch<M extends WatchableModel>(model: M): M {
    if (!watched.has(model)) watched.set(model, watchModel(model, budget, throttle, solver.timeout));
    return watched.get(model) as M;
  }
  const shared: Omit<Task, keyof Trial | "isTool"> = {
    settings,
    watch,
    spend: budget.limit < Infinity ? (usage) => budget.spend(usage) : undefined,
    notice: (message) => options.onNotice?.(message),
  };
  const whyStop = (): Evaluation["ending"] | undefined => signal.aborted ? "interrupted" : budget.stop;

  const { datasets, keep, log, resume, withheld = [] } = options;
  using runner = new TrialRunner({
    solver,
    env,
    signal,
    keep,
    judge: judge && modelJudge((name) => watch(judge(name))),
    answerKeys: new AnswerKeys(
      datasets,
      [keep, log, log && lockFileOf(log), resume, ...solver.withheld ?? [], ...withheld].flatMap((path) =>
        path ?? []
      ),
    ),
  });
  let done = 0;
  let yieldedAt = performance.now();
  try {
    await throttle.forEach(trials, async (trial) => {
      if (whyStop()) return;
      const isTool = (name: string): boolean => solver.isTool?.(name, trial.catalogue.registry) ?? true;
      onResult(await runner.run({ ...trial, ...shared, isTool }));
      done++;
      if (performance.now() - yieldedAt < YIELD_EVERY_MS) return;
      await setImmediate();
      yieldedAt = performance.now();
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return { ending: done === trials.length ? "finished" : whyStop()!, dollarsSpent: budget.spent };
}
