import { InputError } from "../../support/errors.ts";
import { LIMITS } from "../limits.ts";
import type { ToolboxOptions } from "../tool.ts";
import { atMost, Job, type Outcome } from "./job.ts";
import type { Launch } from "./self.ts";

export interface RunOptions {
  /** Starts a sentence, as in "The command". */
  subject: string;
  stdin?: string;
  timeoutMs?: number;
  /** Gives it only a moment to start, and leaves it running. */
  background?: boolean;
  signal: AbortSignal;
}

const START_MS = 1000;

/** Every script and command of a task runs here: confined if there is a sandbox, and ended with the task. */
export class Jobs {
  readonly #running = new Set<Job>();
  /** Those that can still be asked about. A job's id is its place here, from 1. */
  readonly #numbered: Job[] = [];

  constructor(private readonly cwd: string, private readonly confinement?: ToolboxOptions["confinement"]) {}

  get hasBackground(): boolean {
    return this.#numbered.length > 0;
  }

  /** There is an `id` if the program, or something that it started, goes on. */
  async run(launch: Launch, options: RunOptions): Promise<Outcome & { id?: number }> {
    const { subject, stdin, timeoutMs = LIMITS.processMs, background, signal } = options;
    const confined = await this.confinement?.wrap(launch) ?? launch;
    signal.throwIfAborted();
    const job = new Job(confined, this.cwd, subject, stdin);
    this.#running.add(job);
    let hasExited = false;
    await atMost(background ? START_MS : timeoutMs, job.exited.then(() => hasExited = true), signal);
    const goesOn = !signal.aborted && (hasExited ? await job.lingers() : background);
    if (goesOn) return { ...job.take(), id: job.isOpen ? this.#numbered.push(job) : undefined };
    await job.stop(
      hasExited ? undefined : `${subject} timed out after ${timeoutMs / 1000} s and was stopped.`,
    );
    this.#running.delete(job);
    signal.throwIfAborted();
    return job.take();
  }

  get(id: number): Job {
    const job = this.#numbered[id - 1];
    if (job) return job;
    throw new InputError(`No background command has the id ${id}. They end with the run that started them.`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running].map((job) => job.stop()));
    this.#running.clear();
  }
}
