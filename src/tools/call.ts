import { ModelError } from "../model/model.ts";
import { messageOf } from "../support/errors.ts";
import { checkArguments } from "./arguments.ts";
import { LIMITS } from "./limits.ts";
import type { CallContext, Tool, ToolResult } from "./tool.ts";

/** Runs a tool for the model: a fault becomes a result. Rethrows only an abort or a `ModelError`. */
export async function callTool(
  tool: Tool,
  args: unknown,
  context: CallContext,
  maxCharacters: number = LIMITS.resultCharacters,
): Promise<ToolResult> {
  try {
    context.signal.throwIfAborted();
    return { ok: true, content: cap(await tool.run(checkArguments(tool, args), context), maxCharacters) };
  } catch (error) {
    context.signal.throwIfAborted();
    if (error instanceof ModelError) throw error;
    return { ok: false, content: cap(messageOf(error), maxCharacters) };
  }
}

function cap(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  return `${text.slice(0, maxCharacters).toWellFormed()}\n[Cut at ${maxCharacters} of ${text.length} ` +
    "characters. To get the rest, call the tool again for a smaller part.]";
}
