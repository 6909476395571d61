import { isCustom, type ProviderConfig } from "../config.ts";
import type { Refusal } from "../failures.ts";

/** How one model wants to be asked. Guessed from its name, then corrected by its refusals. */
export interface Dialect {
  api: "chat" | "responses";
  /** It spends output tokens on reasoning. */
  reasons: boolean;
  /** It takes tools in a chat completion only with `reasoning_effort: "none"`. */
  toolsNeedNoReasoning: boolean;
  capField: "max_tokens" | "max_completion_tokens";
  rejected: string[];
}

/** A request means the same without these, or its caller checks the reply anyway. */
const DISPENSABLE = ["temperature", "stream_options", "stream", "response_format", "chat_template_kwargs"];

export function guessDialect(config: ProviderConfig): Dialect {
  const name = config.provider === "openai" ? config.model : "";
  const version = Number(/^gpt-(\d(?:\.\d+)?)(?!\d)/.exec(name)?.[1] ?? 0);
  const reasons = version >= 5 || /^o\d/.test(name);
  const official = config.provider === "openai" && !isCustom(config);
  return {
    api: reasons && /-(astra|codex|pro)\b/.test(name) ? "responses" : "chat",
    reasons,
    toolsNeedNoReasoning: version >= 5.6,
    capField: reasons || official ? "max_completion_tokens" : "max_tokens",
    rejected: reasons ? ["temperature"] : [],
  };
}

/** The dialect that avoids this refusal of `body`, if the refusal was about its form. */
export function correctDialect(
  dialect: Dialect,
  body: object,
  { status, clues }: Refusal,
): Dialect | undefined {
  if (status !== 400 && status !== 404 && status !== 422) return undefined;
  if (dialect.api === "chat") {
    const aboutEffort = clues.includes("reasoning_effort");
    if (aboutEffort && "tools" in body && !dialect.toolsNeedNoReasoning) {
      return { ...dialect, reasons: true, toolsNeedNoReasoning: true };
    }
    if (aboutEffort || clues.includes("v1/responses")) return { ...dialect, reasons: true, api: "responses" };
  }
  const blames = (field: string): boolean => field in body && new RegExp(`\\b${field}\\b`).test(clues);
  if (blames("max_tokens") && clues.includes("max_completion_tokens")) {
    return { ...dialect, reasons: true, capField: "max_completion_tokens" };
  }
  // OpenRouter has no upstream provider that takes every parameter. One that ignores some will do.
  const tooStrict = status === 404 && "provider" in body && /no endpoints found/i.test(clues);
  const field = DISPENSABLE.find(blames) ?? (tooStrict ? "provider" : undefined);
  if (field === undefined) return undefined;
  return {
    ...dialect,
    rejected: [...dialect.rejected, field, ...(field === "stream" ? ["stream_options"] : [])],
  };
}
