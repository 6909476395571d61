/** The solver that attempts each case in another agent. */
import { ModelError } from "../../model/model.ts";
import * as programs from "../../runtimes/program.ts";
import { COMMAND_RUNTIME, howToInstall, type RuntimeName, RUNTIMES } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import { secretsIn } from "../../support/secrets.ts";
import type { Environment } from "../../tools/policy/environment.ts";
import { type CaseKey, mostTurnsOf } from "../dataset/dataset.ts";
import { isTool } from "../dataset/tool_names.ts";
import { Outage } from "../run/limits.ts";
import { hashOf } from "../trial/hash.ts";
import type { Trace } from "../trial/trace.ts";
import { runTrial } from "./runtime/trial.ts";
import { type EvalSettings, NO_GRANTS, type Solver } from "./solver.ts";

/** We cannot limit a runtime's steps, so a turn always has a time limit. */
const DEFAULT_SECONDS = 600;
/** A runtime cannot be given earlier messages or our mocked tools, and has no tool to ask with when it runs unattended. */
export const RUNTIME_FOLLOWS: CaseKey[] = ["user", "commands"];
const NO_WORK = "The command printed no answer and changed no file. Try it by itself.";

export interface RuntimeOptions {
  /** The name of a known runtime, or a shell command that takes the prompt on stdin and prints the answer. */
  runtime: RuntimeName | { command: string };
  /** The user's variables, through which it is found and logs in. */
  env: Environment;
  /** By default, the runtime's own choice. */
  model?: string;
  grants?: Partial<EvalSettings["grants"]>;
  /** The time limit for each turn of a case. */
  seconds?: number;
}

/** The settings that identify a runtime's results. `model` is "default" where the choice is left to the runtime. */
export function runtimeSettings(options: Omit<RuntimeOptions, "env">): Partial<EvalSettings> {
  const { runtime, model = "default", grants } = options;
  const settings = { model, grants: { ...NO_GRANTS, ...grants } };
  if (typeof runtime === "string") return { ...settings, runtime };
  return { ...settings, runtime: COMMAND_RUNTIME, command: hashOf(runtime.command) };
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
  const program = programs.findRuntime(runtime, env) ?? "";
  const runner = { runtime, program, env, model, seconds, personalSkills: programs.personalSkillFinder() };
  let version: Promise<string | undefined> | undefined;
  let firstStart: Promise<void> | undefined;
  const outage = new Outage<NonNullable<Trace["fault"]>>();
  return {
    name: runtime.name,
    observes: new Set(runtime.observes),
    follows: RUNTIME_FOLLOWS,
    settings: runtimeSettings(options),
    timeout: seconds,
    secrets: [env, runtime.ownVariables?.(env, programs.homeIn(env)) ?? {}].flatMap(secretsIn),
    isTool,
    async solve(task, workspace, signal) {
      if (!program) {
        const remedy = `${howToInstall(runtime)}, or put it on the PATH.`;
        throw new ModelError("unreachable", `${runtime.name} is not installed. ${remedy}`);
      }
      if (outage.lasting) return { fault: outage.lasting };
      const tooLong = { about: runtime.observes, hides: "all", reason: "a command takes one turn" } as const;
      if (!runtime.read && mostTurnsOf(task.testCase) > 1) return { blind_spots: [tooLong] };
      // A runtime's first start may set up a database or renew a login, which fails if two copies do it at once.
      // So the other trials wait until the first one has printed an event.
      const earlier = firstStart;
      const started = Promise.withResolvers<void>();
      if (runtime.read) firstStart ??= started.promise;
      if (runtime.name !== COMMAND_RUNTIME) version ??= programs.versionOf(program, env, signal);
      await earlier;
      const trace = await runTrial(runner, task, workspace, signal, started.resolve).finally(started.resolve);
      if (!runtime.read && trace.answer === "") {
        const { paths = [] } = await workspace.files([]);
        if (paths.every(({ change }) => change === "unchanged")) throw new ModelError("bad_reply", NO_WORK);
      }
      if (trace.fault) outage.failed(trace.fault);
      else outage.succeeded();
      if (!trace.fault || trace.usage.input_tokens > 0) task.spend?.(trace.usage);
      return { ...trace, runtime: { ...trace.runtime!, version: await version } };
    },
  };
}
