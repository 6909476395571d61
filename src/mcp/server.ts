/** The MCP server: it answers a client's requests for tools, prompts and resources, over stdio. */
import { ProtocolError, ProtocolErrorCode, Server, type Tool as McpTool } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { Readable, Writable } from "node:stream";
import { invocableSkills } from "../agent/listing.ts";
import type { Skill } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { LOAD_SKILL, SEARCH_SKILLS } from "../tools/builtin/names.ts";
import type { Tool } from "../tools/tool.ts";
import { readResource, RESOURCE_TEMPLATE, resourcesOf } from "./resources.ts";
import { SkillService, type SkillServiceOptions } from "./skill_service.ts";

export interface McpOptions extends SkillServiceOptions {
  version: string;
  /** Brings `catalogue` up to date with the disk. */
  reload: () => Promise<void>;
  onBadMessage: (error: Error) => void;
}

const INSTRUCTIONS =
  "Skills hold instructions and tools for particular tasks. When a request matches a skill " +
  `that ${LOAD_SKILL} lists or ${SEARCH_SKILLS} finds, call ${LOAD_SKILL} first, then follow what it returns.`;
const SKILLS_PER_PAGE = 200;

/** This uses the SDK's low-level `Server`, because the lists are read from the disk for each request. */
function createMcpServer(options: McpOptions): Server {
  const server = new Server({ name: "agent", version: options.version }, {
    capabilities: { tools: { listChanged: true }, prompts: {}, resources: {} },
    instructions: INSTRUCTIONS,
  });
  const { catalogue, toolbox, reload } = options;
  const service = new SkillService(options);
  const listTools = (): McpTool[] => service.tools().map(asMcpTool);
  let announced = JSON.stringify(listTools());

  async function announceTools(): Promise<void> {
    const previous = announced;
    announced = JSON.stringify(listTools());
    if (announced !== previous) await server.sendToolListChanged();
  }

  server.setRequestHandler("tools/list", async () => {
    await reload();
    return { tools: listTools() };
  });

  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
    const { ok, content } = await reload()
      .then(() => service.call(params.name, params.arguments ?? {}, signal))
      .catch((error) => ({ ok: false, content: messageOf(error) }));
    await announceTools();
    return { content: [{ type: "text", text: content }], isError: !ok };
  });

  server.setRequestHandler("prompts/list", async ({ params }) => {
    await reload();
    const invocable = catalogue().registry.skills.filter((skill) => skill.userInvocable);
    const { skills, nextCursor } = pageOf(invocable, params?.cursor);
    const request = { name: "request", description: "What to do with the skill" };
    return {
      prompts: skills.map(({ name, description }) => ({ name, description, arguments: [request] })),
      nextCursor,
    };
  });

  server.setRequestHandler("prompts/get", async ({ params }, { mcpReq: { signal } }) => {
    await reload();
    const skill = catalogue().registry.find(params.name);
    if (!skill?.userInvocable) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt "${params.name}".`);
    }
    const request = params.arguments?.request ?? "";
    // The user wrote it, so the hosts that it names are allowed, as in a chat.
    toolbox.notePrompt(request);
    const instructions = await service.load(skill, { by: "user", arguments: request, signal });
    await announceTools();
    const text = `${instructions}\n\n${request}`.trimEnd();
    return { description: skill.description, messages: [{ role: "user", content: { type: "text", text } }] };
  });

  server.setRequestHandler("resources/list", async ({ params }) => {
    await reload();
    const { skills, nextCursor } = pageOf(invocableSkills(catalogue()), params?.cursor);
    return { resources: skills.flatMap(resourcesOf), nextCursor };
  });

  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: [{ uriTemplate: RESOURCE_TEMPLATE, name: "A file of a skill" }],
  }));

  server.setRequestHandler(
    "resources/read",
    ({ params }) => readResource(invocableSkills(catalogue()), params.uri),
  );

  return server;
}

function asMcpTool({ name, description, parameters, readOnly = false }: Tool): McpTool {
  return {
    name,
    description,
    inputSchema: { ...parameters, type: "object" },
    annotations: { readOnlyHint: readOnly },
  };
}

function pageOf(skills: readonly Skill[], cursor = "0"): { skills: Skill[]; nextCursor?: string } {
  if (!/^\d+$/.test(cursor)) {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "The cursor is not one of this server's.");
  }
  const end = Number(cursor) + SKILLS_PER_PAGE;
  return {
    skills: skills.slice(Number(cursor), end),
    nextCursor: end < skills.length ? String(end) : undefined,
  };
}

/** Serves until the input has ended and every request has its reply, the output closes, or `signal` aborts. */
export async function serve(
  options: McpOptions,
  input: Readable,
  output: Writable,
  signal: AbortSignal,
): Promise<void> {
  const { promise: finished, resolve: finish, reject: fail } = Promise.withResolvers<void>();
  const unanswered = new Set<unknown>();
  const settle = (id?: unknown): void => {
    unanswered.delete(id);
    if (!input.readable && unanswered.size === 0) finish();
  };
  output.on("error", () => finish());
  signal.addEventListener("abort", () => finish());

  const transport = new StdioServerTransport(input, output);
  // The SDK chooses the revision from the client's first message.
  const server = serveStdio(() => createMcpServer(options), { transport, onerror: options.onBadMessage });
  const [receive, send] = [transport.onmessage!, transport.send.bind(transport)];
  transport.onmessage = (message) => {
    receive(message);
    // A subscription gets its reply only when the server closes.
    if (!("method" in message) || message.method === "subscriptions/listen") return;
    if ("id" in message) unanswered.add(message.id);
    else if (message.method === "notifications/cancelled") settle(message.params?.requestId);
  };
  transport.send = async (message) => {
    await send(message);
    if (!("method" in message)) settle(message.id);
  };
  // The transport closes itself when a message is too large, and when the input ends, with replies still to come.
  transport.close = () => {
    if (input.readable) fail(new InputError("The client sent a message over 10 MB. Send less at once."));
    return Promise.resolve(settle());
  };

  await finished;
  await server.close();
}
