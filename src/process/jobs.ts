/** The scripts and commands of a task, which may go on in the background. */
import { InputError } from "../support/errors.ts";
import { LIMITS } from "../support/limits.ts";
import { atMost, timedOut } from "../support/time.ts";
import { Child, howItEnded, type Launch, Output } from "./child.ts";

/** How long a background command gets to start, or to fail, before its call returns. */
const START_MS = 1000;
/** If the output is still open this long after the program has exited, it has left something running. */
const LINGER_MS = 1000;

export interface Outcome {
  stdout: string;
  stderr: string;
  failure?: string;
}

export interface JobOptions {
  /** Starts a sentence, as in "The command". */
  subject: string;
  stdin?: string;
  timeoutMs?: number;
  /** Waits only a moment for it to start, and leaves it running. */
  background?: boolean;
  /** Gets its stdout and stderr as they come. */
  onText?: (text: string) => void;
  signal: AbortSignal;
}

export interface Confiner {
  wrap(launch: Launch): Promise<Launch>;
}

export function printedBy({ stdout, stderr }: Outcome, stderrTitle = "[stderr]\n"): string {
  return [stdout.trimEnd(), stderr.trim() && stderrTitle + stderr.trimEnd()].filter(Boolean).join("\n");
}

/** Every script and command of a task runs here: confined if there is a sandbox, and ended with the task. */
export class Jobs {
  readonly #running = new Set<Job>();
  /** The background jobs. A job's id is its index plus 1. */
  readonly #background: Job[] = [];

  constructor(private readonly cwd: string, private readonly sandbox?: Confiner) {}

  get hasBackground(): boolean {
    return this.#background.length > 0;
  }

  /** The result has an `id` if the program, or something that it started, can still print. */
  async run(launch: Launch, options: JobOptions): Promise<Outcome & { id?: number }> {
    const { subject, timeoutMs = LIMITS.processMs, background, signal } = options;
    const confined = await this.sandbox?.wrap(launch) ?? launch;
    signal.throwIfAborted();
    const job = new Job(confined, this.cwd, options);
    this.#running.add(job);
    let hasExited = false;
    await atMost(background ? START_MS : timeoutMs, job.exited.then(() => hasExited = true), signal);
    const keepsRunning = !signal.aborted && (hasExited ? await job.leftSomethingRunning() : background);
    if (keepsRunning) return { ...job.take(), id: job.isOpen ? this.#background.push(job) : undefined };
    await job.stop(hasExited ? undefined : timedOut(subject, timeoutMs));
    this.#running.delete(job);
    signal.throwIfAborted();
    return job.take();
  }

  get(id: number): Job {
    const job = this.#background[id - 1];
    if (job) return job;
    throw new InputError(`No background command has the id ${id}. They end with the run that started them.`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running].map((job) => job.stop()));
    this.#running.clear();
  }
}

/** One run of a script or a command, with whatever it leaves running. */
class Job {
  /** Whether it, or something that it started, can still print. */
  isOpen = true;
  readonly exited: Promise<unknown>;
  readonly closed: Promise<unknown>;
  /** How it failed, once it has exited. A program that was stopped has not failed. */
  readonly failed: Promise<string | undefined>;
  readonly #child: Child;
  readonly #stdout: Output;
  #failure?: string;
  #wasStopped = false;
  #watch?: ReturnType<typeof setInterval>;

  constructor(launch: Launch, cwd: string, { subject, stdin, onText }: JobOptions) {
    const advice = "To get them, have the program print less, or write to a file and use read_file.";
    const child = this.#child = new Child(launch, cwd, { maxBytes: LIMITS.pageBytes / 4, advice, onText });
    this.#stdout = new Output(child.stdout, { maxBytes: LIMITS.pageBytes, advice, onText });
    child.closeInput(stdin);
    this.exited = child.exited.then((status) => {
      if (!status.success) this.#failure ??= `${subject} failed with ${howItEnded(status)}.`;
      // An empty group is released early, because its ID may be reused and a later kill would hit another program.
      this.#watch = setInterval(() => child.hasSurvivors() || this.#release(), LINGER_MS);
    });
    this.failed = this.exited.then(() => this.#wasStopped ? undefined : this.#failure);
    const ends = [this.exited, this.#stdout.ended, child.stderr.ended];
    this.closed = Promise.all(ends).then(() => this.isOpen = false);
  }

  /** What it has printed since the last call. */
  take(): Outcome {
    return { stdout: this.#stdout.take(), stderr: this.#child.stderr.take(), failure: this.#failure };
  }

  /** Call this after the program has exited. It first waits for the output to drain. */
  async leftSomethingRunning(): Promise<boolean> {
    await atMost(LINGER_MS, this.closed);
    return this.isOpen || this.#child.hasSurvivors();
  }

  async stop(why?: string): Promise<void> {
    this.#failure ??= why;
    this.#wasStopped = true;
    await this.#child.kill();
    await this.exited;
    await this.#release();
    // A process that left the group may keep the output open.
    await atMost(LINGER_MS, this.closed);
    await Promise.all([this.#stdout.cancel(), this.#child.stderr.cancel()]);
  }

  #release(): Promise<unknown> {
    clearInterval(this.#watch);
    return this.#child.kill();
  }
}
