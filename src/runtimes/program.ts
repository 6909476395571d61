/** Finds and starts the user's copy of a runtime, and decides what it may see of their environment. */
import { tmpdir, userInfo } from "node:os";
import { basename, dirname } from "node:path";
import { ModelError } from "../model/model.ts";
import { type Launch, shellLaunch } from "../process/child.ts";
import { type Exit, type RunOptions, runProgram, TooMuchOutput } from "../process/run.ts";
import { foldersIn, LIBRARY_PATHS, toolchainPaths } from "../process/sandbox/toolchains.ts";
import { findProgram } from "../process/scripts/interpreters.ts";
import { loadRegistry } from "../skill/load.ts";
import { isInside } from "../support/files.ts";
import { mayBeSecretVariable } from "../support/secrets.ts";
import type { Environment } from "../tools/policy/environment.ts";
import type { Runtime, Setup, Variables } from "./runtime.ts";
import { COMMAND_RUNTIME, type KnownRuntime, withFacts } from "./table.ts";

/** A runtime's commands may leave its process group, so they are found and killed by this inherited variable. */
export const TRIAL_MARK = "AGENT_TRIAL";
export const COMMAND_OBSERVES: Runtime["observes"] = ["answer", "files"];
const VERSION_MS = 30_000;
/** These are removed, because Claude Code takes them to mean that another Claude Code started it. */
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

/** The user's environment, without the secrets that the runtime does not need in order to log in. */
export function variablesFor({ login }: Runtime, env: Environment): Variables {
  const isPassed = (name: string, value: string): boolean =>
    login.test(name) || /_PROXY$/i.test(name) || !mayBeSecretVariable([name, value]);
  const set = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return Object.fromEntries(set.filter(([name, value]) => !NESTING.test(name) && isPassed(name, value)));
}

export const homeIn = (env: Environment): string => env.HOME ?? env.USERPROFILE ?? userInfo().homedir;

/** The paths that a confined command needs, besides the system's folders. */
export function toolchainsIn(env: Environment, folder: string): string[] {
  const home = homeIn(env);
  const isOpen = (path: string): boolean => /^\/(usr|s?bin)(\/|$)/.test(path);
  return [...toolchainPaths(env, home, [folder], isOpen), ...foldersIn(env, LIBRARY_PATHS)]
    .filter((path) => !isOpen(path) && !isInside(path, home));
}

/** Returns a `Setup.personalSkills` that caches its results, so that trials do not reread the folders. */
export function personalSkillFinder(): Setup["personalSkills"] {
  const found = new Map<string, ReturnType<typeof skillsIn>>();
  return (folders) => found.getOrInsertComputed(folders.join("\n"), () => skillsIn(folders));
}

function skillsIn(folders: string[]): { name: string; file: string }[] {
  const { skills, problems } = loadRegistry(folders.map((path) => ({ path, source: "home" })));
  // Another runtime may accept a skill that does not load here.
  return [...skills, ...problems.map(({ file }) => ({ name: basename(dirname(file)), file }))];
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
  stop?: AbortSignal,
): Promise<string | undefined> {
  const signal = AbortSignal.any([AbortSignal.timeout(VERSION_MS), ...stop ? [stop] : []]);
  const launch = { command, args: ["--version"], env };
  const { status, stdout, stderr } = await runProcess(launch, { cwd: tmpdir(), signal });
  return status?.success ? /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout.toString() || stderr)?.[0] : undefined;
}
