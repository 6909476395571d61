/** Runs one solver's trials concurrently and within the cost limit, and logs each result. */
import { setImmediate } from "node:timers/promises";
import type { Model } from "../../model/model.ts";
import { requireSandbox } from "../../process/sandbox/sandbox.ts";
import { currentCommit } from "../../project/git.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, lockFileOf, statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { isSameFile } from "../../support/paths.ts";
import type { Suite } from "../dataset/load.ts";
import { modelJudge } from "../evaluators/ask_judge.ts";
import { noJudge } from "../grading/grade.ts";
import type { HeldResult, Round, Run, RunHeader, TrialResult } from "../log/result.ts";
import { held, requireLog, ResultLog } from "../log/result_log.ts";
import { resumeFrom } from "../log/saved_runs.ts";
import {
  doesWork,
  type EvalSettings,
  NO_GRANTS,
  type Solver,
  type Task,
  type Trial,
  type WatchableModel,
} from "../solvers/solver.ts";
import { TrialRunner } from "../trial/runner.ts";
import { AnswerKeys } from "../workspace/answer_keys.ts";
import { Budget, type CostStop, Throttle, watchModel } from "./limits.ts";
import { commandsOf, planRun } from "./plan.ts";
import type { ShardOptions } from "./shards.ts";

const DEFAULT_CONCURRENCY = 4;
/** A run that never waits for I/O must still yield to the event loop, or Ctrl-C would not be handled. */
const YIELD_EVERY_MS = 50;

/** Options and callbacks for running trials, whatever the cases and the solver. */
export interface TrialOptions {
  /** By default, the model under test or, of several, the first. */
  judgeModel?: string;
  repeat?: number;
  /** Also runs each case without the skills. */
  baseline?: boolean;
  /** Ends each case once its selection is known. By default, only trigger queries end so. */
  selectionOnly?: boolean;
  /** The folder to which each trial's workspace is copied. */
  keep?: string;
  shard?: RunHeader["shard"];
  concurrency?: number;
  /** In US dollars. Trials that are under way when it is reached still finish. */
  maxCost?: number;
  /** For a provider that reports no cost. One that names no `model` is for all the others. */
  price?: EvalSettings["price"];
  signal?: AbortSignal;
  /** `kept` trials come from an earlier log, and `left` are about to run. With `against`, each round starts anew. */
  onStart?: (
    trials: { kept: number; left: number; isResumed: boolean; round?: Round },
  ) => void | Promise<void>;
  onResult?: (result: TrialResult) => void;
  onNotice?: (message: string) => void;
  /** Called even if the run was stopped early. */
  onEnd?: (run: Evaluation) => void;
}

export interface EvalOptions extends TrialOptions, ShardOptions {
  datasets: Suite[];
  solver: Solver;
  /** Gives the judge of that name. */
  judge?: (name: string) => Model;
  /** Lets `setup` and `CommandSucceeds` run. By default they may if the solver may run commands. */
  allowCommands?: boolean;
  /** Paths that the agent may not read, beside the datasets and the log. */
  withheld?: string[];
  /** The variables that skills may declare. Their values are hidden in the results. */
  env?: Record<string, string | undefined>;
  /** What the caller knows about the run, for its log and its report. */
  header?: Pick<RunHeader, "command" | "recording" | "since" | "against" | "runtimes" | "whole">;
  /** The log names the commit of this folder, which is by default that of the process. */
  workingFolder?: string;
  /** The file in which each result is saved as it comes. */
  log?: string;
  /** The log already holds the runs of other runtimes, and this one is added to them. */
  joinsLog?: boolean;
  /** If the log cannot be written, the run goes on with a notice. */
  isLogOptional?: boolean;
  /** A log whose results are reused if still valid. */
  resume?: string;
  /** Of the results in `resume`, only passes are reused. */
  reusesOnlyPasses?: boolean;
  /** Adds further trials to the run once the planned ones have ended. `save` logs a result. */
  followUp?: (
    run: Evaluation,
    options: EvalOptions,
    save: (result: TrialResult) => HeldResult,
  ) => Promise<void>;
}

export interface Evaluation extends Run {
  ending: "finished" | "interrupted" | CostStop;
  dollarsSpent: number;
  /** The log, if it holds every result. */
  savedIn?: string;
  /** What the solver has to tell the user, such as how much it recorded. */
  summary?: string;
}

