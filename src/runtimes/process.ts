/** Starting a runtime, and leaving nothing of it behind. */
import { readdirSync, readFileSync } from "node:fs";
import process from "node:process";
import { ModelError } from "../model/model.ts";
import { formatBytes } from "../support/files.ts";
import { startGroup } from "../tools/process/group.ts";
import { atMost } from "../tools/process/job.ts";
import type { Launch } from "../tools/process/self.ts";

/** Runtimes start commands in sessions of their own, which a signal to the group misses. They inherit this. */
export const TRIAL_MARK = "AGENT_TRIAL";
const MAX_OUTPUT_BYTES = 500 * 2 ** 20;
const STDERR_KEPT = 4_000;
/** To clean up after a SIGTERM, or for output to drain. */
const GRACE_MS = 1_000;

export interface Exit {
  /** Undefined if it was stopped. */
  status?: Deno.CommandStatus;
  /** Its end. */
  stderr: string;
}

export interface ProcessOptions {
  cwd: string;
  stdin: string;
  /** Stops it. */
  signal: AbortSignal;
  /** Gets each line of stdout, with its line end. What it throws stops the runtime, and is thrown on. */
  onLine(line: string): void | Promise<void>;
}

export async function runProcess(
  launch: Launch,
  { cwd, stdin, signal, onLine }: ProcessOptions,
): Promise<Exit> {
  const mark = crypto.randomUUID();
  const group = startGroup({ ...launch, env: { ...launch.env, PWD: cwd, [TRIAL_MARK]: mark } }, cwd);
  const { child } = group;
  new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const exit: Exit = { stderr: "" };
  const over = new AbortController();
  const drain = (stream: ReadableStream<BufferSource>, sink: UnderlyingSink<string>): Promise<void> =>
    stream.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream(sink), { signal: over.signal });
  const stderr = drain(child.stderr, {
    write: (text) => void (exit.stderr = (exit.stderr + text).slice(-STDERR_KEPT)),
  });
  const stdout = drain(child.stdout, lineSink((line) => signal.aborted ? undefined : onLine(line)));
  const drained = Promise.allSettled([stdout, stderr]);
  const stopped = Promise.withResolvers<undefined>();
  const stop = (): void => stopped.resolve(undefined);
  let failure: unknown;
  stdout.catch((error) => {
    if (!over.signal.aborted) failure = error;
    stop();
  });
  signal.addEventListener("abort", stop, { signal: over.signal });
  if (signal.aborted) stop();

  exit.status = await Promise.race([child.status, stopped.promise]);
  if (!exit.status) {
    kill(-child.pid, "SIGTERM");
    await atMost(GRACE_MS, child.status);
  }
  await group.end();
  for (const pid of await marked(`${TRIAL_MARK}=${mark}`)) kill(pid, "SIGKILL");
  await atMost(GRACE_MS, drained);
  over.abort();
  await drained;
  if (failure) throw failure;
  return exit;
}

function lineSink(onLine: ProcessOptions["onLine"]): UnderlyingSink<string> {
  let [rest, size] = ["", 0];
  return {
    async write(text) {
      if ((size += text.length) > MAX_OUTPUT_BYTES) {
        throw new ModelError("broken_stream", `It printed over ${formatBytes(MAX_OUTPUT_BYTES)}.`);
      }
      const pieces = text.split("\n");
      for (const piece of pieces.slice(0, -1)) {
        await onLine(`${rest}${piece}\n`);
        rest = "";
      }
      rest += pieces.at(-1);
    },
    close: () => rest ? onLine(rest) : undefined,
  };
}

function kill(pid: number, signal: string): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself.
  }
}

/** The processes whose environment holds `entry`. On Windows, ending the group has ended the whole tree. */
async function marked(entry: string): Promise<number[]> {
  if (Deno.build.os === "darwin") {
    const { stdout } = await new Deno.Command("/bin/ps", { args: ["-xEww", "-o", "pid=,command="] }).output();
    const lines = new TextDecoder().decode(stdout).split("\n");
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
