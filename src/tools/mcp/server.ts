/** The connection to one MCP server. It is loaded on demand, since the SDK is large. */
import { Buffer } from "node:buffer";
import { Client } from "@modelcontextprotocol/sdk/client";
// @ts-types="@modelcontextprotocol/sdk/client/sse"
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
// @ts-types="@modelcontextprotocol/sdk/client/streamableHttp"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import { ErrorCode, ListToolsResultSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
// @ts-types="@modelcontextprotocol/sdk/shared/stdio"
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
import type { CallToolResult, JSONRPCMessage, Tool } from "@modelcontextprotocol/sdk/types";
import manifest from "../../../deno.json" with { type: "json" };
import { Child, howItEnded, type Launch } from "../../process/child.ts";
import { messageOf, orNothing } from "../../support/errors.ts";
import { LIMITS } from "../../support/limits.ts";
import { atMost } from "../../support/time.ts";
import type { ServerConfig } from "./config.ts";

const MAX_PAGES = 1000;
const SESSION_END_MS = 1000;
/** How long a server gets to save its work once its input has ended. */
const GRACE_MS = 1000;
const KEPT_ERROR_BYTES = 2000;

export interface ServerSetting {
  cwd: string;
  /** What every local server gets, beside its own variables. */
  env: Record<string, string>;
  timeoutMs?: number;
}

type Connection = { client: Client; transport: Transport };

/** A server starts at the first request, and again at the next one after it has died. */
export class Server {
  #connection?: Promise<Connection>;

  constructor(
    readonly name: string,
    private readonly config: ServerConfig,
    private readonly setting: ServerSetting,
  ) {}

  listTools(signal: AbortSignal): Promise<Tool[]> {
    return this.#use(signal, LIMITS.serverStartMs, async (client, options) => {
      const tools: Tool[] = [];
      if (!client.getServerCapabilities()?.tools) return tools;
      let cursor: string | undefined;
      for (let page = 0; page < MAX_PAGES; page++) {
        // The SDK's `listTools` is avoided: it compiles every output schema and then refuses replies that do not fit them.
        const params = { cursor };
        const reply = await client.request({ method: "tools/list", params }, ListToolsResultSchema, options);
        tools.push(...reply.tools);
        cursor = reply.nextCursor;
        if (!cursor) return tools;
      }
      throw new Error(`Its list of tools has over ${MAX_PAGES} pages.`);
    });
  }

  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    return this.#use(signal, this.setting.timeoutMs ?? LIMITS.processMs, async (client, options) => {
      return await client.callTool({ name, arguments: args }, undefined, options) as CallToolResult;
    });
  }

  async close(): Promise<void> {
    const connection = await this.#connection?.catch(() => undefined);
    this.#connection = undefined;
    const transport = connection?.transport;
    if (transport instanceof StreamableHTTPClientTransport) {
      await atMost(SESSION_END_MS, transport.terminateSession().catch(() => {}));
    }
    await transport?.close();
  }

  async #use<T>(
    signal: AbortSignal,
    timeout: number,
    work: (client: Client, options: { signal: AbortSignal; timeout: number }) => Promise<T>,
  ): Promise<T> {
    // Each request gets its own signal, because the SDK never removes its listener and would cancel finished requests.
    const own = new AbortController();
    const abort = (): void => own.abort(signal.reason);
    signal.addEventListener("abort", abort);
    let connection: Connection | undefined;
    try {
      connection = await (this.#connection ??= this.#connect(own.signal));
      return await work(connection.client, { signal: own.signal, timeout });
    } catch (error) {
      // The connection is kept only after an error reply, a timeout or a cancellation.
      const isAlive = connection && error instanceof McpError && error.code !== ErrorCode.ConnectionClosed;
      if (!isAlive) await this.close();
      signal.throwIfAborted();
      const reason = reasonOf(error, connection?.transport, timeout);
      throw new Error(`The MCP server ${this.name} failed. ${reason}`);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  async #connect(signal: AbortSignal): Promise<Connection> {
    const transport = transportFor(this.config, this.setting);
    const client = new Client({ name: "agent", version: manifest.version });
    try {
      await client.connect(transport, { signal, timeout: LIMITS.serverStartMs });
      return { client, transport };
    } catch (error) {
      await transport.close();
      throw new Error(`It did not start. ${reasonOf(error, transport, LIMITS.serverStartMs)}`);
    }
  }
}

function transportFor(config: ServerConfig, { cwd, env }: ServerSetting): Transport {
  if ("url" in config) {
    const Remote = config.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Remote(new URL(config.url), { requestInit: { headers: config.headers } });
  }
  const { command, args = [] } = config;
  return new ChildTransport({ command, args, env: { ...env, ...config.env } }, cwd);
}

function reasonOf(error: unknown, transport: Transport | undefined, timeoutMs: number): string {
  if (error instanceof McpError && error.code === ErrorCode.RequestTimeout) {
    return `It timed out after ${timeoutMs / 1000} s.`;
  }
  const status = (error as { code?: unknown }).code;
  if (status === 401 || status === 403) return `It answered ${status}. Give its key under "headers".`;
  return (transport instanceof ChildTransport && transport.whyEnded) || messageOf(error);
}

/**
 * A server in a process group of its own. Under the SDK's transport, Ctrl-C in a chat would end the server, and what
 * `npx` starts could outlive the agent.
 */
class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server has ended, with the last of its stderr. */
  whyEnded = "";
  #child?: Child;
  #ended?: Promise<void>;

  constructor(private readonly launch: Launch, private readonly cwd: string) {}

  start(): Promise<void> {
    this.#child = new Child(this.launch, this.cwd, { maxBytes: KEPT_ERROR_BYTES });
    this.#ended = this.#listen(this.#child);
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    return this.#child!.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#child) return;
    this.#child.closeInput();
    await atMost(GRACE_MS, this.#child.exited);
    await this.#child.kill();
    await this.#ended;
  }

  async #listen(child: Child): Promise<void> {
    const stop = new AbortController();
    const buffer = new ReadBuffer();
    const write = (chunk: Uint8Array): void => {
      buffer.append(Buffer.from(chunk));
      // Servers often log to stdout, so a line that fails to parse is skipped.
      while (true) {
        const message = orNothing(() => buffer.readMessage());
        if (message === null) return;
        if (message) this.onmessage?.(message);
      }
    };
    const reading = child.stdout.pipeTo(new WritableStream({ write }), { signal: stop.signal })
      .catch((error) => stop.signal.aborted || (this.whyEnded = `${messageOf(error)} `));
    await Promise.race([reading, child.exited]);
    await atMost(GRACE_MS, Promise.all([reading, child.exited, child.stderr.ended]));
    stop.abort();
    await Promise.all([child.kill(), child.stderr.cancel(), reading]);
    this.whyEnded += `It ended with ${howItEnded(await child.exited)}. ${child.stderr.take()}`.trim();
    this.onclose?.();
  }
}
