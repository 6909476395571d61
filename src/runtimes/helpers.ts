/** What the files in `agents/` share. */
import type { Usage } from "../model/model.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { readText, statOrNothing } from "../support/files.ts";
import type { Setup } from "./runtime.ts";

const MAX_SETTINGS_BYTES = 5 * 2 ** 20;

/** Matches the variables that a runtime with many providers may log in with. */
export const PROVIDER_KEYS = /_API_KEY$|^(ANTHROPIC|AWS|AZURE|GOOGLE|COPILOT)_/;

/** The content of a message, as most APIs give it. */
export type Content = string | { text?: string }[];

export function textIn(content: Content = ""): string {
  return typeof content === "string" ? content : content.flatMap(({ text }) => text ?? []).join("\n");
}

/** Builds a `Usage` for a runtime whose `input` count excludes cache reads and cache writes. */
export function usageOf(input = 0, output = 0, cacheRead = 0, cacheWrite = 0): Usage {
  return { input_tokens: input + cacheRead + cacheWrite, output_tokens: output, cached_tokens: cacheRead };
}

export const hasShell = ({ commands, sandbox }: Setup["grants"]): boolean => commands || sandbox === true;

/** Whether the user lets the dataset and the agent run any command, unconfined. */
export const isTrusted = ({ commands, sandbox }: Setup["grants"]): boolean => commands && !sandbox;

/** Reads one of the user's settings files. A missing file counts as empty. */
export function readUserSettings(file: string, parse: (text: string) => unknown): Record<string, unknown> {
  try {
    const text = statOrNothing(file) ? readText(file, MAX_SETTINGS_BYTES) : "";
    return text.trim() === "" ? {} : { ...parse(text) as object };
  } catch (error) {
    // The message is cut short, because a parser may quote the file, which can hold a key.
    throw new InputError(`${file} cannot be read: ${messageOf(error).split(/["\n]/)[0]} Repair it.`);
  }
}
