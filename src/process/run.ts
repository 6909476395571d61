/** Runs a program to its end, for a caller that needs all that it prints. */
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { formatBytes } from "../support/files.ts";
import { linesOf } from "../support/lines.ts";
import { atMost } from "../support/time.ts";
import { Child, type Launch, sendSignal } from "./child.ts";

/** How long a program gets to clean up after SIGTERM, and how long its output gets to drain. */
const GRACE_MS = 1000;

export interface RunOptions {
  cwd: string;
  stdin?: string;
  /** Stops the program. That is no error: the result then has no `status`. */
  signal?: AbortSignal;
  /** More than this on stdout stops the program and throws a `TooMuchOutput`. */
  maxBytes?: number;
  /** Gets each line of stdout, with its LF, in place of `Exit.stdout`. What it throws stops the program. */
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
  const { cwd, stdin, signal, markVariable } = options;
  const mark = crypto.randomUUID();
  const env = markVariable ? { ...launch.env, [markVariable]: mark } : launch.env;
  const child = new Child({ ...launch, env }, cwd);
  child.closeInput(stdin);

  const [over, stopped] = [new AbortController(), Promise.withResolvers<undefined>()];
  const stop = (): void => stopped.resolve(undefined);
  signal?.addEventListener("abort", stop, { signal: over.signal });
  if (signal?.aborted) stop();
  const chunks: Uint8Array[] = [];
  let failure: unknown;
  const reading = readOutput(child.stdout, chunks, options, over.signal).catch((error) => {
    if (!over.signal.aborted) failure = error;
    stop();
  });

  const status = await Promise.race([child.exited, stopped.promise]);
  if (!status) {
    sendSignal(-child.pid, "SIGTERM");
    await atMost(GRACE_MS, child.exited);
  }
  await child.kill();
  for (const pid of markVariable ? await processesWith(`${markVariable}=${mark}`) : []) {
    sendSignal(pid, "SIGKILL");
  }
  // A caller takes `stdout` for the whole output, so on a busy machine it must not be cut by the time limit below.
  if (!options.onLine) await Promise.race([reading, stopped.promise]);
  await atMost(GRACE_MS, Promise.all([reading, child.stderr.ended]));
  over.abort();
  await Promise.all([reading, child.stderr.cancel()]);
  if (failure) throw failure;
  return { status, stdout: Buffer.concat(chunks), stderr: child.stderr.take() };
}

async function readOutput(
  stdout: ReadableStream<Uint8Array>,
  chunks: Uint8Array[],
  { maxBytes = 500 * 2 ** 20, onLine, signal }: RunOptions,
  over: AbortSignal,
): Promise<void> {
  let size = 0;
  const limiter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((size += chunk.length) > maxBytes) {
        throw new TooMuchOutput(`It printed over ${formatBytes(maxBytes)}.`);
      }
      controller.enqueue(chunk);
    },
  });
  const pieces = stdout.pipeThrough(limiter, { signal: over });
  if (!onLine) return await pieces.pipeTo(new WritableStream({ write: (chunk) => void chunks.push(chunk) }));
  for await (const line of linesOf(pieces)) {
    if (!signal?.aborted) await onLine(line);
  }
}

/** The processes whose environment holds `entry`. On Windows, killing the child has ended its whole tree. */
async function processesWith(entry: string): Promise<number[]> {
  if (Deno.build.os === "darwin") {
    const launch = { command: "/bin/ps", args: ["-xEww", "-o", "pid=,command="], env: {} };
    const lines = (await runProgram(launch, { cwd: "/" })).stdout.toString().split("\n");
    return lines.filter((line) => line.includes(entry)).map((line) => parseInt(line));
  }
  return (Deno.build.os === "linux" ? readdirSync("/proc") : []).map(Number).filter((pid) => {
    try {
      return pid > 0 && readFileSync(`/proc/${pid}/environ`, "latin1").includes(entry);
    } catch {
      return false; // It has gone, or is another user's.
    }
  });
}
