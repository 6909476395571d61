import { Errors } from "@sinclair/typebox/errors";
import { Check } from "@sinclair/typebox/value";
import { join } from "node:path";
import type { SkillRegistry } from "../skill/skill.ts";
import { isRecord } from "../support/json.ts";
import type { Judge } from "./evaluators/evaluator.ts";
import { grade } from "./grade.ts";
import type { TrialResult } from "./result.ts";
import { forRecording, scrubbed, type Scrubber, scrubbers } from "./scrub.ts";
import type { Solver, Task } from "./solver.ts";
import { emptyTrace, faultOf, MAX_TRACED_TEXT, Trace } from "./trace.ts";
import { removeFolder, Workspace } from "./workspace.ts";

/** Takes trials through their steps: a workspace, the solver, the trace, its grade. */
export class TrialRunner implements Disposable {
  readonly #root: string = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-eval-" }));
  readonly #scrubbers = new Map<SkillRegistry, (folder: string) => Scrubber>();
  #started = 0;

  constructor(
    private readonly solver: Solver,
    private readonly env: Workspace["env"],
    private readonly signal: AbortSignal,
    private readonly judge?: Judge,
  ) {}

  /** Throws only when aborted: any other trouble is a result with the status `error`. */
  async run(task: Task): Promise<TrialResult> {
    const { solver, env, signal, judge } = this;
    const { testCase, catalogue: { registry } } = task;
    if (!this.#scrubbers.has(registry)) this.#scrubbers.set(registry, scrubbers(registry, env));
    const folder = join(this.#root, `case-${++this.#started}`);
    const scrubber = this.#scrubbers.get(registry)!(folder);
    using workspace = new Workspace(folder, testCase.files, env, scrubber);
    try {
      const trace = scrubbed(await this.#solve(task, workspace), scrubber);
      const gradeWith = (judge?: Judge): Promise<TrialResult> => grade(task, trace, signal, judge);
      const result = await (solver.aroundGrading?.(task, gradeWith, judge) ?? gradeWith(judge));
      return { ...result, trace: forLog(trace, scrubber) };
    } catch (error) {
      signal.throwIfAborted();
      return await grade(task, scrubbed({ ...emptyTrace(), fault: faultOf(error) }, scrubber), signal);
    }
  }

  async #solve(task: Task, workspace: Workspace): Promise<Trace> {
    const { solver, signal } = this;
    const started = performance.now();
    const solved = await solver.solve(task, workspace, signal);
    if (!isRecord(solved)) throw new Error(`The solver ${solver.name} returned no trace.`);
    const named = task.testCase.checks.flatMap(({ evaluator, args }) =>
      task.evaluators.get(evaluator)!.files?.(args) ?? []
    );
    const trace = {
      ...emptyTrace(),
      duration_ms: Math.ceil(performance.now() - started),
      ...Object.fromEntries(Object.entries(solved).filter(([, value]) => value !== undefined)),
      observed: [...solver.observes],
      files: solver.observes.has("files") ? workspace.files(named) : [],
    };
    if (Check(Trace, trace)) return trace;
    throw new Error(
      `The solver ${solver.name} returned a trace with a wrong ${Errors(Trace, trace).First()!.path}.`,
    );
  }

  [Symbol.dispose](): void {
    removeFolder(this.#root);
  }
}

/** The transcript stands beside it in a result. A check may read a larger file than a log should hold. */
function forLog({ transcript: _, ...trace }: Trace, scrubber: Scrubber): TrialResult["trace"] {
  const files = trace.files.map((file) =>
    file.size > MAX_TRACED_TEXT ? { ...file, text: undefined, problem: "It was too large to save." } : file
  );
  return { ...trace, files: forRecording(scrubber).hide(files) };
}
