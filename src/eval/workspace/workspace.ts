import { lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellLaunch } from "../../process/child.ts";
import { type Confiner, Jobs, printedBy } from "../../process/jobs.ts";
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
import { MockedPrograms } from "./programs.ts";
import { changesBetween, linkedSnapshotOf, type Snapshot, snapshotOf } from "./snapshot.ts";

/** The folder in which one trial runs, the variables that its tools may read, and the files that they may not. */
export class Workspace implements AsyncDisposable {
  /** Puts the mocked programs first on the PATH of a script or a command, and confines it if there is a sandbox. */
  readonly confiner: Confiner = {
    wrap: async (given) => {
      const launch = this.mocked?.wrap(given) ?? given;
      return await this.#sandbox?.wrap(launch) ?? launch;
    },
  };
  readonly mocked?: MockedPrograms;
  readonly startedAt: number = Date.now();
  /** The agent and the dataset's commands share it, so the agent can reach a server that `setup` started. */
  readonly #sandbox?: Sandbox;
  readonly #jobs: Jobs;
  /** What the folder held when the trial began. Undefined until it is made. */
  #start?: { own: Snapshot; linked: Snapshot };

  constructor(
    /** Where `folder` is, whether or not it has been made. */
    readonly path: string,
    private readonly testCase: Pick<Case, "files" | "hiddenFiles" | "setup" | "env" | "commands">,
    readonly env: Record<string, string | undefined>,
    readonly scrubber: Scrubber,
    readonly answerKeys: AnswerKeys,
    private readonly grants: Pick<Grants, "sandbox" | "env"> = {},
  ) {
    const closedPaths = (): string[] => answerKeys.paths;
    this.mocked = testCase.commands && new MockedPrograms(`${path}-mocks`, testCase.commands);
    const addedFolders = this.mocked && [this.mocked.state];
    if (grants.sandbox) this.#sandbox = new Sandbox({ workingFolder: path, addedFolders, env, closedPaths });
    this.#jobs = new Jobs(path, this.confiner);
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
    this.mocked?.install();
    place(this.testCase.files, this.path);
    this.#noteStart();
  }

  /** Whatever the agent left in the way is removed, since a link could lead the write out of the folder. */
  addHiddenFiles(): void {
    const { hiddenFiles = [] } = this.testCase;
    for (const file of hiddenFiles) {
      let path = this.folder;
      for (const part of file.path.split("/")) {
        path = join(path, part);
        const mayStay = path !== join(this.path, file.path) || "folder" in file;
        if (mayStay && lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) continue;
        rmSync(path, { recursive: true, force: true });
      }
    }
    place(hiddenFiles, this.path);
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
    if (!this.#start) return;
    this.mocked?.reset();
    this.#noteStart();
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
    await this.#sandbox?.close();
    if (this.#start) removeFolder(this.path);
    if (this.mocked) removeFolder(this.mocked.folder);
    this.#start = undefined;
  }
}

/** Links are placed last, so that nothing is written through one. */
function place(files: CaseFile[], root: string): void {
  for (const file of files.toSorted((a, b) => Number("link" in a) - Number("link" in b))) {
    const path = join(root, file.path);
    Deno.mkdirSync("folder" in file ? path : dirname(path), { recursive: true });
    if ("link" in file) Deno.symlinkSync(file.link, path, { type: "from" in file ? "file" : "dir" });
    else if ("text" in file) Deno.writeTextFileSync(path, file.text);
    else if ("from" in file) copyFile(file.from, path);
  }
}

/** `Deno.copyFile` would keep a read-only mode, and cannot read files embedded in the binary. */
export function copyFile(from: string, to: string): void {
  const mode = (Deno.statSync(from).mode ?? 0) & 0o100 ? 0o755 : undefined;
  Deno.writeFileSync(to, Deno.readFileSync(from), { mode });
}
