/** The solver that attempts each case in another agent. */
import * as programs from "../../runtimes/program.ts";
import { ModelError } from "../../model/model.ts";
import { COMMAND_RUNTIME, howToInstall, type RuntimeName, RUNTIMES } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import { isTool } from "../dataset/tool_names.ts";
import { Outage } from "../run/limits.ts";
import { hashOf } from "../trial/hash.ts";
import type { Trace } from "../trial/trace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Runner, runTrial } from "./runtime/trial.ts";
import { type EvalSettings, NO_GRANTS, type Solver } from "./solver.ts";

/** We cannot limit a runtime's steps, so a turn always has a time limit. */
const DEFAULT_SECONDS = 600;

export interface RuntimeOptions {
  /** The name of a known runtime, or a shell command that takes the prompt on stdin and prints the answer. */
  runtime: RuntimeName | { command: string };
  /** The user's variables, through which it is found and logs in. */
  env: programs.Environment;
  /** By default, the runtime's own choice. */
  model?: string;
  grants?: Partial<EvalSettings["grants"]>;
  /** The time limit for each turn of a case. */
  seconds?: number;
}

/** The settings that identify a runtime's results. `model` is "default" where the choice is left to the runtime. */
export function runtimeSettings(
  { runtime, model = "default", grants }: Omit<RuntimeOptions, "env">,
): Partial<EvalSettings> {
  return {
    model,
    grants: { ...NO_GRANTS, ...grants },
    ...typeof runtime === "string"
      ? { runtime }
      : { runtime: COMMAND_RUNTIME, command: hashOf(runtime.command) },
  };
}

/** Attempts each case with another agent, as the user has installed it. */
export function runtimeSolver(options: RuntimeOptions): Solver {
  const { runtime: chosen, model, seconds = DEFAULT_SECONDS } = options;
  const runtime = typeof chosen === "string" ? RUNTIMES[chosen] : programs.commandRuntime(chosen.command);
  if (options.grants?.sandbox && !runtime.confines) {
    const able = Object.values(RUNTIMES).filter(({ confines }) => confines).map(({ name }) => name);
    throw new InputError(
      `${option("grants.sandbox")} works with ${able.join(" and ")}, but cannot confine ${runtime.name}. ` +
        `Leave it out, or pass ${option("grants.commands")} inside a container.`,
    );
  }
  const env = programs.variablesFor(runtime, options.env);
  const program = programs.findRuntime(runtime, env);
  const runner: Runner | undefined = program === undefined
    ? undefined
    : { runtime, program, env, model, seconds, personalSkills: programs.personalSkillFinder() };
  let version: Promise<string | undefined> | undefined;
  let firstStart: Promise<void> | undefined;
  const outage = new Outage<NonNullable<Trace["fault"]>>();
  return {
    name: runtime.name,
    observes: new Set(runtime.observes),
    settings: runtimeSettings(options),
    timeout: seconds,
    secrets: programs.secretsOf(runtime, env),
    isTool,
    async solve(task, workspace, signal) {
      if (!runner) {
        const remedy = `${howToInstall(runtime)}, or put it on the PATH.`;
        throw new ModelError("unreachable", `${runtime.name} is not installed. ${remedy}`);
      }
      if (outage.lasting) return { fault: outage.lasting };
      if (!runtime.read && task.testCase.turns.length > 1) {
        return {
          blind_spots: [{ about: runtime.observes, hides: "all", reason: "a command takes one turn" }],
        };
      }
      // A runtime's first start may set up a database or renew a login, which fails if two copies do it at once.
      // So the other trials wait until the first one has printed an event.
      const [earlier, started] = [firstStart, Promise.withResolvers<void>()];
      if (runtime.read) firstStart ??= started.promise;
      if (runtime.name !== COMMAND_RUNTIME) version ??= programs.versionOf(runner.program, env, signal);
      await earlier;
      const trace = await runTrial(runner, task, workspace, signal, started.resolve).finally(started.resolve);
      if (!runtime.read && trace.answer === "" && await isUntouched(workspace)) {
        throw new ModelError(
          "bad_reply",
          "The command printed no answer and changed no file. Try it by itself.",
        );
      }
      if (trace.fault) outage.failed(trace.fault);
      else outage.succeeded();
      if (!trace.fault || trace.usage.input_tokens > 0) task.spend?.(trace.usage);
      return { ...trace, runtime: { ...trace.runtime!, version: await version } };
    },
  };
}

async function isUntouched(workspace: Workspace): Promise<boolean> {
  return (await workspace.files([])).paths!.every(({ change }) => change === "unchanged");
}
