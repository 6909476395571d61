/** The connection to one MCP server. It is loaded on demand, since the SDK is large. */
import { Buffer } from "node:buffer";
import * as sdk from "@modelcontextprotocol/client";
import manifest from "../../../deno.json" with { type: "json" };
import { Child, howItEnded, type Launch } from "../../process/child.ts";
import { messageOf, orNothing } from "../../support/errors.ts";
import { LIMITS } from "../../support/limits.ts";
import { certificateAdvice, networkReason } from "../../support/network.ts";
import { atMost } from "../../support/time.ts";
import type { McpTool } from "../tool.ts";
import { inFolder, type ServerConfig } from "./config.ts";

const { UnsupportedProtocolVersion, MethodNotFound, InvalidRequest, InvalidParams } = sdk.ProtocolErrorCode;
/** How a server refuses `initialize`, which revision 2026-07-28 does not have. 400 and 404 are HTTP statuses. */
const NO_INITIALIZE = [UnsupportedProtocolVersion, MethodNotFound, InvalidRequest, InvalidParams, 400, 404];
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

type Connection = { client: sdk.Client; transport: sdk.Transport };

/** A server starts at the first request, and again at the next one after it has died. */
export class Server {
  #connection?: Promise<Connection>;

  constructor(
    readonly name: string,
    private readonly config: ServerConfig | Error,
    private readonly setting: ServerSetting,
  ) {}

  listTools(signal: AbortSignal): Promise<sdk.Tool[]> {
    return this.#use(signal, LIMITS.serverStartMs, async (client, options) => {
      const tools: sdk.Tool[] = [];
      if (!client.getServerCapabilities()?.tools) return tools;
      let cursor: string | undefined;
      for (let page = 0; page < MAX_PAGES; page++) {
        // The SDK's `listTools` is avoided: it refuses the whole list for one odd field of one tool.
        const request = { method: "tools/list", params: { cursor } };
        const anyResult = sdk.specTypeSchemas.Result;
        const reply = await client.request(request, anyResult, options) as sdk.ListToolsResult;
        if (!Array.isArray(reply.tools)) throw new Error("It sent no list of tools.");
        tools.push(...reply.tools);
        cursor = reply.nextCursor;
        if (!cursor) return tools;
      }
      throw new Error(`Its list of tools has over ${MAX_PAGES} pages.`);
    });
  }

  call(tool: McpTool, args: Record<string, unknown>, signal: AbortSignal): Promise<sdk.CallToolResult> {
    const params = { name: tool.tool, arguments: args };
    // Revision 2026-07-28 sends the arguments that the schema marks as HTTP headers too.
    const toolDefinition = { name: tool.tool, inputSchema: { ...tool.parameters, type: "object" as const } };
    return this.#use(signal, this.setting.timeoutMs ?? LIMITS.processMs, (client, options) => {
      if (client.getProtocolEra() === "modern") {
        return client.callTool(params, { ...options, toolDefinition });
      }
      // For an earlier revision, `callTool` refuses a structured result that is not an object.
      return client.request({ method: "tools/call", params }, sdk.specTypeSchemas.CallToolResult, options);
    });
  }

  async close(): Promise<void> {
    const connection = await this.#connection?.catch(() => undefined);
    this.#connection = undefined;
    const transport = connection?.transport;
    if (transport instanceof sdk.StreamableHTTPClientTransport) {
      await atMost(SESSION_END_MS, transport.terminateSession().catch(() => {}));
    }
    await transport?.close();
  }

  async #use<T>(
    signal: AbortSignal,
    timeout: number,
    work: (client: sdk.Client, options: sdk.RequestOptions) => Promise<T>,
  ): Promise<T> {
    let connection: Connection | undefined;
    try {
      connection = await (this.#connection ??= this.#connect(signal));
      return await work(connection.client, { signal, timeout });
    } catch (error) {
      // The reason is taken first, because closing the server gives it an exit code.
      const reason = reasonOf(error, connection?.transport, timeout);
      // The connection is kept only after an error reply, a timeout or a cancellation.
      const isAlive = error instanceof sdk.ProtocolError || codeOf(error) === sdk.SdkErrorCode.RequestTimeout;
      if (!isAlive) await this.close();
      signal.throwIfAborted();
      throw new Error(`The MCP server ${this.name} failed. ${reason}`);
    }
  }

  /**
   * `initialize` is tried first, because some servers exit or stay silent if anything comes before it. After a
   * `refusal` of it, the server is started again and asked for its revisions.
   */
  async #connect(signal: AbortSignal, refusal?: string): Promise<Connection> {
    signal.throwIfAborted();
    const transport = transportFor(this.config, this.setting);
    const client = new sdk.Client({ name: "agent", version: manifest.version });
    if (refusal) client.setVersionNegotiation({ mode: "auto" });
    // The SDK takes no signal while it asks for a server's revisions.
    const stop = (): unknown => transport.close();
    signal.addEventListener("abort", stop);
    try {
      await client.connect(transport, { timeout: LIMITS.serverStartMs });
      return { client, transport };
    } catch (error) {
      const reason = reasonOf(error, transport, LIMITS.serverStartMs);
      await transport.close();
      if (!refusal && NO_INITIALIZE.includes(Number(codeOf(error)))) return this.#connect(signal, reason);
      throw new Error(`It did not start. ${[...new Set([refusal ?? reason, reason])].join("; then: ")}`);
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }
}

function transportFor(config: ServerConfig | Error, setting: ServerSetting): sdk.Transport {
  if (config instanceof Error) throw config;
  if ("url" in config) {
    const Remote = config.type === "sse" ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
    return new Remote(new URL(config.url), { requestInit: { headers: config.headers } });
  }
  const { command, args = [], env, cwd } = inFolder(config, setting.cwd);
  return new ChildTransport({ command, args, env: { ...setting.env, ...env } }, cwd);
}

/** An HTTP status, a code of the protocol or one of the SDK's own. */
function codeOf(error: unknown): unknown {
  return error instanceof sdk.SdkHttpError ? error.status : (error as { code?: unknown }).code;
}

function reasonOf(error: unknown, transport: sdk.Transport | undefined, timeoutMs: number): string {
  const code = codeOf(error);
  if (code === sdk.SdkErrorCode.RequestTimeout) return `It timed out after ${timeoutMs / 1000} s.`;
  // The data of an error reply may hold the cause, such as the revisions that the server speaks.
  if (error instanceof sdk.ProtocolError) {
    return `${error.message} ${JSON.stringify(error.data) ?? ""}`.trim();
  }
  if (code === 401 || code === 403) return `It answered ${code}. Give its key under "headers".`;
  const reason = (transport instanceof ChildTransport && transport.whyEnded) || networkReason(error);
  return `${reason} ${certificateAdvice(reason)}`.trim();
}

/**
 * A server in a process group of its own. Under the SDK's transport, Ctrl-C in a chat would end the server, and what
 * `npx` starts could outlive the agent.
 */
class ChildTransport implements sdk.Transport {
  onclose?: () => void;
  onmessage?: (message: sdk.JSONRPCMessage) => void;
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

  send(message: sdk.JSONRPCMessage): Promise<void> {
    return this.#child!.write(sdk.serializeMessage(message));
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
    const buffer = new sdk.ReadBuffer();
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
