import { join } from "node:path";
import type { SkillRegistry } from "../skill/skill.ts";
import type { Judge } from "./evaluators/evaluator.ts";
import { grade } from "./grade.ts";
import type { TrialResult } from "./result.ts";
import { scrubbed, type Scrubber, scrubbers } from "./scrub.ts";
import type { Solver, Task } from "./solver.ts";
import { emptyTrace, faultOf, type Trace } from "./trace.ts";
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
    const { solver, signal, judge } = this;
    try {
      const trace = await this.#solve(task);
      const gradeWith = (judge?: Judge): Promise<TrialResult> => grade(task, trace, signal, judge);
      return await (solver.aroundGrading?.(task, gradeWith, judge) ?? gradeWith(judge));
    } catch (error) {
      signal.throwIfAborted();
      return await grade(task, { ...emptyTrace(), fault: faultOf(error) }, signal);
    }
  }

  async #solve(task: Task): Promise<Trace> {
    const { solver, env, signal } = this;
    const { testCase: { files, checks }, catalogue: { registry }, evaluators } = task;
    if (!this.#scrubbers.has(registry)) this.#scrubbers.set(registry, scrubbers(registry, env));
    const folder = join(this.#root, `case-${++this.#started}`);
    using workspace = new Workspace(folder, files, env, this.#scrubbers.get(registry)!(folder));
    const started = performance.now();
    const solved = await solver.solve(task, workspace, signal);
    const named = checks.flatMap(({ evaluator, args }) => evaluators.get(evaluator)!.files?.(args) ?? []);
    return scrubbed({
      ...emptyTrace(),
      duration_ms: Math.ceil(performance.now() - started),
      ...solved,
      observed: [...solver.observes],
      files: solver.observes.has("files") ? workspace.files(named) : [],
    }, workspace.scrubber);
  }

  [Symbol.dispose](): void {
    removeFolder(this.#root);
  }
}
