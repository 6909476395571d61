import { Errors } from "@sinclair/typebox/errors";
import { Check } from "@sinclair/typebox/value";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Buffer } from "node:buffer";
import type { SkillRegistry } from "../../skill/skill.ts";
import { messageOf } from "../../support/errors.ts";
import { removeFolder, statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { keyNotFollowed } from "../dataset/dataset.ts";
import type { Judge } from "../evaluators/ask_judge.ts";
import { grade, noJudge } from "../grading/grade.ts";
import { maskedEvidence, rememberingJudge, validVerdicts, verdictsToKeep } from "../grading/verdicts.ts";
import type { RouterResult, TrialResult } from "../log/result.ts";
import { runtimeFolder } from "../recording/store.ts";
import { commandsOf } from "../run/plan.ts";
import { routerSolver } from "../solvers/router.ts";
import { doesWork, evidenceOf, type RunningTask, type Solver, type Task } from "../solvers/solver.ts";
import type { AnswerKeys } from "../workspace/answer_keys.ts";
import { Workspace } from "../workspace/workspace.ts";
import { safeName } from "./identity.ts";
import { emptyRecord, type TrialRecord } from "./record.ts";
import { learnSecrets, mapText, masked, type Scrubber, scrubbers, unmasked } from "./scrubber.ts";
import {
  emptyTrace,
  EVIDENCE,
  faultOf,
  MAX_TRACED_TEXT,
  SELECTION_EVIDENCE,
  Trace,
  whyCut,
} from "./trace.ts";

const MAX_LOGGED_PATHS = 10_000;

interface RunnerOptions {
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

  /** Throws only when aborted: any other error becomes a result with the status `error`. */
  async run(task: Task): Promise<TrialResult> {
    const { solver, env, answerKeys, signal, keep } = this.options;
    const { testCase, catalogue: { registry }, settings: { grants } } = task;
    if (testCase.unfilled) return await gradeUnsolved(task, {}, signal);
    // The solver is not started, since without its mocks a case would reach the real programs.
    const key = task.settings.regraded ? undefined : keyNotFollowed(testCase, solver.follows);
    if (key) {
      const reason = `the case's "${key}" cannot be given to ${
        task.settings.runtime ?? `the solver ${solver.name}`
      }`;
      const blind_spots = [{ about: [...EVIDENCE], hides: "all" as const, reason }];
      return await gradeUnsolved(task, { observed: [...EVIDENCE], blind_spots }, signal);
    }
    const scrubberFor = this.#scrubbers.get(registry) ?? scrubbers(registry, env, grants.env, solver.secrets);
    this.#scrubbers.set(registry, scrubberFor);
    // The number is padded because the length of a path can show in a result, which a replay compares.
    const folder = join(this.#root, `case-${String(++this.#started).padStart(6, "0")}`);
    const scrubber = scrubberFor(folder);
    await using workspace = new Workspace(folder, testCase, env, scrubber, answerKeys, grants);
    let result: TrialResult;
    try {
      result = await this.#grade(await this.#solve(task, workspace), task, scrubber);
      solver.onGraded?.(task, result);
    } catch (error) {
      signal.throwIfAborted();
      result = await gradeUnsolved(task, { fault: scrubber.hide(faultOf(error)) }, signal);
    }
    const isStale = result.stage === "recording" && !task.baseline;
    if (isStale) result.router = await tryRouter({ ...task, workspace, signal });
    return { ...result, kept: keep && keepCopy(workspace, keep, task) };
  }

  async #solve(task: Task, workspace: Workspace): Promise<TrialRecord> {
    const { solver, signal } = this.options;
    // A record from a log already has the files that its trial left.
    if (task.settings.regraded) return await solver.solve(task, workspace, signal) as TrialRecord;
    if (doesWork(solver)) await workspace.prepare(signal);
    const started = performance.now();
    const solved = await solver.solve(task, workspace, signal);
    // An interrupted solver returns an incomplete trace, which must not be graded.
    signal.throwIfAborted();
    if (!isRecord(solved)) throw new Error(`The solver ${solver.name} returned no trace.`);
    const record = "trace" in solved ? solved : emptyRecord({
      duration_ms: Math.ceil(performance.now() - started),
      ...Object.fromEntries(Object.entries(solved).filter(([, value]) => value !== undefined)),
    });
    const trace = { ...record.trace, observed: evidenceOf(solver, task) };
    if (!Check(Trace, trace)) {
      const { path } = Errors(Trace, trace).First()!;
      throw new Error(`The solver ${solver.name} returned a trace with a wrong ${path}.`);
    }
    if (trace.observed.includes("files")) await addOutcome(trace, { ...task, workspace, signal });
    return { ...record, trace };
  }

  /** A trial is graded with its secrets, where they are known. This is the one place where its result is masked. */
  async #grade(record: TrialRecord, task: Task, scrubber: Scrubber): Promise<TrialResult> {
    const { solver, signal } = this.options;
    const trace = unmasked(record.trace, scrubber);
    learnSecrets(trace, scrubber.masker);
    const judge = solver.judgeFor?.(task) ?? this.options.judge ?? noJudge;
    const { judge: remembered, checks: kept } = record.verdicts;
    const asked = {};
    const evidence = maskedEvidence(trace, task, scrubber);
    const graded = await grade(task, trace, {
      signal,
      judge: rememberingJudge(remembered, asked, scrubber, judge),
      kept: validVerdicts(kept, evidence),
      relative: (trace) => mapText(trace, scrubber.relative),
    });
    const stored = withinLogLimits(masked(trace, scrubber));
    const checks = graded.checks.map((check) => ({ ...check, reason: scrubber.hide(check.reason) }));
    return {
      ...graded,
      ...scrubber.hide({ reason: graded.reason, why_stale: graded.why_stale }),
      checks,
      answer: stored.answer,
      ...record,
      // A replay ran on today's case, even if the case had other files when it was recorded.
      inputs: { ...record.inputs, case: task.caseHash },
      trace: stored,
      verdicts: { judge: asked, checks: verdictsToKeep(checks, task, evidence) },
      timeout: solver.timeout,
    };
  }

  [Symbol.dispose](): void {
    removeFolder(this.#root);
  }
}

async function gradeUnsolved(task: Task, trace: Partial<Trace>, signal: AbortSignal): Promise<TrialResult> {
  const record = { ...emptyRecord(trace), inputs: { case: task.caseHash } };
  return { ...await grade(task, record.trace, { signal }), ...record };
}

/** Drops file text and paths over the limits, since a check may read more than a log should hold. */
function withinLogLimits(trace: Trace): Trace {
  let room = MAX_TRACED_TEXT;
  const files = trace.files.map((file) => {
    const size = Buffer.byteLength(file.text ?? "");
    if (size > room) return { ...file, text: undefined, problem: `${file.path} was too large to save.` };
    room -= size;
    return file;
  });
  return { ...trace, files, paths: (trace.paths?.length ?? 0) <= MAX_LOGGED_PATHS ? trace.paths : undefined };
}

/** Where a recording is stale, the router can still try the checks of selection. That never counts as a verdict. */
async function tryRouter(task: RunningTask): Promise<RouterResult | undefined> {
  const { testCase, evaluators, workspace, signal } = task;
  const checks = testCase.checks.filter(({ evaluator }) => evaluators.get(evaluator)!.group === "selection");
  if (checks.length === 0 || keyNotFollowed(testCase, routerSolver.follows)) return undefined;
  const solved = await Promise.try(routerSolver.solve, task, workspace, signal)
    .catch((error) => ({ fault: faultOf(error) }));
  signal.throwIfAborted();
  const trace = { ...emptyTrace(), ...solved, observed: SELECTION_EVIDENCE };
  const graded = await grade({ ...task, testCase: { ...testCase, checks } }, trace, { signal });
  return { status: graded.status, skills_loaded: graded.skills_loaded, checks: graded.checks };
}

/** The files are read first, so that what a check's command writes is not taken for the agent's work. */
async function addOutcome(trace: Trace, task: RunningTask): Promise<void> {
  const { testCase, evaluators, workspace, signal } = task;
  const named = testCase.checks.flatMap(({ evaluator, args }) =>
    evaluators.get(evaluator)!.files?.(args) ?? []
  );
  Object.assign(trace, await workspace.files(named));
  if (trace.fault || whyCut(trace)) return;
  workspace.addHiddenFiles();
  for (const command of commandsOf(task)) (trace.commands ??= []).push(await workspace.run(command, signal));
}

/** An earlier copy is never replaced, since the user may be reading it. */
function keepCopy(workspace: Workspace, folder: string, task: Task): string | undefined {
  const { dataset, testCase, attempt, baseline, settings: { runtime } } = task;
  const name = [safeName(testCase.name), baseline && "baseline", attempt > 1 && attempt].filter(Boolean);
  const first = join(runtimeFolder(folder, runtime), ...dataset.split("/").map(safeName), name.join("."));
  let target = first;
  for (let copy = 2; statOrNothing(target); copy++) target = `${first}~${copy}`;
  try {
    cpSync(workspace.folder, target, { recursive: true, verbatimSymlinks: true });
    return target;
  } catch (error) {
    task.notice(`The folder of ${testCase.name} was not kept: ${messageOf(error)}`);
  }
}
