/** Turns the flags that several commands share into the library's options, and the options' names back into flags. */
import type { AgentOptions } from "../agent/agent.ts";
import type { SessionOptions } from "../session/session.ts";
import type { ToolboxOptions } from "../tools/tool.ts";
import type { LoopFlags, ModelFlags, PermissionFlags, SkillFlags } from "./usage/shared.ts";
import { nameOptions, type OptionName } from "../support/options.ts";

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

/** Any other option has a flag of its own name. */
const FLAGS: Partial<Record<OptionName, string>> = {
  "limits.steps": "--max-steps",
  "limits.tokens": "--max-tokens",
  "limits.seconds": "--timeout",
  "grants.write": "--allow write",
  "grants.scripts": "--allow scripts",
  "grants.commands": "--allow commands",
  "grants.hosts": "--allow-host",
  "grants.trust": "--trust",
  "grants.sandbox": "--sandbox",
  "grants.mcp": "--allow mcp",
  "grants.env": "--env",
  mcp: "--mcp-config",
  "runtime.command": "--runtime-command",
  "config.model": "--model or LLM_MODEL",
  "config.baseUrl": "--base-url or LLM_BASE_URL",
  "config.apiKey": "LLM_API_KEY",
  "config.contextWindow": "LLM_CONTEXT_WINDOW",
  "config.idleTimeoutMs": "LLM_IDLE_TIMEOUT",
  grants: "--allow",
  skillsDirs: "--skills-dir or SKILLS_DIR",
  "config: false": "--no-config",
  embedder: "EMBEDDING_MODEL",
  catalogue: "--skills-dir or --include-skills",
  listing: "--catalogue",
  allowCommands: "--allow commands",
  judge: "--judge-model",
  "ConversationStore.all": '"agent chat --list"',
  setAside: '"agent stats --reset"',
  variants: "--model or --runtime",
  outputs: "--output",
  failuresOnly: "--failures",
  toolTimeoutMs: "--tool-timeout",
  recordSolver: "--record",
};

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Makes the library's messages point to flags and variables. */
export function nameOptionsAsFlags(): void {
  nameOptions((name, value) => (FLAGS[name] ?? flagOf(name)) + (value ? ` ${value}` : ""));
}
