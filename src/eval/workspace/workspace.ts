import { dirname, join } from "node:path";
import { shellLaunch } from "../../process/child.ts";
import { Jobs, printedBy } from "../../process/jobs.ts";
import { Sandbox } from "../../process/sandbox/sandbox.ts";
import { InputError } from "../../support/errors.ts";
import { removeFolder } from "../../support/files.ts";
import { programVariables } from "../../tools/policy/environment.ts";
import type { Grants } from "../../tools/tool.ts";
import type { Case, CaseFile } from "../dataset/dataset.ts";
import type { Scrubber } from "../trial/scrubber.ts";
import type { Command, CommandResult, Trace } from "../trial/trace.ts";
import type { AnswerKeys } from "./answer_keys.ts";
import { readFiles } from "./contents.ts";
import { changesBetween, linkedSnapshotOf, type Snapshot, snapshotOf } from "./snapshot.ts";

/** The folder in which one trial runs, the variables that its tools may read, and the files that they may not. */
export class Workspace implements AsyncDisposable {
  /** The agent and the dataset's commands share it, so the agent can reach a server that `setup` started. */
  readonly sandbox?: Sandbox;
  readonly startedAt: number = Date.now();
  readonly #jobs: Jobs;
  /** What the folder held when the trial began. Undefined until it is made. */
  #start?: { own: Snapshot; linked: Snapshot };

  constructor(
    /** Where `folder` is, whether or not it has been made. */
    readonly path: string,
    private readonly testCase: Pick<Case, "files" | "setup" | "env">,
    readonly env: Record<string, string | undefined>,
    readonly scrubber: Scrubber,
    readonly answerKeys: AnswerKeys,
    private readonly grants: Pick<Grants, "sandbox" | "env"> = {},
  ) {
    const closedPaths = (): string[] => answerKeys.paths;
    if (grants.sandbox) this.sandbox = new Sandbox({ workingFolder: path, env, closedPaths });
    this.#jobs = new Jobs(path, this.sandbox);
  }

  /** It holds the case's files. It is made on first use, as many trials never touch it. */
  get folder(): string {
    this.make();
    return this.path;
  }

  get isUsed(): boolean {
    return this.#start !== undefined;
  }

  make(): void {
    if (this.#start) return;
    Deno.mkdirSync(this.path, { recursive: true });
    // Links come last, so that nothing is written through one.
    for (const file of this.testCase.files.toSorted((a, b) => Number("link" in a) - Number("link" in b))) {
      place(file, join(this.path, file.path));
    }
    this.#noteStart();
  }

  #noteStart(): void {
    const own = snapshotOf(this.path);
    this.#start = { own, linked: linkedSnapshotOf(this.path, own) };
  }

  /** Starts afresh, and runs the case's `setup`. */
  async prepare(signal: AbortSignal): Promise<void> {
    await this[Symbol.asyncDispose]();
    for (const command of this.testCase.setup ?? []) {
      const { failure, output } = await this.run({ command }, signal);
      if (failure) throw new InputError(`The setup failed at: ${command}\n${failure}\n${output}`.trimEnd());
    }
    if (this.#start) this.#noteStart();
  }

  /** Runs one of the dataset's own commands here. */
  async run({ command, timeout }: Command, signal: AbortSignal): Promise<CommandResult> {
    const env = { ...programVariables(this.env, this.grants.env), ...this.testCase.env };
    const how = { subject: "The command", timeoutMs: timeout && timeout * 1000, signal };
    this.make();
    const outcome = await this.#jobs.run({ ...shellLaunch(command, env), seesKeys: true }, how);
    return { command, timeout, failure: outcome.failure, output: printedBy(outcome, "") };
  }

  /** What became of every path, with the contents of the files that were written or that `named` matches. */
  async files(named: string[]): Promise<Pick<Trace, "files" | "paths">> {
    if (!this.#start && this.testCase.files.length === 0) return { files: [], paths: [] };
    const { folder } = this;
    const start = this.#start!;
    const own = snapshotOf(folder, start.own);
    const linked = changesBetween(start.linked, linkedSnapshotOf(folder, own));
    const paths = changesBetween(start.own, own).concat(linked.map((path) => ({ ...path, isLinked: true })));
    return { paths, files: await readFiles(folder, paths, named) };
  }

  /** Undoes whatever was done here, the case's `setup` included. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#jobs.close();
    await this.sandbox?.close();
    if (this.#start) removeFolder(this.path);
    this.#start = undefined;
  }
}

function place(file: CaseFile, path: string): void {
  Deno.mkdirSync("folder" in file ? path : dirname(path), { recursive: true });
  if ("link" in file) Deno.symlinkSync(file.link, path, { type: "from" in file ? "file" : "dir" });
  else if ("text" in file) Deno.writeTextFileSync(path, file.text);
  else if ("from" in file) copyFile(file.from, path);
}

/** `Deno.copyFile` would keep a read-only mode, and cannot read files embedded in the binary. */
export function copyFile(from: string, to: string): void {
  const mode = (Deno.statSync(from).mode ?? 0) & 0o100 ? 0o755 : undefined;
  Deno.writeFileSync(to, Deno.readFileSync(from), { mode });
}
