import { nameOptions, type OptionName } from "../support/options.ts";

const FLAGS: Record<OptionName, string> = {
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
  mcpConfig: "--mcp-config",
  "runtime.command": "--runtime-command",
  "config.model": "--model or LLM_MODEL",
  "config.baseUrl": "--base-url or LLM_BASE_URL",
  "config.apiKey": "LLM_API_KEY",
  "config.contextWindow": "LLM_CONTEXT_WINDOW",
  "config.idleTimeoutMs": "LLM_IDLE_TIMEOUT",
  grants: "--allow",
  model: "--model",
  provider: "--provider",
  baseUrl: "--base-url",
  skillsDirs: "--skills-dir or SKILLS_DIR",
  dataset: "--dataset",
  select: "--select",
  embedder: "EMBEDDING_MODEL",
  catalogue: "--skills-dir or --include-skills",
  listing: "--catalogue",
  allowCommands: "--allow commands",
  regrade: "--regrade",
  skill: "--skill",
  filter: "--filter",
  judge: "--judge-model",
  price: "--price",
  log: "--log",
  resume: "--resume",
  "ConversationStore.all": '"agent chat --list"',
  setAside: '"agent stats --reset"',
  recordSolver: "--record",
};

/** Makes the library's messages point to flags and variables. */
export function nameOptionsAsFlags(): void {
  nameOptions((name, value) => value ? `${FLAGS[name]} ${value}` : FLAGS[name]);
}
