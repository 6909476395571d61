/** The agent's end of the isolate: a worker with no permissions, in a child process, that runs a skill's tools.ts. */
import { Type } from "@sinclair/typebox";
import { dirname } from "node:path";
import { InputError, messageOf } from "../../support/errors.ts";
import { formatBytes } from "../../support/files.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import { LIMITS } from "../../support/limits.ts";
import { linesOf } from "../../support/lines.ts";
import type { ToolSpec } from "../../model/model.ts";
import { Child, howItEnded } from "../child.ts";
import { launchSelf } from "../self.ts";
import type { WorkerRole } from "./host.ts";
import { type Modules, TOOLS_FILE } from "./modules.ts";
import { type Handler, Rpc } from "./rpc.ts";
import type { ToolCall } from "./worker.ts";

/** Answers one request that a tool makes through `ctx`. */
export type Serve = (method: string, args: unknown) => Promise<unknown>;

type Session = { process: WorkerProcess; loaded: Promise<unknown[]> };
type Spec = ToolSpec & { readOnly?: boolean };

const ANY_ARGUMENTS = { type: "object", properties: {}, additionalProperties: true };
const DECLARATION = Type.Object({
  name: Type.String(),
  description: Type.String({ minLength: 1, maxLength: 10_000 }),
  parameters: Type.Optional(Type.Object({ type: Type.Literal("object") })),
  run: Type.Literal(true),
});
const TOOL_NAME = /^[\w-]{1,64}$/;
/** Bounds the agent's memory when a tool asks for many files or pages at once. */
const REQUESTS_AT_ONCE = 4;
const LOGGED_LINES = 100;

/** Caches the tool specs by code version, so that an eval's trials need not start a process to list them. */
const knownSpecs = new Map<string, Spec[]>();

/** One version of one skill's code. Its process starts on demand, and again after a crash. */
export class Isolate {
  /** The serialised code, which identifies this version. */
  readonly content: string;
  #session?: Session;
  #calls = new Map<number, Serve>();
  #lastCall = 0;
  /** The latest requests. A new one waits for the oldest of them. */
  #requests: Promise<unknown>[] = [];
  #logged = 0;

  constructor(private readonly modules: Modules, private readonly log: (line: string) => void = () => {}) {
    this.content = JSON.stringify(modules);
  }

  async specs(signal: AbortSignal): Promise<Spec[]> {
    try {
      const specs = knownSpecs.get(this.content) ?? toSpecs(await this.#start(signal).loaded);
      knownSpecs.set(this.content, specs);
      return specs;
    } catch (error) {
      await this.close();
      throw new InputError(`${TOOLS_FILE} did not load. ${messageOf(error)}`);
    }
  }

  async run(request: ToolCall, serve: Serve, signal: AbortSignal): Promise<unknown> {
    const { name } = request;
    const { process, loaded } = this.#start(signal);
    await loaded;
    const call = ++this.#lastCall;
    const { readOnly } = knownSpecs.get(this.content)?.find((spec) => spec.name === name) ?? {};
    this.#calls.set(call, readOnly ? withoutWrites(name, serve) : serve);
    this.#logged = 0;
    return await process.call(signal, "run", request, call).finally(() => this.#calls.delete(call));
  }

  async close(): Promise<void> {
    await this.#session?.process.close();
  }

  #start(signal: AbortSignal): Session {
    if (!this.#session?.process.alive) {
      const handle: Handler = (method, args) => this.#handle(process, method, args);
      const process = new WorkerProcess("__isolate", handle);
      this.#session = { process, loaded: process.call(signal, "load", this.modules) };
    }
    return this.#session;
  }

  #handle(process: WorkerProcess, method: string, [first, args]: unknown[]): unknown {
    if (method === "log") {
      if (this.#logged++ < LOGGED_LINES) this.log(`${first}`.slice(0, 2000));
      return;
    }
    const ahead = this.#requests.length < REQUESTS_AT_ONCE ? undefined : this.#requests.shift();
    const reply = Promise.resolve(ahead).then(() => process.child.drained()).then(() => {
      const serve = this.#calls.get(first as number);
      if (!serve) throw new Error("ctx works only until its tool returns.");
      return serve(method, args);
    });
    this.#requests.push(reply.then(() => {}, () => {}));
    return reply;
  }
}

/** Read-only tools run in parallel, so their writes could overwrite each other. */
function withoutWrites(name: string, serve: Serve): Serve {
  const refusal = `${name} is declared readOnly, so it cannot write. Remove that from ${TOOLS_FILE}.`;
  return (method, args) => method === "writeFile" ? Promise.reject(new Error(refusal)) : serve(method, args);
}

function toSpecs(declarations: unknown[]): Spec[] {
  const names = new Set<string>();
  return declarations.map((declaration, index) => {
    const [problem] = schemaProblems(DECLARATION, declaration);
    const needs = "needs a name, a description, an object schema and a run function";
    if (problem) throw new Error(`Tool ${index + 1} ${needs}. ${problem}`);
    const { name, description, parameters = ANY_ARGUMENTS, readOnly } = declaration as Spec;
    if (!TOOL_NAME.test(name)) {
      throw new Error(`A tool is named "${name.slice(0, 80)}". A name is up to 64 letters, digits, _ and -.`);
    }
    if (names.has(name)) throw new Error(`Two tools are named ${name}. Rename one.`);
    names.add(name);
    return { name, description, parameters, ...readOnly === true && { readOnly } };
  });
}

/** The agent's end of a child process that holds a worker. */
export class WorkerProcess {
  readonly child: Child;
  readonly #rpc: Rpc;
  readonly #ended: Promise<void>;
  #failure: unknown;

  constructor(role: WorkerRole, handle: Handler = () => {}) {
    const launch = { ...launchSelf(role), endsByItself: true };
    this.child = new Child(launch, dirname(launch.command));
    this.#rpc = new Rpc((line) => this.child.write(`${line}\n`), handle);
    this.#ended = this.#listen();
  }

  get alive(): boolean {
    return this.#failure === undefined;
  }

  /** An abort kills the process, since nothing else can stop a busy loop or a query. */
  async call<T>(signal: AbortSignal, method: string, ...args: unknown[]): Promise<T> {
    signal.throwIfAborted();
    if (!this.alive) throw this.#failure;
    const stop = (): void => this.#kill(signal.reason);
    signal.addEventListener("abort", stop);
    return await this.#rpc.call<T>(method, ...args).finally(() => signal.removeEventListener("abort", stop));
  }

  async close(): Promise<void> {
    this.#kill(new Error("The isolate was closed."));
    await this.#ended;
  }

  #kill(reason: unknown): void {
    this.#failure ??= reason;
    this.child.kill();
  }

  async #listen(): Promise<void> {
    const { child } = this;
    try {
      // A line with no LF was cut off by a crash, which is reported below.
      for await (const line of linesOf(child.stdout)) if (line.endsWith("\n")) this.#rpc.receive(line);
    } catch {
      this.#kill(new Error("The tool crashed: it sent a broken message."));
    }
    const [status] = await Promise.all([child.exited, child.stderr.ended]);
    const [stderr, limit] = [child.stderr.take(), formatBytes(LIMITS.isolateMemoryBytes)];
    const tooLarge = `The tool ran out of memory (the limit is ${limit}). Give it less at once.`;
    const crashed = `The tool crashed: ${stderr.trim().split("\n")[0] || howItEnded(status)}`;
    this.#failure ??= new Error(/out of memory/i.test(stderr) ? tooLarge : crashed);
    await child.kill();
    this.#rpc.failAll(this.#failure);
  }
}
