/** Finds and starts the user's copy of a runtime, and decides what it may see of their environment. */
import { tmpdir, userInfo } from "node:os";
import { basename, dirname, relative } from "node:path";
import { ModelError } from "../model/model.ts";
import { type Launch, shellLaunch } from "../process/child.ts";
import { type Exit, type RunOptions, runProgram, TooMuchOutput } from "../process/run.ts";
import { foldersIn, LIBRARY_PATHS, toolchainPaths } from "../process/sandbox/toolchains.ts";
import { findProgram } from "../process/scripts/interpreters.ts";
import { loadRegistry } from "../skill/load.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { mayBeSecretVariable, secretsIn } from "../support/secrets.ts";
import type { Runtime, Setup, Variables } from "./runtime.ts";
import { COMMAND_RUNTIME, type KnownRuntime, withFacts } from "./table.ts";

export type Environment = Record<string, string | undefined>;

/** A runtime's commands may leave its process group. They are found and ended by this variable, which they inherit. */
export const TRIAL_MARK = "AGENT_TRIAL";
export const COMMAND_OBSERVES: Runtime["observes"] = ["answer", "files"];
const VERSION_MS = 30_000;
/** Claude Code sets these for its commands, and takes them to mean that it is running inside itself. */
const NESTING = /^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT))$/;

/** An agent that is not in the list: a shell command that takes the prompt on stdin, and prints the answer. */
export function commandRuntime(command: string): KnownRuntime {
  const { command: program, args } = shellLaunch(command, {});
  return withFacts(COMMAND_RUNTIME, {
    title: "The command",
    program,
    skillsFolder: ".agents/skills",
    observes: COMMAND_OBSERVES,
    tools: {},
    configFiles: [],
    login: /./,
    howToLogIn: "Log in to that agent, or export its key.",
    prepare: ({ model }) => ({
      args: () => args,
      env: { AGENT_MODEL: model ?? "" },
      caveats: ["The command ran as it was given: with your own permissions, skills and instructions."],
    }),
  });
}

export function findRuntime({ name, program = name }: KnownRuntime, env: Environment): string | undefined {
  return findProgram(program, env.PATH ?? env.Path ?? "");
}

/** The user's variables, without the keys that the runtime does not log in with. */
export function variablesFor({ login }: Runtime, env: Environment): Variables {
  const isPassed = (name: string, value: string): boolean =>
    login.test(name) || /_PROXY$/i.test(name) || !mayBeSecretVariable([name, value]);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value !== undefined && !NESTING.test(name) && isPassed(name, value) ? [[name, value]] : []
    ),
  );
}

export function homeIn(env: Environment): string {
  return env.HOME ?? env.USERPROFILE ?? userInfo().homedir;
}

/** The paths that a confined command needs, besides the system's folders. */
export function readablePaths(env: Environment, home: string, folder: string): string[] {
  const isOpen = (path: string): boolean => /^\/(usr|s?bin)(\/|$)/.test(path);
  return [...toolchainPaths(env, home, folder, isOpen), ...foldersIn(env, LIBRARY_PATHS)]
    .filter((path) => !isOpen(path) && !isInside(path, home));
}

/** The values to keep out of logs and recordings. */
export function secretsOf(runtime: Runtime, env: Variables): string[] {
  return [env, runtime.ownVariables?.(env, homeIn(env)) ?? {}].flatMap(secretsIn);
}

/** Gives a `Setup.personalSkills` that reads each list of folders once, however many trials ask. */
export function personalSkillFinder(): Setup["personalSkills"] {
  const found = new Map<string, ReturnType<Setup["personalSkills"]>>();
  return (folders) => {
    const key = folders.join("\n");
    if (!found.has(key)) {
      const { skills, problems } = loadRegistry(folders.map((path) => ({ path, source: "home" })));
      // Another runtime may accept a skill that does not load here.
      found.set(key, [...skills, ...problems.map(({ file }) => ({ name: basename(dirname(file)), file }))]);
    }
    return found.get(key)!;
  };
}

/** A warning for each of the user's files of instructions that has any text. */
export function personalFileCaveats(runtime: string, home: string, files: string[] = []): string[] {
  return files.filter((file) => statOrNothing(file)?.size).map((file) => {
    const shown = isInside(home, file) ? `~/${relative(home, file)}` : basename(file);
    return `${runtime} also read your ${shown}, which it cannot be told to leave out.`;
  });
}

/** Runs a runtime, and leaves none of its processes behind. */
export function runProcess(launch: Launch, options: RunOptions): Promise<Exit> {
  const env = { ...launch.env, PWD: options.cwd };
  return runProgram({ ...launch, env }, { ...options, markVariable: TRIAL_MARK }).catch((error) => {
    throw error instanceof TooMuchOutput ? new ModelError("broken_stream", error.message) : error;
  });
}

/** Undefined if the program does not print a version. */
export async function versionOf(
  command: string,
  env: Variables,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { status, stdout, stderr } = await runProcess({ command, args: ["--version"], env }, {
    cwd: tmpdir(),
    signal: AbortSignal.any([AbortSignal.timeout(VERSION_MS), ...signal ? [signal] : []]),
  });
  return status?.success ? /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout.toString() || stderr)?.[0] : undefined;
}
