/** Reads a `.env` file, and says which of our settings in it are wrongly written. */
import { InputError } from "../support/errors.ts";
import { displayPath, readText } from "../support/files.ts";

interface DotEnv {
  variables: Record<string, string>;
  /** Lines that were meant as one of our settings and cannot be read. Messages hold no value: it may be a key. */
  skipped: { name: string; message: string }[];
}

const MAX_BYTES = 2 ** 20;

const NAME = /[^\S\n]*(?:export[^\S\n]+)?(?<name>[\w.-]+)[^\S\n]*/.source;
/** A quoted value may span lines, and only a comment may follow it. */
const QUOTED = /[^\S\n]*(?<quote>["'`])(?<quoted>(?:(?!\k<quote>)[^])*)\k<quote>[^\S\n]*(?:#.*)?/.source;
/**
 * An assignment, or any other line. Node's `parseEnv` is not used, because it silently takes the next line as the
 * value of "NAME= ", and truncates an API key at "#".
 */
const ENTRY = new RegExp(`^${NAME}=(?:${QUOTED}|(?<bare>.*))$|^.*$`, "gm");

/** The variables that are ours. Other programs share the file, so a mistake in any other is not reported. */
export const SETTING =
  /^[^#=]*?\b((?:LLM|OPENROUTER|OTEL|LOGFIRE)_\w+|OPENAI_API_KEY|OLLAMA_HOST|EMBEDDING_MODEL|SKILLS_DIR|AGENT_HOME)\b/i;

export function readDotEnv(path: string): DotEnv {
  const text = readText(path, MAX_BYTES);
  if (text.includes("\0")) {
    throw new InputError(`${path} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
  return parseDotEnv(text, displayPath(path));
}

export function parseDotEnv(source: string, file = ".env"): DotEnv {
  const text = source.replace(/\r\n?/g, "\n").replace(/[\u200b\ufeff]/g, "");
  const result: DotEnv = { variables: {}, skipped: [] };
  let line = 1;
  for (const { 0: entry, groups } of text.matchAll(ENTRY)) {
    const { name, quoted, bare = "" } = groups!;
    const value = quoted ?? bare.split(/\s#/, 1)[0]!.trim();
    const setting = SETTING.exec(entry)?.[1]?.toUpperCase();
    const problem = setting && problemWith(setting, value, groups!);
    const message = `Line ${line} of ${file} cannot be read: ${problem}`;
    if (problem) result.skipped.push({ name: setting, message });
    else if (name) result.variables[name] = value;
    line += entry.split("\n").length;
  }
  return result;
}

function problemWith(setting: string, value: string, { name, quote }: Record<string, string>) {
  if (name !== setting) return `write it as ${setting}=value.`;
  if (value.includes("\n") || (!quote && /^["'`“”‘’„]/.test(value))) {
    return `put the value of ${name} in one pair of straight quotes, or in none.`;
  }
  const namesAVariable = quote !== "'" && /^\$\w|\$[{(]/.test(value);
  if (namesAVariable) return `write out the value of ${name}, as $ is not expanded.`;
}
