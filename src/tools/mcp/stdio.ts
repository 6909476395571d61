import { Buffer } from "node:buffer";
// @ts-types="@modelcontextprotocol/sdk/shared/stdio"
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types";
import { messageOf } from "../../support/errors.ts";
import { type Group, startGroup } from "../process/group.ts";
import { atMost } from "../process/job.ts";
import { Output } from "../process/output.ts";
import type { Launch } from "../process/self.ts";

/** For a server to save its work, once its input has ended. */
const GRACE_MS = 1000;
const KEPT_ERROR_BYTES = 2000;

/**
 * A server in a process group of its own. Under the SDK's transport, Ctrl-C in a chat would end the server, and what
 * `npx` starts could outlive the agent.
 */
export class GroupTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why it has ended, with the last of its stderr. */
  lastWords = "";
  #group?: Group;
  #input?: WritableStreamDefaultWriter<Uint8Array>;
  #ended?: Promise<void>;

  constructor(private readonly launch: Launch, private readonly cwd: string) {}

  start(): Promise<void> {
    const group = this.#group = startGroup(this.launch, this.cwd);
    this.#input = group.child.stdin.getWriter();
    this.#ended = this.#listen(group);
    return Promise.resolve();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // A write fails only when the server has ended, which `#listen` reports.
    await this.#input!.write(Buffer.from(serializeMessage(message))).catch(() => {});
  }

  async close(): Promise<void> {
    if (!this.#group) return;
    this.#input!.close().catch(() => {});
    await atMost(GRACE_MS, this.#group.child.status);
    await this.#group.end();
    await this.#ended;
  }

  async #listen({ child, end }: Group): Promise<void> {
    const errors = new Output(child.stderr, KEPT_ERROR_BYTES);
    const stop = new AbortController();
    const buffer = new ReadBuffer();
    const write = (chunk: Uint8Array): void => {
      buffer.append(Buffer.from(chunk));
      for (let message; (message = nextMessage(buffer));) this.onmessage?.(message);
    };
    const reading = child.stdout.pipeTo(new WritableStream({ write }), { signal: stop.signal })
      .catch((error) => stop.signal.aborted || (this.lastWords = `${messageOf(error)} `));
    await Promise.race([reading, child.status]);
    await atMost(GRACE_MS, Promise.all([reading, child.status, errors.ended]));
    stop.abort();
    await Promise.all([end(), errors.cancel(), reading]);
    const { signal, code } = await child.status;
    this.lastWords += `It ended with ${signal ?? `exit code ${code}`}. ${errors.take()}`.trim();
    this.onclose?.();
  }
}

/** Servers often log to stdout, and such lines are passed over. */
function nextMessage(buffer: ReadBuffer): JSONRPCMessage | null {
  while (true) {
    try {
      return buffer.readMessage();
    } catch {
      continue;
    }
  }
}
