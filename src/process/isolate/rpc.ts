/** Calls in both directions between the agent and a worker, as lines of JSON. */
import { messageOf } from "../../support/errors.ts";

export type Handler = (method: string, args: unknown[]) => unknown;

type Request = { id: number; method: string; args: unknown[] };
type Reply = { id: number; value?: unknown; error?: string };

/** The host also imports a worker's module, to learn its URL, which bundling changes. */
export const IN_WORKER: boolean = "WorkerGlobalScope" in globalThis;

export class Rpc {
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;

  constructor(private readonly send: (line: string) => void, private readonly handle: Handler) {}

  call<T>(method: string, ...args: unknown[]): Promise<T> {
    const id = ++this.#lastId;
    const reply = Promise.withResolvers<unknown>();
    this.send(JSON.stringify({ id, method, args }));
    this.#waiting.set(id, reply);
    return reply.promise as Promise<T>;
  }

  receive(line: string): void {
    const packet: Request | Reply = JSON.parse(line);
    if ("method" in packet) return void this.#answer(packet);
    const reply = this.#waiting.get(packet.id);
    this.#waiting.delete(packet.id);
    if (packet.error === undefined) reply?.resolve(packet.value);
    else reply?.reject(new Error(packet.error));
  }

  failAll(reason: unknown): void {
    for (const reply of this.#waiting.values()) reply.reject(reason);
    this.#waiting.clear();
  }

  async #answer({ id, method, args }: Request): Promise<void> {
    try {
      this.send(JSON.stringify({ id, value: await this.handle(method, args) }));
    } catch (error) {
      this.send(JSON.stringify({ id, error: messageOf(error) }));
    }
  }
}

export function connectToAgent(handle: Handler): Rpc {
  const scope = self as unknown as Worker;
  const rpc = new Rpc(scope.postMessage.bind(scope), handle);
  scope.addEventListener("message", ({ data }) => rpc.receive(data));
  return rpc;
}
