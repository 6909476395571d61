import { Errors } from "@sinclair/typebox/errors";
import { Check } from "@sinclair/typebox/value";
import { join } from "node:path";
import type { SkillRegistry } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { removeFolder, statOrNothing } from "../support/files.ts";
import { isRecord } from "../support/json.ts";
import type { AnswerKeys } from "./answer_keys.ts";
import type { Judge } from "./evaluators/evaluator.ts";
import { grade } from "./grade.ts";
import { safeName } from "./identity.ts";
import { verdictsThatHold } from "./kept_verdicts.ts";
import { commandsOf } from "./plan.ts";
import type { RouterResult, TrialResult } from "./result.ts";
import { learnSecrets, mapText, maskedQuestion, type Scrubber, scrubbers, unmasked } from "./scrub.ts";
import { doesWork, evidenceOf, type Solver, type Task } from "./solver.ts";
import { routerSolver } from "./solvers/router.ts";
import { forStorage } from "./stored_result.ts";
import { emptyTrace, faultOf, Trace, whyCut } from "./trace.ts";
import { Workspace } from "./workspace.ts";

export interface RunnerOptions {
  solver: Solver;
  env: Workspace["env"];
  answerKeys: AnswerKeys;
  signal: AbortSignal;
  judge?: Judge;
  /** Where each workspace is copied when its trial ends. */
  keep?: string;
}

/** Takes trials through their steps: a workspace, the solver, the trace, its grade. */
export class TrialRunner implements Disposable {
  readonly #root: string = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-eval-" }));
  readonly #scrubbers = new Map<SkillRegistry, (folder: string) => Scrubber>();
  #started = 0;

  constructor(private readonly options: RunnerOptions) {}

  /** Throws only when aborted: any other trouble is a result with the status `error`. */
  async run(task: Task): Promise<TrialResult> {
    const { solver, env, answerKeys, signal, judge, keep } = this.options;
    const { testCase, catalogue: { registry } } = task;
    if (testCase.unfilled) return await grade(task, emptyTrace(), signal);
    if (!this.#scrubbers.has(registry)) {
      this.#scrubbers.set(
        registry,
        scrubbers(registry, env, { passed: task.settings.grants.env, otherSecrets: solver.secrets }),
      );
    }
    const folder = join(this.#root, `case-${++this.#started}`);
    const scrubber = this.#scrubbers.get(registry)!(folder);
    await using workspace = new Workspace(folder, testCase, env, scrubber, answerKeys, task.settings.grants);
    let result: TrialResult;
    try {
      const trace = unmasked(await this.#solve(task, workspace), scrubber);
      learnSecrets(trace, scrubber.masker);
      trace.verdicts &&= verdictsThatHold(trace, task, scrubber);
      const gradeWith = async (judge?: Judge): Promise<TrialResult> => {
        const graded = await grade(task, trace, signal, judge, (trace) => mapText(trace, scrubber.relative));
        return forStorage(graded, trace, task, scrubber);
      };
      const masking: Judge | undefined = judge &&
        ((question) => judge(maskedQuestion(question, scrubber), signal));
      result = await (solver.aroundGrading?.(task, gradeWith, masking) ?? gradeWith(masking));
    } catch (error) {
      signal.throwIfAborted();
      result = await grade(task, { ...emptyTrace(), fault: scrubber.hide(faultOf(error)) }, signal);
    }
    if (result.stage === "recording" && !task.baseline) {
      result.router = await tryRouter(task, workspace, signal);
    }
    return { ...result, timeout: solver.timeout, kept: keep && keepCopy(workspace, keep, task) };
  }

  async #solve(task: Task, workspace: Workspace): Promise<Trace> {
    const { solver, signal } = this.options;
    // A saved trace is whole already.
    if (task.settings.regraded) return await solver.solve(task, workspace, signal) as Trace;
    if (doesWork(solver)) await workspace.prepare(signal);
    const started = performance.now();
    const solved = await solver.solve(task, workspace, signal);
    // What a solver gives back when it is interrupted is only a part.
    signal.throwIfAborted();
    if (!isRecord(solved)) throw new Error(`The solver ${solver.name} returned no trace.`);
    const trace = {
      ...emptyTrace(),
      duration_ms: Math.ceil(performance.now() - started),
      ...Object.fromEntries(Object.entries(solved).filter(([, value]) => value !== undefined)),
      observed: evidenceOf(solver, task),
    };
    if (!Check(Trace, trace)) {
      const { path } = Errors(Trace, trace).First()!;
      throw new Error(`The solver ${solver.name} returned a trace with a wrong ${path}.`);
    }
    return trace.observed.includes("files") ? await withOutcome(trace, task, workspace, signal) : trace;
  }

  [Symbol.dispose](): void {
    removeFolder(this.#root);
  }
}

/** With no tape to go by, this much of a case can still be tried. It stays apart from the verdict. */
async function tryRouter(
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<RouterResult | undefined> {
  const checks = task.testCase.checks.filter(({ evaluator }) =>
    task.evaluators.get(evaluator)!.group === "selection"
  );
  if (checks.length === 0) return undefined;
  let solved: Partial<Trace>;
  try {
    solved = await routerSolver.solve(task, workspace, signal);
  } catch (error) {
    signal.throwIfAborted();
    solved = { fault: faultOf(error) };
  }
  const trace = { ...emptyTrace(), ...solved, observed: [...routerSolver.observes] };
  const graded = await grade({ ...task, testCase: { ...task.testCase, checks } }, trace, signal);
  return { status: graded.status, skills_loaded: graded.skills_loaded, checks: graded.checks };
}

/** The files are read first, so that what a check's command writes is not taken for the agent's work. */
async function withOutcome(
  trace: Trace,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Trace> {
  const named = task.testCase.checks.flatMap(({ evaluator, args }) =>
    task.evaluators.get(evaluator)!.files?.(args) ?? []
  );
  const outcome = { ...trace, ...await workspace.files(named) };
  for (const command of trace.fault || whyCut(trace) ? [] : commandsOf(task)) {
    (outcome.commands ??= []).push(await workspace.run(command, signal));
  }
  return outcome;
}

/** Never over an earlier copy, which may be the one that the user is reading. */
function keepCopy(workspace: Workspace, folder: string, task: Task): string | undefined {
  const { dataset, testCase, attempt, baseline, settings: { runtime } } = task;
  const name = [safeName(testCase.name), baseline && "baseline", attempt > 1 && attempt].filter(Boolean).join(
    ".",
  );
  const first = join(folder, runtime ? `@${runtime}` : "", ...dataset.split("/").map(safeName), name);
  let target = first;
  for (let copy = 2; statOrNothing(target); copy++) target = `${first}~${copy}`;
  try {
    workspace.copyTo(target);
    return target;
  } catch (error) {
    task.notice(`The folder of ${testCase.name} was not kept: ${messageOf(error)}`);
  }
}
