import { join } from "node:path";
import { ModelError } from "../../model/model.ts";
import type { Launch } from "../../process/child.ts";
import { RUNTIMES } from "../../runtimes/all.ts";
import { commandRuntime } from "../../runtimes/command.ts";
import { COMMAND_RUNTIME, type RuntimeName } from "../../runtimes/names.ts";
import { TRIAL_MARK } from "../../runtimes/process.ts";
import {
  type Environment,
  findRuntime,
  homeIn,
  readablePaths,
  secretsOf,
  variablesFor,
  versionOf,
} from "../../runtimes/program.ts";
import { isTrusted, type Runtime, type Setup } from "../../runtimes/runtime.ts";
import { installCommand } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import { removeFolder } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { pickVariables, programVariables } from "../../tools/policy/environment.ts";
import { isTool } from "../dataset/tool_names.ts";
import { hashOf } from "../hash.ts";
import { isSettled } from "../selection_only.ts";
import { type EvalSettings, NO_GRANTS, type Solver, type Task } from "../solver.ts";
import { faultOf, type Trace } from "../trace.ts";
import { Outage } from "../watch.ts";
import type { Workspace } from "../workspace.ts";
import { blindSpotsOf, caveatsOf } from "./runtime/caveats.ts";
import { findHazard } from "./runtime/hazards.ts";
import { Installation, type Installed, planInstall } from "./runtime/install.ts";
import { Tracer } from "./runtime/tracer.ts";
import { probe, takeTurn } from "./runtime/turn.ts";

/** A runtime has no limit of steps that we can set, so a turn always has one of time. */
const DEFAULT_SECONDS = 600;

export interface RuntimeOptions {
  /** One that we know, or a shell command that takes the prompt on stdin and prints the answer. */
  runtime: RuntimeName | { command: string };
  /** The user's variables, through which it is found and logs in. */
  env: Environment;
  /** By default, the runtime's own choice. */
  model?: string;
  grants?: Partial<EvalSettings["grants"]>;
  /** For each turn of a case. */
  seconds?: number;
}

