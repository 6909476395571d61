/** Finding the user's copy of a runtime, and what it may see of their environment. */
import { tmpdir, userInfo } from "node:os";
import type { Launch } from "../process/child.ts";
import { foldersIn, LIBRARY_PATHS, toolchainPaths } from "../process/sandbox/toolchains.ts";
import { findProgram } from "../process/scripts/interpreters.ts";
import { isInside } from "../support/files.ts";
import { mayBeSecretVariable, secretsIn } from "../support/secrets.ts";
import { runProcess } from "./process.ts";
import type { Runtime } from "./runtime.ts";

export type Environment = Record<string, string | undefined>;

const VERSION_MS = 30_000;
/** Claude Code sets these for its commands, and takes them to mean that it is running inside itself. */
const NESTING = /^(CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT))$/;

export function findRuntime({ name, program = name }: Runtime, env: Environment): string | undefined {
  return findProgram(program, env.PATH ?? env.Path ?? "");
}

/** As from the user's shell, but for keys that it does not log in with. */
export function variablesFor({ login }: Runtime, env: Environment): Launch["env"] {
  const isPassed = ([name, value]: [string, unknown]): boolean =>
    login.test(name) || /_PROXY$/i.test(name) || !mayBeSecretVariable([name, value]);
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] =>
      entry[1] !== undefined && !NESTING.test(entry[0]) && isPassed(entry)
    ),
  );
}

export function homeIn(env: Environment): string {
  return env.HOME ?? env.USERPROFILE ?? userInfo().homedir;
}

/** What a confined command needs, beside the system's folders. */
export function readablePaths(env: Environment, home: string, folder: string): string[] {
  const isOpen = (path: string): boolean => /^\/(usr|s?bin)(\/|$)/.test(path);
  return [...toolchainPaths(env, home, folder, isOpen), ...foldersIn(env, LIBRARY_PATHS)]
    .filter((path) => !isOpen(path) && !isInside(path, home));
}

/** The values to keep out of logs and recordings. */
export function secretsOf(runtime: Runtime, env: Launch["env"]): string[] {
  return [env, runtime.ownVariables?.(env, homeIn(env)) ?? {}].flatMap(secretsIn);
}

/** Undefined if it does not say. */
export async function versionOf(
  command: string,
  env: Launch["env"],
  signal?: AbortSignal,
): Promise<string | undefined> {
  let printed = "";
  const { status, stderr } = await runProcess({ command, args: ["--version"], env }, {
    cwd: tmpdir(),
    stdin: "",
    signal: AbortSignal.any([AbortSignal.timeout(VERSION_MS), ...signal ? [signal] : []]),
    onLine: (line) => void (printed += line),
  });
  return status?.success ? /\d+\.\d+\.\d+[\w.+-]*/.exec(printed || stderr)?.[0] : undefined;
}
