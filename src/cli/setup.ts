/** Turns the flags that several commands share into the library's options. */
import type { AgentOptions } from "../agent/agent.ts";
import type { SessionOptions } from "../session/session.ts";
import type { ToolboxOptions } from "../tools/tool.ts";
import type { LoopFlags, ModelFlags, PermissionFlags, SkillFlags } from "./usage/shared.ts";

/** The flags of both `run` and `chat`. */
export interface SessionFlags extends LoopFlags, ModelFlags, PermissionFlags, SkillFlags {
  resume?: string | true;
  save: boolean;
}

export function sessionOptions(flags: SessionFlags): SessionOptions {
  const { mcpConfig, resume, save } = flags;
  return { ...loopOptions(flags), ...permissionsOf(flags), mcpConfig, resume, save };
}

export function loopOptions(flags: LoopFlags): Pick<AgentOptions, "select" | "listing" | "limits"> {
  return {
    select: flags.select,
    listing: flags.catalogue,
    limits: { steps: flags.maxSteps, tokens: flags.maxTokens, seconds: flags.timeout },
  };
}

/** `sandbox`, `mcp` and `env` stay undefined unless given, because stored logs hash the grants without them. */
export function permissionsOf(flags: PermissionFlags): Pick<ToolboxOptions, "grants" | "toolTimeoutMs"> {
  const { allow = [], trust = false, allowHost: hosts = [], toolTimeout, sandbox, env } = flags;
  return {
    grants: {
      write: allow.includes("write"),
      scripts: allow.includes("scripts"),
      commands: allow.includes("commands"),
      trust,
      hosts,
      sandbox,
      mcp: allow.includes("mcp") || undefined,
      env,
    },
    toolTimeoutMs: toolTimeout && toolTimeout * 1000,
  };
}
