/** Runs one trial in another agent, and notes where it differs from what the dataset and the grants ask for. */
import { writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import * as programs from "../../../runtimes/program.ts";
import { QUIRKS } from "../../../runtimes/quirks.ts";
import { hasShell, isTrusted } from "../../../runtimes/helpers.ts";
import type { Preparation, Setup } from "../../../runtimes/runtime.ts";
import type { KnownRuntime } from "../../../runtimes/table.ts";
import { InputError } from "../../../support/errors.ts";
import { isInside, removeFolder, statOrNothing } from "../../../support/files.ts";
import { option } from "../../../support/options.ts";
import { LOAD_SKILL, READ_SKILL_FILE } from "../../../tools/builtin/names.ts";
import { pickVariables, programVariables } from "../../../tools/policy/environment.ts";
import { mostTurnsOf } from "../../dataset/dataset.ts";
import { toolNames } from "../../dataset/tool_names.ts";
import { type BlindSpot, faultOf, type Trace } from "../../trial/trace.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isSettled } from "../selection_only.ts";
import type { Task } from "../solver.ts";
import { Turns } from "../turns.ts";
import { findUnsafeConfig, Installation, type Installed, planInstall } from "./install.ts";
import { Tracer } from "./tracer.ts";
import { probeSandbox, takeTurn } from "./turn.ts";

/** What all trials of one solver share. */
interface Runner extends Pick<Setup, "program" | "env" | "model" | "personalSkills"> {
  runtime: KnownRuntime;
  seconds: number;
  /** The first trial tries the runtime's sandbox, and the others wait for that result. */
  probed?: Promise<void>;
}

export async function runTrial(
  runner: Runner,
  task: Task,
  workspace: Workspace,
  signal: AbortSignal,
  onEvent: () => void,
): Promise<Trace> {
  const { runtime, runtime: { name }, program, seconds } = runner;
  const { folder, answerKeys } = workspace;
  const trusted = isTrusted(task.settings.grants);
  const skills = planInstall(task.catalogue.registry, answerKeys);
  const settingsFolder = Deno.makeTempDirSync({ prefix: "agent-runtime-" });
  using installation = new Installation(folder);
  installation.defer(() => removeFolder(settingsFolder));
  const setup = setupOf(runner, task, workspace, settingsFolder);
  const prepared = await runtime.prepare(setup);
  installation.addSkills(runtime.skillsFolder, skills, trusted ? undefined : runtime.grantingKey);

  const tracer = new Tracer(runtime, folder, skills);
  const { trace } = tracer;
  // A runtime reports its cost only at the end, so a run with a cost limit cannot stop it early.
  const isEnough = () => task.selectionOnly && !task.spend && isSettled(task, trace);
  const launchWith = (args: string[]) => ({ command: program, args, env: { ...setup.env, ...prepared.env } });
  const turn = { runtime, folder, seconds, tracer, signal, onEvent, isEnough };
  const turns = new Turns({ ...task, workspace, signal }, () => trace);
  try {
    await turns.run(async (prompt) => {
      // This is checked before each turn, since the agent may have written such a file.
      const unsafe = !trusted && findUnsafeConfig(runtime, folder, skills);
      if (unsafe) {
        const cause = `The case's folder has ${unsafe}, through which ${name} could run any command.`;
        const trusting = `${option("grants.commands")} with no ${option("grants.sandbox")}`;
        throw new InputError(`${cause} If you trust it, pass ${trusting}.`);
      }
      using files = new Installation(folder);
      for (const [path, text] of Object.entries(prepared.files ?? {})) writeFileSync(files.claim(path), text);
      if (prepared.probe) await (runner.probed ??= probeSandbox(turn, launchWith(prepared.probe)));
      const started = performance.now();
      return await takeTurn(turn, launchWith(prepared.args(tracer.session)), prompt)
        .finally(() => trace.duration_ms += Math.ceil(performance.now() - started));
    });
    const printed = runtime.read ? trace.calls.map(({ result }) => result) : [trace.answer ?? ""];
    if (printed.some((text) => answerKeys.coversOutput(text))) {
      throw new InputError(`${name} read the dataset, so its work proves nothing. Run the case again.`);
    }
  } catch (error) {
    signal.throwIfAborted();
    trace.fault = faultOf(error);
  }
  const caveats = [...caveatsOf(runtime, task, skills), ...preparedCaveats(name, setup.home, prepared)];
  return turns.finish({
    ...trace,
    usage: tracer.usage,
    blind_spots: [...blindSpotsOf(runtime, task, prepared.withheld), ...trace.blind_spots ?? []],
    runtime: { model: tracer.model, caveats },
  });
}

function setupOf(runner: Runner, task: Task, workspace: Workspace, settingsFolder: string): Setup {
  const { testCase, catalogue, settings: { grants } } = task;
  const { folder, answerKeys, mocked } = workspace;
  const { env } = runner;
  const given = { ...pickVariables(workspace.env, grants.env ?? []), ...isTrusted(grants) && testCase.env };
  const passed = { ...given, ...mocked?.variables(given.PATH ?? env.PATH) };
  const home = programs.homeIn(env);
  return {
    ...runner,
    folder,
    home,
    grants,
    env: { ...env, ...passed },
    commandVariables: [...Object.keys({ ...programVariables(env), ...passed }), programs.TRIAL_MARK],
    skills: catalogue.registry.skills.map(({ name }) => name),
    hasMoreTurns: mostTurnsOf(testCase) > 1,
    mocked,
    paths: () => ({ closed: [home, ...answerKeys.paths], toolchains: programs.toolchainsIn(env, folder) }),
    write(name, text) {
      writeFileSync(join(settingsFolder, name), text, { mode: 0o600 });
      return join(settingsFolder, name);
    },
  };
}

/** Where the trace may differ from what happened, so that a check must not pass on it. */
function* blindSpotsOf(runtime: KnownRuntime, task: Task, withheld: string[] = []): Generator<BlindSpot> {
  const { name, tools, blindSpots = [] } = runtime;
  const { testCase: { http = [] }, catalogue: { registry }, settings: { grants } } = task;
  const own = [LOAD_SKILL, READ_SKILL_FILE, ...Object.values(tools).map(({ tool }) => tool)];
  const lacking = toolNames(registry).filter((tool) => !own.includes(tool));
  yield { about: lacking, hides: "all", reason: `${name} has no such tool` };
  if (http.length > 0) {
    const reason = `the case's http replies cannot be given to ${name}`;
    yield { about: ["answer", "files", "tool_calls"], hides: "all", reason };
  }
  yield* blindSpots;
  // A tool that was never offered could not have been called.
  const notOffered = (about: string[], reason: string): BlindSpot => ({ about, hides: "offer", reason });
  const [commands, hosts] = [option("grants.commands"), option("grants.hosts")];
  if (withheld.length > 0) yield notOffered(withheld, `${name} uses its shell for that`);
  if (!hasShell(grants)) yield notOffered(["run_command"], `${name} has no shell without ${commands}`);
  if (grants.hosts.length === 0) yield notOffered(["http_get"], `${name} cannot fetch without ${hosts}`);
}

function* caveatsOf(runtime: KnownRuntime, task: Task, skills: Installed[]): Generator<string> {
  const { name, read, tools } = runtime;
  const { testCase, settings: { grants } } = task;
  const has = (wanted: string): boolean => Object.values(tools).some(({ tool }) => tool === wanted);
  const commands = option("grants.commands");
  for (const { skill, quirks } of skills) {
    const quirk = quirks.find((quirk) => runtime.drops.includes(quirk));
    if (quirk) yield `${name} leaves out a skill with ${QUIRKS[quirk][0]}, as ${skill.name} has.`;
  }
  if (skills.some(({ files }) => files.includes("tools.ts"))) {
    yield `${name} does not load a skill's tools.ts, so it worked without those tools.`;
  }
  if (Object.keys(testCase.env).length > 0 && !isTrusted(grants)) {
    yield `The env of a case could change the behaviour of ${name} itself, so it is passed on only with ${commands} ` +
      `and no ${option("grants.sandbox")}.`;
  }
  if (!read) return;
  if (runtime.observes.includes("selection") && !has(LOAD_SKILL)) {
    yield `On ${name}, that a skill was loaded is inferred from a read of its SKILL.md.`;
  }
  if (grants.scripts && !hasShell(grants)) {
    yield `${name} cannot be allowed scripts alone, so it ran none. It needs ${commands}.`;
  }
  if (grants.hosts.length > 0 && !has("http_get")) {
    yield `${name} cannot be kept to certain hosts, so ${option("grants.hosts")} allowed it nothing.`;
  }
}

function* preparedCaveats(name: string, home: string, { personalFiles = [], caveats = [] }: Preparation) {
  for (const file of personalFiles.filter((file) => statOrNothing(file)?.size)) {
    const shown = isInside(home, file) ? `~/${relative(home, file)}` : basename(file);
    yield `${name} also read your ${shown}, which it cannot be told to leave out.`;
  }
  yield* caveats;
}