/** What a runtime's results go by. `model` is "default" where the choice is left to it. */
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
  const { runtime: chosen, seconds = DEFAULT_SECONDS } = options;
  const runtime = typeof chosen === "string" ? RUNTIMES[chosen] : commandRuntime(chosen.command);
  if (options.grants?.sandbox && !runtime.confines) {
    const able = Object.values(RUNTIMES).filter(({ confines }) => confines).map(({ name }) => name);
    throw new InputError(
      `${option("grants.sandbox")} works with ${able.join(" and ")}, but cannot confine ${runtime.name}. ` +
        `Leave it out, or pass ${option("grants.commands")} inside a container.`,
    );
  }
  const env = variablesFor(runtime, options.env);
  const program = findRuntime(runtime, env);
  let version: Promise<string | undefined> | undefined;
  let firstStart: Promise<void> | undefined;
  let probed: Promise<void> | undefined;
  const probeOnce: typeof probe = (turn) => probed ??= probe(turn);
  const outage = new Outage<NonNullable<Trace["fault"]>>();
  return {
    name: runtime.name,
    observes: new Set(runtime.observes),
    settings: runtimeSettings(options),
    timeout: seconds,
    secrets: secretsOf(runtime, env),
    isTool,
    async solve(task, workspace, signal) {
      if (!program) {
        const remedy = `Install it with "${installCommand(chosen as RuntimeName)}", or put it on the PATH.`;
        throw new ModelError("unreachable", `${runtime.name} is not installed. ${remedy}`);
      }
      if (outage.lasting) return { fault: outage.lasting };
      if (!runtime.read && task.testCase.turns.length > 1) {
        return {
          blind_spots: [{ about: runtime.observes, hides: "all", reason: "a command takes one turn" }],
        };
      }
      const skills = planInstall(task.catalogue.registry, workspace.answerKeys);
      // Its first start may set up a database or renew a login, which fails if two do it at once.
      const [earlier, started] = [firstStart, Promise.withResolvers<void>()];
      if (runtime.read) {
        firstStart ??= started.promise;
        version ??= versionOf(program, env, signal);
      }
      await earlier;
      const attempt = {
        ...options,
        runtime,
        program,
        env,
        seconds,
        skills,
        probeOnce,
        onEvent: started.resolve,
      };
      const trace = await converse(attempt, task, workspace, signal).finally(started.resolve);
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

interface Attempt extends Pick<Setup, "program" | "env" | "model"> {
  runtime: Runtime;
  seconds: number;
  skills: Installed[];
  probeOnce: typeof probe;
  onEvent(): void;
}

async function converse(
  attempt: Attempt,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Trace> {
  const { runtime, program, seconds, skills, onEvent } = attempt;
  const { testCase: { turns }, settings: { grants } } = task;
  const { folder, answerKeys } = workspace;
  const own = Deno.makeTempDirSync({ prefix: "agent-runtime-" });
  using _own = { [Symbol.dispose]: () => removeFolder(own) };
  const setup = setupOf(attempt, task, workspace, own);
  const prepared = runtime.prepare(setup);
  const withoutKey = isTrusted(grants) ? undefined : runtime.grantingKey;
  using _skills = new Installation(folder).addSkills(runtime.skillsFolder, skills, withoutKey);

  const tracer = new Tracer(runtime, folder, skills);
  const { trace } = tracer;
  // What a trial cost is only told at its end.
  const isEnough = (): boolean | Promise<boolean> =>
    task.selectionOnly && !task.spend && isSettled(task, trace);
  const started = performance.now();
  try {
    for (const prompt of turns) {
      // Before each turn, since the agent may have written one.
      const hazard = isTrusted(grants) ? undefined : findHazard(runtime, folder, skills);
      if (hazard) {
        throw new InputError(
          `The case's folder has ${hazard}, through which ${runtime.name} could run any command. ` +
            `If you trust it, pass ${option("grants.commands")} with no ${option("grants.sandbox")}.`,
        );
      }
      using _files = new Installation(folder).addFiles(prepared.files);
      const launch = {
        command: program,
        args: prepared.args(tracer.session),
        env: { ...setup.env, ...prepared.env },
      };
      const turn = { runtime, launch, folder, prompt, seconds, tracer, signal, onEvent, isEnough };
      if (prepared.probe) await attempt.probeOnce({ ...turn, launch: { ...launch, args: prepared.probe } });
      if (!await takeTurn(turn)) break;
    }
    const printed = runtime.read ? trace.calls.map(({ result }) => result) : [trace.answer ?? ""];
    if (printed.some((text) => answerKeys.coversOutput(text))) {
      throw new InputError(
        `${runtime.name} read the dataset, so its work proves nothing. Run the case again.`,
      );
    }
  } catch (error) {
    signal.throwIfAborted();
    trace.fault = faultOf(error);
  }
  return {
    ...trace,
    usage: tracer.usage,
    duration_ms: Math.ceil(performance.now() - started),
    blind_spots: [...blindSpotsOf(runtime, task, prepared.withheld), ...trace.blind_spots ?? []],
    runtime: {
      model: tracer.model,
      caveats: [...caveatsOf(runtime, task, skills), ...prepared.caveats ?? []],
    },
  };
}

/** `own` is a folder for the runtime's settings. */
function setupOf(
  { program, model, skills, env }: Attempt,
  task: Task,
  workspace: Workspace,
  own: string,
): Setup {
  const { testCase, settings: { grants } } = task;
  const { folder, answerKeys } = workspace;
  const passed: Launch["env"] = {
    ...pickVariables(workspace.env, grants.env ?? []),
    ...isTrusted(grants) && testCase.env,
  };
  const home = homeIn(env);
  return {
    program,
    folder,
    home,
    model,
    grants,
    env: { ...env, ...passed },
    commandVariables: [...Object.keys({ ...programVariables(env), ...passed }), TRIAL_MARK],
    skills: skills.map(({ skill }) => skill.name),
    hasMoreTurns: testCase.turns.length > 1,
    paths: () => ({ closed: [home, ...answerKeys.paths], toolchains: readablePaths(env, home, folder) }),
    write(name, text) {
      Deno.writeTextFileSync(join(own, name), text, { mode: 0o600 });
      return join(own, name);
    },
  };
}
