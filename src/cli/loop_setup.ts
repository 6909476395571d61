import type { ConversationOptions } from "../agent/conversation.ts";
import type { DoneEvent } from "../agent/events.ts";
import { plain } from "../support/terminal_text.ts";
import { EXIT } from "./exit_codes.ts";
import { remark } from "./output.ts";
import type { LoopFlags, ModelFlags, PermissionFlags, SkillFlags } from "./usage/shared.ts";

export type AgentFlags = LoopFlags & ModelFlags & PermissionFlags & SkillFlags;

export function loopOptions(
  flags: Partial<LoopFlags>,
): Pick<ConversationOptions, "select" | "listing" | "limits"> {
  return {
    select: flags.select,
    listing: flags.catalogue,
    limits: { steps: flags.maxSteps, tokens: flags.maxTokens, seconds: flags.timeout },
  };
}

export function exitCodeOf({ outcome, error_kind }: DoneEvent): number {
  if (outcome === "error") return error_kind === "input" ? EXIT.usage : EXIT.failure;
  return { answered: EXIT.ok, limit: EXIT.findings, aborted: EXIT.interrupted }[outcome];
}

export function showStackIfDebugging(error: unknown): void {
  if (Deno.args.includes("--debug") && error instanceof Error) remark(plain(error.stack ?? ""));
}
