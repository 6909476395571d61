import { nameOptions, type OptionName } from "../support/options.ts";

/** The flag or variable that messages show for each library option. The default is `flagOf(name)`. */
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
  addedFolders: "--add-dir",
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
