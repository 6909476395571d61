/** The other agents that `eval` can drive. Apart from their table, so that listing the flags does not load it. */
export const RUNTIME_NAMES = ["claude", "codex", "gemini", "opencode", "pi"] as const;
export type RuntimeName = typeof RUNTIME_NAMES[number];

/** Our own loop. */
export const OWN_RUNTIME = "agent";
/** An agent that the user starts with a command of their own. */
export const COMMAND_RUNTIME = "command";

/** `claude-api` is no agent, but the check of skills that are uploaded to Anthropic. */
export const TARGET_NAMES = [...RUNTIME_NAMES, "claude-api"] as const;
export type TargetName = typeof TARGET_NAMES[number];
