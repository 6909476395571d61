/** Starts child processes, and ensures that neither they nor their descendants outlive the agent. */
import { Buffer } from "node:buffer";
import process from "node:process";
import { orNothing } from "../support/errors.ts";
import { formatBytes, statOrNothing } from "../support/files.ts";
import { forWindows } from "./scripts/interpreters.ts";

const WINDOWS = Deno.build.os === "windows";

export interface Launch {
  command: string;
  args: string[];
  /** The program gets these variables and no others, unless it `inheritsEnv`. */
  env: Record<string, string>;
  inheritsEnv?: boolean;
  /** The program exits when its pipes close and leaves nothing running, so it needs no watcher process. */
  endsByItself?: boolean;
  /** The folders that a sandbox must let it read, apart from the secret files in them. */
  reads?: string[];
  /** The agent's own files. A sandbox must expose them when the program is the agent itself. */
  runtime?: string[];
  /** Exposes the working folder's secret files in a sandbox, since a dataset's check must see every written file. */
  seesKeys?: boolean;
}

export function shellLaunch(command: string, env: Launch["env"]): Launch {
  return WINDOWS
    ? { command: "cmd.exe", args: ["/d", "/s", "/c", `"${command}"`], env }
    : { command: statOrNothing("/bin/bash") ? "/bin/bash" : "/bin/sh", args: ["-c", command], env };
}

export function howItEnded({ signal, code }: Deno.CommandStatus): string {
  return signal ?? `exit code ${code}`;
}

/** A running program, in a process group of its own. The caller reads `stdout`, and must call `kill` in the end. */
export class Child {
  readonly pid: number;
  readonly exited: Promise<Deno.CommandStatus>;
  readonly stdout: ReadableStream<Uint8Array>;
  readonly stderr: Output;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #kill: () => unknown;
  #killed?: Promise<unknown>;

  constructor(launch: Launch, cwd: string, stderr: OutputLimit = { maxBytes: 16 * 1024 }) {
    const { command, args } = WINDOWS ? forWindows(launch, launch.env) : launch;
    const child = new Deno.Command(command, {
      args,
      env: launch.env,
      cwd,
      clearEnv: !launch.inheritsEnv,
      // Detaching also cuts the program off from the user's terminal and from Ctrl-C.
      detached: !WINDOWS,
      // cmd.exe has quoting rules of its own.
      windowsRawArguments: /^cmd\.exe$/i.test(launch.command),
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    this.pid = child.pid;
    this.exited = child.status;
    this.stdout = child.stdout;
    this.stderr = new Output(child.stderr, stderr);
    this.#input = child.stdin.getWriter();
    this.#kill = launch.endsByItself ? () => child.kill("SIGKILL") : groupKiller(child);
  }

  /** A failed write is ignored, because a program need not read its stdin. */
  write(text: string): Promise<void> {
    return this.#input.write(Buffer.from(text)).catch(() => {});
  }

  /** Resolves when the program has taken in what was written so far. */
  drained(): Promise<void> {
    return this.#input.ready.catch(() => {});
  }

  closeInput(lastText = ""): void {
    if (lastText !== "") this.write(lastText);
    this.#input.close().catch(() => {});
  }

  /** Whether anything in its group still runs, once the program itself has exited. */
  hasSurvivors(): boolean {
    return !WINDOWS && sendSignal(-this.pid, 0);
  }

  /** Kills the whole group, and waits for the program to exit. */
  kill(): Promise<unknown> {
    return this.#killed ??= Promise.allSettled([Promise.try(this.#kill), this.exited])
      .then(() => this.closeInput());
  }
}

/** Returns whether the signal was delivered. A negative `pid` names a process group. */
export function sendSignal(pid: number, signal: string | 0): boolean {
  return orNothing(() => process.kill(pid, signal)) ?? false;
}

function groupKiller({ pid, status }: Deno.ChildProcess): () => unknown {
  if (WINDOWS) {
    // After the child exits, its PID may be reused by another program.
    let hasExited = false;
    status.then(() => hasExited = true);
    return () => hasExited || new Deno.Command("taskkill", { args: ["/T", "/F", "/PID", `${pid}`] }).output();
  }
  // The watcher kills the group when its stdin closes, which happens even if the agent gets SIGKILL.
  const watcher = new Deno.Command("/bin/sh", {
    args: ["-c", `read line; kill -s KILL -- -${pid}`],
    clearEnv: true,
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  return () => Promise.allSettled([watcher.stdin.close(), watcher.status]);
}

interface OutputLimit {
  maxBytes: number;
  /** A sentence to add to the truncation notice. */
  advice?: string;
  /** Gets all of the output as it comes. */
  onText?: (text: string) => void;
}

/** Buffers a program's output. If it exceeds the limit, only the start and the end are kept. */
export class Output {
  readonly ended: Promise<void>;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #size = 0;

  constructor(stream: ReadableStream<Uint8Array>, private readonly limit: OutputLimit) {
    this.#reader = stream.getReader();
    this.ended = this.#read();
  }

  /** Returns the output since the last call, and clears it. */
  take(): string {
    const { maxBytes, advice } = this.limit;
    const [head, tail, over] = [this.#head, this.#tail, this.#size - maxBytes];
    [this.#head, this.#tail, this.#size] = [Buffer.alloc(0), Buffer.alloc(0), 0];
    if (over <= 0) return Buffer.concat([head, tail]).toString();
    return `${head}\n[Cut: ${formatBytes(over)} are left out here.${advice ? ` ${advice}` : ""}]\n${tail}`;
  }

  async cancel(): Promise<void> {
    await this.#reader.cancel().catch(() => {});
  }

  async #read(): Promise<void> {
    const tailBytes = this.limit.maxBytes / 4;
    const headBytes = this.limit.maxBytes - tailBytes;
    const decoder = new TextDecoder();
    for (let read = await this.#reader.read(); !read.done; read = await this.#reader.read()) {
      this.limit.onText?.(decoder.decode(read.value, { stream: true }));
      const room = headBytes - this.#head.length;
      if (room > 0) this.#head = Buffer.concat([this.#head, read.value.subarray(0, room)]);
      const rest = read.value.subarray(room).subarray(-tailBytes);
      this.#tail = Buffer.concat([this.#tail, rest]).subarray(-tailBytes);
      this.#size += read.value.length;
    }
  }
}
