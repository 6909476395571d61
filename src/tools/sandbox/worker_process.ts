import { dirname } from "node:path";
import { formatBytes } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import { Output } from "../process/output.ts";
import { launchSelf } from "../process/self.ts";
import type { WorkerRole } from "./host.ts";
import { type Handler, linesOf, Rpc } from "./rpc.ts";

/** The agent's end of a child process that holds a worker. */
export class WorkerProcess {
  #child: Deno.ChildProcess;
  #input: WritableStreamDefaultWriter<Uint8Array>;
  #rpc: Rpc;
  #ended: Promise<void>;
  #failure: unknown;

  constructor(role: WorkerRole, handle: Handler = () => {}) {
    const { command, args, env } = launchSelf(role);
    this.#child = new Deno.Command(command, {
      args,
      env,
      clearEnv: true,
      cwd: dirname(command),
      // Ctrl-C is for the agent, which then decides what to stop.
      detached: Deno.build.os !== "windows",
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    this.#input = this.#child.stdin.getWriter();
    const encoder = new TextEncoder();
    // A write fails only when the process has ended, which #listen reports.
    this.#rpc = new Rpc((line) => this.#input.write(encoder.encode(`${line}\n`)).catch(() => {}), handle);
    this.#ended = this.#listen();
  }

  get alive(): boolean {
    return this.#failure === undefined;
  }

  /** An abort ends the process, since nothing less stops a busy loop or a query. */
  async call<T>(signal: AbortSignal, method: string, ...args: unknown[]): Promise<T> {
    signal.throwIfAborted();
    if (!this.alive) throw this.#failure;
    const stop = (): void => this.#kill(signal.reason);
    signal.addEventListener("abort", stop);
    try {
      return await this.#rpc.call<T>(method, ...args);
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  /** Resolves when the process has taken in what was sent so far. */
  drained(): Promise<void> {
    return this.#input.ready.catch(() => {});
  }

  async close(): Promise<void> {
    this.#kill(new Error("The sandbox was closed."));
    await this.#ended;
  }

  #kill(reason: unknown): void {
    this.#failure ??= reason;
    try {
      this.#child.kill("SIGKILL");
    } catch {
      // It has already ended.
    }
  }

  async #listen(): Promise<void> {
    const stderr = new Output(this.#child.stderr);
    const errors = stderr.ended.then(() => stderr.take());
    try {
      for await (const line of linesOf(this.#child.stdout)) this.#rpc.receive(line);
    } catch {
      this.#kill(new Error("The tool crashed: it sent a broken message."));
    }
    const [status, said] = await Promise.all([this.#child.status, errors]);
    this.#failure ??= new Error(
      /out of memory/i.test(said)
        ? `The tool ran out of memory (the limit is ${
          formatBytes(LIMITS.sandboxMemoryBytes)
        }). Give it less at once.`
        : `The tool crashed: ${said.trim().split("\n")[0] || status.signal || `exit code ${status.code}`}`,
    );
    await this.#input.abort().catch(() => {});
    this.#rpc.failAll(this.#failure);
  }
}
