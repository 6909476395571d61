import { statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import { Clock } from "../sandbox/clock.ts";
import { collectOutput } from "./output.ts";
import type { Launch } from "./self.ts";

export interface RunOptions {
  /** Starts a sentence, as in "The command". */
  subject: string;
  cwd: string;
  stdin?: string;
  timeoutMs?: number;
  signal: AbortSignal;
}

const WINDOWS = Deno.build.os === "windows";
/** How long a process that left the group may keep the output open. */
const LINGER_MS = 1000;

export interface Outcome {
  stdout: string;
  stderr: string;
  /** A sentence, unless the program succeeded. */
  failure?: string;
}

export function shellLaunch(command: string, env: Launch["env"]): Launch {
  return WINDOWS
    ? { command: "cmd.exe", args: ["/d", "/s", "/c", `"${command}"`], env }
    : { command: statOrNothing("/bin/bash") ? "/bin/bash" : "/bin/sh", args: ["-c", command], env };
}

export function printedBy({ stdout, stderr }: Outcome, stderrTitle = "[stderr]\n"): string {
  return [stdout.trimEnd(), stderr.trim() && stderrTitle + stderr.trimEnd()].filter(Boolean).join("\n");
}

/** Gives what a program printed, or throws it when the program fails. */
export async function runProgram(launch: Launch, options: RunOptions): Promise<string> {
  const outcome = await execute(launch, options);
  if (outcome.failure) throw new Error(`${outcome.failure}\n${printedBy(outcome)}`.trimEnd());
  return printedBy(outcome) || "[It succeeded and printed nothing.]";
}

/** Runs a program to its end. Whatever it started ends with it. */
export async function execute({ command, args, env }: Launch, options: RunOptions): Promise<Outcome> {
  const { subject, cwd, stdin = "", timeoutMs = LIMITS.processMs } = options;
  options.signal.throwIfAborted();
  using clock = new Clock(subject, timeoutMs, options.signal);
  const child = new Deno.Command(command, {
    args,
    env,
    cwd,
    clearEnv: true,
    detached: !WINDOWS,
    // cmd.exe has quoting rules of its own.
    windowsRawArguments: /cmd(\.exe)?$/i.test(command),
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const endGroup = guardGroup(child);
  clock.signal.addEventListener("abort", endGroup);
  const giveUp = new AbortController();
  const output = Promise.all([
    collectOutput(child.stdout, LIMITS.pageBytes, giveUp.signal),
    collectOutput(child.stderr, LIMITS.pageBytes / 4, giveUp.signal),
  ]);
  // A program need not read its input.
  new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});

  const status = await child.status;
  const stopped: Error | undefined = clock.signal.reason;
  clock.signal.removeEventListener("abort", endGroup);
  await endGroup();
  const linger = setTimeout(() => giveUp.abort(), LINGER_MS);
  const [stdout, stderr] = await output.finally(() => clearTimeout(linger));
  if (status.success) return { stdout, stderr };
  const failure = stopped?.message ??
    `${subject} failed with ${status.signal ?? `exit code ${status.code}`}.`;
  return { stdout, stderr, failure };
}

/** Gives a function that ends the child and its descendants. */
function guardGroup({ pid, status }: Deno.ChildProcess): () => Promise<unknown> {
  let ended: Promise<unknown> | undefined;
  if (WINDOWS) {
    // Once the child has gone, its number may be another program's.
    status.then(() => ended ??= status);
    return () => ended ??= new Deno.Command("taskkill", { args: ["/T", "/F", "/PID", `${pid}`] }).output();
  }
  // The pipe also closes when the agent is killed outright, so the group cannot outlive it.
  const guard = new Deno.Command("/bin/sh", {
    args: ["-c", `read line; kill -s KILL -- -${pid}`],
    clearEnv: true,
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  return () => ended ??= Promise.allSettled([guard.stdin.close(), guard.status]);
}
