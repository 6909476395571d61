import type { SkillRegistry } from "../skill/skill.ts";
import type { McpConfig } from "../tools/mcp/config.ts";
import { connectMcp } from "../tools/mcp/source.ts";
import { programVariables } from "../tools/policy/environment.ts";
import type { Grants, McpSource, Toolbox, ToolboxOptions } from "../tools/tool.ts";
import { createToolbox } from "../tools/toolbox.ts";
import { Conversation, type ConversationOptions } from "./conversation.ts";

/** The toolbox's options, all optional. By default the agent works in the current folder, with no variables. */
export interface ToolOptions extends Partial<Omit<ToolboxOptions, "registry" | "grants" | "mcp">> {
  /** What may happen without asking. By default, only reading. */
  grants?: Partial<Grants>;
  /** Servers to start, or tools that are already connected. Both are closed with the agent. */
  mcp?: McpConfig | McpSource;
  /** Told of a server that does not start, while the others go on. Without it, that is an error. */
  onServerFailure?: (message: string) => void;
  /** Sees the traffic with the servers, for recording. */
  wrapMcp?: (live: McpSource) => McpSource;
}

export interface AgentOptions extends Omit<ConversationOptions, "toolbox">, ToolOptions {
  /** Takes the place of the one that the tool options would make. It is closed with the agent. */
  toolbox?: Toolbox;
}

const READ_ONLY: Grants = { write: false, scripts: false, commands: false, trust: false, hosts: [] };

/** Puts a model, skills and tools together. `run`, `chat`, `eval` and programs all get their agent here. */
export function createAgent(options: AgentOptions): Conversation {
  const toolbox = options.toolbox ?? openToolbox(() => agent.catalogue.registry, options);
  const agent: Conversation = new Conversation({ ...options, toolbox });
  return agent;
}

/** The tools that an agent with these options would have, for calling them with no model. */
export function openToolbox(registry: () => SkillRegistry, options: ToolOptions): Toolbox {
  const { workingFolder = Deno.cwd(), env = {}, mcp, wrapMcp = (live) => live } = options;
  const grants = { ...READ_ONLY, ...options.grants };
  const live = mcp && "servers" in mcp
    ? connectMcp(mcp, {
      cwd: workingFolder,
      env: programVariables(env, grants.env),
      timeoutMs: options.toolTimeoutMs,
      onFailure: options.onServerFailure,
    })
    : mcp;
  return createToolbox({ ...options, registry, workingFolder, env, grants, mcp: live && wrapMcp(live) });
}
