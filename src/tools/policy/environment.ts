/** Which environment variables reach a tool, a script or a command. */
import { HIDDEN_KEY, valueMasker } from "../../support/masker.ts";
import { SHORTEST_KEY } from "../../support/secrets.ts";
import { unquote } from "../../support/text.ts";

export type Environment = Record<string, string | undefined>;

/** The agent's own credentials. No grant hands them to a tool. */
const OWN_KEY = /^(LLM_API_KEY|OPENAI_API_KEY|OPENROUTER_API_KEY|LOGFIRE_TOKEN|OTEL_\w*HEADERS)$/i;

const PROGRAM_VARIABLE = new RegExp(
  "^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\\w+|TZ|TMPDIR|TEMP|TMP|" +
    "VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHONPATH|NODE_PATH|JAVA_HOME|UV_(CACHE_DIR|PYTHON|OFFLINE)|GO(PATH|ROOT)|(CARGO|RUSTUP|GEM)_HOME|" +
    "(HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|" +
    "SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|PROCESSOR_ARCHITECTURE|" +
    "USER(NAME|DOMAIN|PROFILE)|HOME(DRIVE|PATH)|(LOCALAPP|APP|PROGRAM)DATA|(COMMON)?PROGRAM(FILES(\\(X86\\))?|W6432))$",
  "i",
);

function ownKeysIn(env: Environment): string[] {
  return Object.entries(env)
    .filter(([name]) => OWN_KEY.test(name))
    .flatMap(([name, value = ""]) => name.toUpperCase() === "LOGFIRE_TOKEN" ? value.split(",") : [value])
    .map(unquote)
    .filter((key) => key.length >= SHORTEST_KEY);
}

/** The named variables that are set, but never one that holds a key of the agent's, under whatever name. */
export function pickVariables(env: Environment, names: string[]): Record<string, string> {
  const keys = ownKeysIn(env);
  return Object.fromEntries(names.flatMap((name) => {
    const value = env[name];
    const isUsable = typeof value === "string" && !OWN_KEY.test(name) &&
      !keys.some((key) => value.includes(key));
    return isUsable ? [[name, value]] : [];
  }));
}

/** The variables that every script and command gets, with those that the user passes on. */
export function programVariables(env: Environment, passed: string[] = []): Record<string, string> {
  const usual = Object.keys(env).filter((name) => PROGRAM_VARIABLE.test(name));
  return { ...pickVariables(env, usual), NO_COLOR: "1", ...pickVariables(env, passed) };
}

/** Hides the agent's own keys, since an approved program can print `.env` and a key can sit in an ordinary file. */
export function hideKeys(env: Environment, text: string): string {
  return valueMasker(ownKeysIn(env), HIDDEN_KEY)(text);
}
