import { LIMITS } from "../limits.ts";
import { type Group, startGroup } from "./group.ts";
import { Output } from "./output.ts";
import type { Launch } from "./self.ts";

/** How long the output may stay open after the program has exited, before what holds it counts as left running. */
const LINGER_MS = 1000;

export interface Outcome {
  stdout: string;
  stderr: string;
  /** A sentence, if the program did not succeed. */
  failure?: string;
}

export function printedBy({ stdout, stderr }: Outcome, stderrTitle = "[stderr]\n"): string {
  return [stdout.trimEnd(), stderr.trim() && stderrTitle + stderr.trimEnd()].filter(Boolean).join("\n");
}

/** Waits for `work`, but only so long, or until `signal`. */
export async function atMost(ms: number, work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  const { promise: over, resolve } = Promise.withResolvers<unknown>();
  const timer = setTimeout(resolve, signal?.aborted ? 0 : ms);
  signal?.addEventListener("abort", resolve);
  await Promise.race([work, over]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", resolve);
}

/** One run of a script or a command, with whatever it leaves running. */
export class Job {
  /** Whether it, or something that it started, can still print. */
  isOpen = true;
  readonly exited: Promise<unknown>;
  readonly closed: Promise<unknown>;
  /** How it failed, once it has exited. A program that was stopped has not failed. */
  readonly failed: Promise<string | undefined>;
  readonly #group: Group;
  readonly #outputs: [stdout: Output, stderr: Output];
  #failure?: string;
  #wasStopped = false;
  #watch?: ReturnType<typeof setInterval>;

  /** `subject` starts a sentence, as in "The command". */
  constructor(launch: Launch, cwd: string, subject: string, stdin = "") {
    const { child } = this.#group = startGroup(launch, cwd);
    this.#outputs = [new Output(child.stdout), new Output(child.stderr, LIMITS.pageBytes / 4)];
    // A program need not read its input.
    new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
    this.exited = child.status.then(({ success, signal, code }) => {
      if (!success) this.#failure ??= `${subject} failed with ${signal ?? `exit code ${code}`}.`;
      // The number of a group that has gone may be given to another program, so it is not kept to be killed later.
      this.#watch = setInterval(() => this.#group.hasSurvivors() || this.#release(), LINGER_MS);
    });
    this.failed = this.exited.then(() => this.#wasStopped ? undefined : this.#failure);
    this.closed = Promise.all([this.exited, ...this.#outputs.map(({ ended }) => ended)])
      .then(() => this.isOpen = false);
  }

  /** What it has printed since the last call. */
  take(): Outcome {
    const [stdout, stderr] = this.#outputs;
    return { stdout: stdout.take(), stderr: stderr.take(), failure: this.#failure };
  }

  /** Waits for the last of its output, and says whether anything is left running. */
  async lingers(): Promise<boolean> {
    await atMost(LINGER_MS, this.closed);
    return this.isOpen || this.#group.hasSurvivors();
  }

  async stop(why?: string): Promise<void> {
    this.#failure ??= why;
    this.#wasStopped = true;
    await this.#group.end();
    await this.exited;
    await this.#release();
    // A process that left the group may keep the output open.
    await atMost(LINGER_MS, this.closed);
    await Promise.all(this.#outputs.map((output) => output.cancel()));
  }

  #release(): Promise<unknown> {
    clearInterval(this.#watch);
    return this.#group.end();
  }
}
