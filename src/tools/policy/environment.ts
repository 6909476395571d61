import { unquote } from "../../support/text.ts";

type Environment = Record<string, string | undefined>;

/** The agent's own credentials. No grant hands them to a tool. */
const KEY_NAME = /^(LLM_API_KEY|OPENAI_API_KEY|OPENROUTER_API_KEY|LOGFIRE_TOKEN|OTEL_\w*HEADERS)$/i;
/** Local servers take placeholders such as "ollama", which are ordinary words elsewhere. */
export const SHORTEST_KEY = 8;

const PROGRAM_VARIABLE = new RegExp(
  "^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\\w+|TZ|TMPDIR|TEMP|TMP|" +
    "VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHONPATH|NODE_PATH|JAVA_HOME|UV_(CACHE_DIR|PYTHON|OFFLINE)|GO(PATH|ROOT)|(CARGO|RUSTUP|GEM)_HOME|" +
    "(HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR)|SYSTEMROOT|WINDIR|COMSPEC|PATHEXT|USERPROFILE|(LOCAL)?APPDATA)$",
  "i",
);

export function isNamedLikeKey(name: string): boolean {
  return /key|token|secret|password|auth/i.test(name);
}

function keysIn(env: Environment): string[] {
  return Object.entries(env)
    .filter(([name]) => KEY_NAME.test(name))
    .flatMap(([name, value = ""]) => name.toUpperCase() === "LOGFIRE_TOKEN" ? value.split(",") : [value])
    .map(unquote)
    .filter((key) => key.length >= SHORTEST_KEY);
}

/** The named variables that are set, but never one of the agent's keys, under whatever name. */
export function pickVariables(env: Environment, names: string[]): Record<string, string> {
  const keys = keysIn(env);
  return Object.fromEntries(names.flatMap((name) => {
    const value = env[name];
    const usable = typeof value === "string" && !KEY_NAME.test(name) &&
      !keys.some((key) => value.includes(key));
    return usable ? [[name, value]] : [];
  }));
}

/** What every script and command gets, with those that the user passes on. */
export function programVariables(env: Environment, passed: string[] = []): Record<string, string> {
  return {
    ...pickVariables(env, Object.keys(env).filter((name) => PROGRAM_VARIABLE.test(name))),
    NO_COLOR: "1",
    ...pickVariables(env, passed),
  };
}

/** An approved program can still print `.env`, and a key can sit in an ordinary file. */
export function hideKeys(env: Environment, text: string): string {
  return keysIn(env).reduce((result, key) => result.replaceAll(key, "[hidden key]"), text);
}
