/** Gives the tools of all configured MCP servers as one list, with their secrets hidden in what they reply. */
import { createHash } from "node:crypto";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { InputError, messageOf } from "../../support/errors.ts";
import { HIDDEN_KEY, valueMasker } from "../../support/masker.ts";
import { MCP_PREFIX } from "../builtin/names.ts";
import type { McpReply, McpSource, McpTool } from "../tool.ts";
import type { McpConfig } from "./config.ts";
import type { Server, ServerSetting } from "./server.ts";

const LONGEST_NAME = 64;

interface SourceOptions extends ServerSetting {
  /** Called when a server fails to start, and the others keep running. Without it, the failure is thrown. */
  onFailure?: (message: string) => void;
}

/** The servers start when the tools are first asked for. */
export function connectMcp({ servers: configs, secrets }: McpConfig, options: SourceOptions): McpSource {
  let servers: Server[] | undefined;
  let listed: McpTool[] | undefined;
  const hide = valueMasker(secrets, HIDDEN_KEY);

  async function toolsOf(server: Server, signal: AbortSignal): Promise<McpTool[]> {
    try {
      const tools = await server.listTools(signal);
      return tools.map(({ name, description, title, inputSchema, annotations }) => ({
        name: fullName(server.name, name),
        server: server.name,
        tool: name,
        description: hide(description ?? title ?? name),
        parameters: { properties: {}, ...inputSchema, type: "object", $schema: undefined },
        readOnly: annotations?.readOnlyHint,
      }));
    } catch (error) {
      signal.throwIfAborted();
      if (!options.onFailure) throw new InputError(hide(messageOf(error)));
      options.onFailure(hide(messageOf(error)));
      return [];
    }
  }

  return {
    async tools(signal) {
      if (listed) return listed;
      const { Server } = await import("./server.ts");
      servers ??= Object.entries(configs).map(([name, config]) => new Server(name, config, options));
      const all = (await Promise.all(servers.map((server) => toolsOf(server, signal)))).flat();
      return listed = [...new Map(all.map((tool) => [tool.name, tool])).values()];
    },
    async call(tool, args, signal) {
      const owner = servers!.find(({ name }) => name === tool.server)!;
      const reply = await owner.call(tool, args, signal).then(replyOf, (error) => {
        signal.throwIfAborted();
        return { ok: false, text: messageOf(error) };
      });
      return { ...reply, text: hide(reply.text) };
    },
    close: async () => void await Promise.all(servers?.map((server) => server.close()) ?? []),
  };
}

/** Providers limit a tool's name to 64 letters, digits, _ and -. */
export function fullName(server: string, tool: string): string {
  const whole = `${MCP_PREFIX}${server}__${tool}`;
  const safe = whole.replace(/[^\w-]/g, "_");
  if (safe.length <= LONGEST_NAME) return safe;
  return `${safe.slice(0, LONGEST_NAME - 9)}_${createHash("sha256").update(whole).digest("hex").slice(0, 8)}`;
}

function replyOf({ content = [], structuredContent, isError }: CallToolResult): McpReply {
  const texts = content.flatMap((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "image") return [];
    if (part.type === "resource_link") return `[${part.name}: ${part.uri}]`;
    if (part.type === "resource" && "text" in part.resource) return part.resource.text;
    return `[A part of the type ${part.type}, which is not text, is left out.]`;
  });
  const pictures = content.flatMap((part) => part.type === "image" ? part.data : []);
  const text = texts.join("\n") || (JSON.stringify(structuredContent) ?? "");
  return { ok: !isError, text, ...pictures.length > 0 && { pictures } };
}
