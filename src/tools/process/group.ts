import process from "node:process";
import { statOrNothing } from "../../support/files.ts";
import type { Launch } from "./self.ts";

const WINDOWS = Deno.build.os === "windows";

/** A program, and all that it starts. None of it outlives the agent. */
export interface Group {
  child: Deno.ChildProcess;
  /** Whether anything of it still runs, once the program itself has exited. */
  hasSurvivors(): boolean;
  end(): Promise<unknown>;
}

export function shellLaunch(command: string, env: Launch["env"]): Launch {
  return WINDOWS
    ? { command: "cmd.exe", args: ["/d", "/s", "/c", `"${command}"`], env }
    : { command: statOrNothing("/bin/bash") ? "/bin/bash" : "/bin/sh", args: ["-c", command], env };
}

export function startGroup({ command, args, env }: Launch, cwd: string): Group {
  const child = new Deno.Command(command, {
    args,
    env,
    cwd,
    clearEnv: true,
    // It also keeps the user's terminal, and their Ctrl-C, from the program.
    detached: !WINDOWS,
    // cmd.exe has quoting rules of its own.
    windowsRawArguments: /^cmd\.exe$/i.test(command),
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  return { child, end: guard(child), hasSurvivors: () => !WINDOWS && groupExists(child.pid) };
}

function groupExists(pid: number): boolean {
  try {
    return process.kill(-pid, 0);
  } catch {
    return false;
  }
}

function guard({ pid, status }: Deno.ChildProcess): () => Promise<unknown> {
  let ended: Promise<unknown> | undefined;
  if (WINDOWS) {
    // Once the child has gone, its number may be another program's.
    status.then(() => ended ??= status);
    return () => ended ??= new Deno.Command("taskkill", { args: ["/T", "/F", "/PID", `${pid}`] }).output();
  }
  // The pipe also closes when the agent is killed outright, so the group cannot outlive it.
  const watcher = new Deno.Command("/bin/sh", {
    args: ["-c", `read line; kill -s KILL -- -${pid}`],
    clearEnv: true,
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  return () => ended ??= Promise.allSettled([watcher.stdin.close(), watcher.status, status]);
}
