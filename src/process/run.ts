/** Runs a program to its end, for a caller that needs all that it prints. */
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { orNothing } from "../support/errors.ts";
import { formatBytes } from "../support/files.ts";
import { linesOf } from "../support/lines.ts";
import { atMost } from "../support/time.ts";
import { Child, type Launch, sendSignal } from "./child.ts";

/** How long a program gets to clean up after SIGTERM, and how long its output gets to drain. */
const GRACE_MS = 1000;

export interface RunOptions {
  cwd: string;
  stdin?: string;
  /** Stops the program. Nothing is thrown, and the result has no `status`. */
  signal?: AbortSignal;
  /** More than this on stdout stops the program and throws a `TooMuchOutput`. */
  maxBytes?: number;
  /** Gets each line of stdout, with its LF, in place of `Exit.stdout`. If it throws, the program is stopped. */
  onLine?(line: string): void | Promise<void>;
  /**
   * The name of a variable to set to a unique value. Every process that has inherited it is killed in the end, which
   * catches those that moved to a session of their own.
   */
  markVariable?: string;
}

export interface Exit {
  status?: Deno.CommandStatus;
  stdout: Buffer;
  /** Only the start and the end, if it was long. */
  stderr: string;
}

export class TooMuchOutput extends Error {}

/** Throws `Deno.errors.NotFound` if there is no such program. */
export async function runProgram(launch: Launch, options: RunOptions): Promise<Exit> {
  const { cwd, stdin, signal, markVariable, onLine, maxBytes = 500 * 2 ** 20 } = options;
  const mark = crypto.randomUUID();
  const env = markVariable ? { ...launch.env, [markVariable]: mark } : launch.env;
  const child = new Child({ ...launch, env }, cwd);
  child.closeInput(stdin);

  const finished = new AbortController();
  const stopped = Promise.withResolvers<undefined>();
  const stop = (): void => stopped.resolve(undefined);
  signal?.addEventListener("abort", stop, { signal: finished.signal });
  if (signal?.aborted) stop();
  const chunks: Uint8Array[] = [];
  async function read(): Promise<void> {
    const pieces = child.stdout.pipeThrough(limiter(maxBytes), { signal: finished.signal });
    if (!onLine) return await pieces.pipeTo(new WritableStream({ write: (one) => void chunks.push(one) }));
    for await (const line of linesOf(pieces)) if (!signal?.aborted) await onLine(line);
  }
  let failure: unknown;
  const reading = read().catch((error) => {
    if (!finished.signal.aborted) failure = error;
    stop();
  });

  const status = await Promise.race([child.exited, stopped.promise]);
  if (!status) {
    sendSignal(-child.pid, "SIGTERM");
    await atMost(GRACE_MS, child.exited);
  }
  await child.kill();
  const marked = markVariable ? await processesWith(`${markVariable}=${mark}`) : [];
  for (const pid of marked) sendSignal(pid, "SIGKILL");
  // Callers expect all of stdout, so it is read to its end before the timeout below applies.
  if (!onLine) await Promise.race([reading, stopped.promise]);
  await atMost(GRACE_MS, Promise.all([reading, child.stderr.ended]));
  finished.abort();
  await Promise.all([reading, child.stderr.cancel()]);
  if (failure) throw failure;
  return { status, stdout: Buffer.concat(chunks), stderr: child.stderr.take() };
}

function limiter(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > maxBytes) throw new TooMuchOutput(`It printed over ${formatBytes(maxBytes)}.`);
      controller.enqueue(chunk);
    },
  });
}

/** The processes whose environment holds `entry`. On Windows, killing the child has ended its whole tree. */
async function processesWith(entry: string): Promise<number[]> {
  if (Deno.build.os === "darwin") {
    const launch = { command: "/bin/ps", args: ["-xEww", "-o", "pid=,command="], env: {} };
    const lines = (await runProgram(launch, { cwd: "/" })).stdout.toString().split("\n");
    return lines.filter((line) => line.includes(entry)).map((line) => parseInt(line));
  }
  const pids = Deno.build.os === "linux" ? readdirSync("/proc").map(Number).filter(Boolean) : [];
  // A process cannot be read if it has gone, or is another user's.
  return pids.filter((pid) => orNothing(() => readFileSync(`/proc/${pid}/environ`).includes(entry)));
}
