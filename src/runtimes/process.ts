/** Starting a runtime, and leaving nothing of it behind. */
import { ModelError } from "../model/model.ts";
import type { Launch } from "../process/child.ts";
import { type Exit, type RunOptions, runProgram, TooMuchOutput } from "../process/run.ts";

/** Runtimes start commands in sessions of their own, which a signal to the group misses. They inherit this. */
export const TRIAL_MARK = "AGENT_TRIAL";

export function runProcess(launch: Launch, options: RunOptions): Promise<Exit> {
  const env = { ...launch.env, PWD: options.cwd };
  return runProgram({ ...launch, env }, { ...options, markVariable: TRIAL_MARK }).catch((error) => {
    throw error instanceof TooMuchOutput ? new ModelError("broken_stream", error.message) : error;
  });
}