/** Runs are resumed and merged by a hash of these settings, so the order of the keys is part of the log's format. */
export function settingsOf(options: TrialOptions & { solver: Solver }): EvalSettings {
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
  const savedRuns = options.resume ? requireLog(options.resume) : [];
  // Of several runtimes, the later ones may not have started.
  const saved = savedRuns.find(({ header }) => header.runtime === settings.runtime);
  const plan = planRun(options.datasets, settings, options, saved?.header);
  const { commands, sandbox } = settings.grants;
  if (sandbox) await requireSandbox(options.env ?? {});
  if (!(options.allowCommands || commands || sandbox || settings.regraded)) {
    refuseCommands(plan.trials, options.solver);
  }
  const isReusable = ({ status }: HeldResult): boolean => status === "pass" || !options.reusesOnlyPasses;
  const { kept, left } = saved
    ? await resumeFrom(
      { ...saved, trials: saved.trials.filter(isReusable) },
      options.resume!,
      plan,
      options.solver.timeout,
    )
    : { kept: [], left: plan.trials };
  const hasOthers = savedRuns.some((run) => run !== saved);
  const commit = options.log && await currentCommit(options.workingFolder ?? Deno.cwd());
  const header = { ...plan.header, date: new Date().toISOString(), commit, ...options.header };
  const joinsLog = options.joinsLog ||
    (hasOthers && options.log !== undefined && isSameFile(options.log, options.resume!));
  using log = openLog({ header, trials: kept }, { ...options, joinsLog });
  const trials = log?.kept ?? kept;
  let savedIn = log?.file;
  function save(result: TrialResult): HeldResult {
    try {
      if (savedIn) return log!.append(result);
    } catch (error) {
      // The run goes on, so that a full disk does not lose results that have been paid for.
      savedIn = undefined;
      options.onNotice?.(`Further results are not saved in ${displayPath(log!.file)}: ${messageOf(error)}`);
    }
    return held(result);
  }
  const isResumed = options.resume !== undefined;
  await options.onStart?.({ kept: plan.trials.length - left.length, left: left.length, isResumed });
  const outcome = await runTrials(left, settings, options, (result) => {
    trials.push(save(result));
    options.onResult?.(result);
  });
  const run = { header, trials, ...outcome, savedIn, summary: options.solver.summary?.() };
  options.onEnd?.(run);
  await options.followUp?.(run, options, save);
  return run;
}

/** A dataset may come with somebody else's skill, so its commands run only if the user allows them. */
function refuseCommands(trials: Trial[], solver: Solver): void {
  if (!doesWork(solver)) return;
  for (const trial of trials) {
    const checks = solver.observes.has("files") ? commandsOf(trial) : [];
    // The replay of another runtime runs none of the agent's commands.
    const mocks = solver.name === "replay" && solver.settings?.runtime ? [] : trial.testCase.commands ?? [];
    const [command] = [
      ...trial.testCase.setup ?? [],
      ...checks.map(({ command }) => command),
      ...mocks.map(({ match }) => match),
    ];
    if (command !== undefined) throw commandRefused(trial.testCase.name, trial.dataset, command);
  }
}

export function commandRefused(name: string, dataset: string, command: string): InputError {
  return new InputError(
    `Nothing was run. The case ${name} of ${dataset} runs ${JSON.stringify(command)}. ` +
      `If you trust this dataset, pass ${option("allowCommands")}. ` +
      `To confine it, pass ${option("grants.sandbox")}.`,
  );
}

function openLog(run: Run, { log, joinsLog, isLogOptional, onNotice }: EvalOptions): ResultLog | undefined {
  // An existing file must be a log, so that a mistyped name cannot overwrite something else.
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
  const { solver, env = {}, signal = new AbortController().signal } = options;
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
    judgeNamed: (name) => watch((options.judge ?? noJudge)(name)),
    spend: budget.limit < Infinity ? (usage) => budget.spend(usage, settings.model) : undefined,
    notice: (message) => options.onNotice?.(message),
  };
  const whyStop = (): Evaluation["ending"] | undefined => signal.aborted ? "interrupted" : budget.stop;

  const { datasets, keep, log, resume } = options;
  const withheld = [keep, log, log && lockFileOf(log), resume, solver.withheld, options.withheld];
  const answerKeys = new AnswerKeys(datasets, withheld.flatMap((paths) => paths ?? []));
  const judge = options.judge && modelJudge(shared.judgeNamed);
  using runner = new TrialRunner({ solver, env, signal, keep, judge, answerKeys });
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
