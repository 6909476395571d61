import { Type } from "@sinclair/typebox";
import { InputError, messageOf } from "../../support/errors.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import type { Tool } from "../tool.ts";
import { type Modules, TOOLS_FILE } from "./modules.ts";
import type { CallSetting } from "./worker_context.ts";
import { WorkerProcess } from "./worker_process.ts";

export type Serve = (method: string, args: unknown) => Promise<unknown>;

type Spec = Pick<Tool, "name" | "description" | "parameters" | "readOnly">;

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

/** By content, so that thousands of conversations start one process between them to list a skill's tools. */
const knownSpecs = new Map<string, Spec[]>();

/** One version of one skill's code. Its process starts on demand, and again after a crash. */
export class Sandbox {
  readonly content: string;
  #session?: { process: WorkerProcess; loaded: Promise<unknown[]> };
  #calls = new Map<number, Serve>();
  #lastCall = 0;
  #lanes: Promise<unknown>[] = [];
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

  async run(
    name: string,
    args: unknown,
    setting: Omit<CallSetting, "call">,
    serve: Serve,
    signal: AbortSignal,
  ): Promise<unknown> {
    const { process, loaded } = this.#start(signal);
    await loaded;
    const call = ++this.#lastCall;
    const { readOnly } = knownSpecs.get(this.content)?.find((spec) => spec.name === name) ?? {};
    this.#calls.set(call, readOnly ? withoutWrites(name, serve) : serve);
    this.#logged = 0;
    return await process.call(signal, "run", name, args, { ...setting, call }).finally(() =>
      this.#calls.delete(call)
    );
  }

  async close(): Promise<void> {
    await this.#session?.process.close();
  }

  #start(signal: AbortSignal): { process: WorkerProcess; loaded: Promise<unknown[]> } {
    if (!this.#session?.process.alive) {
      const process: WorkerProcess = new WorkerProcess(
        "__sandbox",
        (method, args) => this.#handle(process, method, args),
      );
      this.#session = { process, loaded: process.call(signal, "load", this.modules) };
    }
    return this.#session;
  }

  #handle(process: WorkerProcess, method: string, [first, args]: unknown[]): unknown {
    if (method === "log") {
      return this.#logged++ < LOGGED_LINES ? this.log(`${first}`.slice(0, 2000)) : undefined;
    }
    const ahead = this.#lanes.length < REQUESTS_AT_ONCE ? undefined : this.#lanes.shift();
    const reply = Promise.resolve(ahead).then(() => process.drained()).then(() => {
      const serve = this.#calls.get(first as number);
      if (!serve) throw new Error("ctx works only until its tool returns.");
      return serve(method, args);
    });
    this.#lanes.push(reply.then(() => {}, () => {}));
    return reply;
  }
}

/** Calls of a read-only tool run side by side, where one's write could undo another's. */
function withoutWrites(name: string, serve: Serve): Serve {
  return (method, args) =>
    method === "writeFile"
      ? Promise.reject(
        new Error(`${name} is declared readOnly, so it cannot write. Remove that from ${TOOLS_FILE}.`),
      )
      : serve(method, args);
}

function toSpecs(declarations: unknown[]): Spec[] {
  const names = new Set<string>();
  return declarations.map((declaration, index) => {
    const [problem] = schemaProblems(DECLARATION, declaration);
    if (problem) {
      throw new Error(
        `Tool ${index + 1} needs a name, a description, an object schema and a run function. ${problem}`,
      );
    }
    const { name, description, parameters = ANY_ARGUMENTS, readOnly } = declaration as Spec;
    if (!TOOL_NAME.test(name)) {
      throw new Error(`A tool is named "${name.slice(0, 80)}". A name is up to 64 letters, digits, _ and -.`);
    }
    if (names.has(name)) throw new Error(`Two tools are named ${name}. Rename one.`);
    names.add(name);
    return { name, description, parameters, ...readOnly === true && { readOnly } };
  });
}
