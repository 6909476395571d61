import { dirname, isAbsolute, resolve } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { encodingOf } from "../../support/encoding.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, readBytes, statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import { LIMITS } from "../../support/limits.ts";
import { mayBeSecretVariable, SHORTEST_KEY } from "../../support/secrets.ts";
import { pickVariables } from "../policy/environment.ts";

const Texts = Type.Optional(Type.Record(Type.String(), Type.String()));
const Local = Type.Object({
  command: Type.String({ minLength: 1 }),
  args: Type.Optional(Type.Array(Type.String())),
  env: Texts,
});
const Remote = Type.Object({ type: Type.Optional(Type.String()), url: Type.String(), headers: Texts });

export type ServerConfig = Static<typeof Local> | Static<typeof Remote>;

export interface McpConfig {
  /** By name, ready to start. */
  servers: Record<string, ServerConfig>;
  /** As the file has them, with no variable's value. This is what is approved, and what a recording rests on. */
  written: Record<string, ServerConfig>;
  /** The project's own files that the servers are started with, such as their code. */
  files: string[];
  /** Values that a server's replies must not carry to the model or into a recording. */
  secrets: string[];
  /** Each variable that gives a server's host, or gives a server an HTTP address. */
  addresses: { variable: string; url: string }[];
}

const REMOTE_TYPES = ["http", "streamable-http", "streamableHttp", "sse"];
const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;

/** The servers of a file in the `.mcp.json` format, unexpanded. */
export function readServers(file: string): McpConfig["written"] {
  try {
    if (!statOrNothing(file)) throw new Error("There is no such file.");
    const bytes = readBytes(file, LIMITS.sourceBytes);
    const parsed = JSON.parse(new TextDecoder(encodingOf(bytes)).decode(bytes));
    // A plugin's file leaves the outer key out, and VS Code has its own.
    const servers = isRecord(parsed) ? parsed.mcpServers ?? parsed.servers ?? parsed : parsed;
    if (!isRecord(servers)) throw new Error('It must hold {"mcpServers": {"NAME": {"command": …}}}.');
    const enabled = Object.entries(servers).filter(([, server]) =>
      !(isRecord(server) && server.disabled === true)
    );
    return Object.fromEntries(enabled.map(([name, server]) => [name, checked(name, server)]));
  } catch (error) {
    throw new InputError(`Cannot use ${file}. ${messageOf(error)}`);
  }
}

function checked(name: string, server: unknown): ServerConfig {
  const isRemote = isRecord(server) && "url" in server;
  const [problem] = schemaProblems(isRemote ? Remote : Local, server);
  if (problem) throw new Error(`The server "${name}" needs a command or a url. ${problem}`);
  const { type, url, headers, command, args, env } = server as
    & Static<typeof Local>
    & Static<typeof Remote>
    & { type?: string };
  if (type !== undefined && !(isRemote ? REMOTE_TYPES : ["stdio"]).includes(type)) {
    throw new Error(
      `The server "${name}" has the type ${JSON.stringify(type)}. Use "stdio", "http" or "sse".`,
    );
  }
  return isRemote ? { type, url, headers } : { command, args, env };
}

/** Reads the files, of which a later one wins, and puts in `${NAME}` and `${NAME:-default}`. With no `env`, it readies no server. */
export function readMcpConfig(
  files: string[],
  env: Record<string, string | undefined> | undefined,
  from: string,
): McpConfig {
  const config: McpConfig = { servers: {}, written: {}, files: [], secrets: [], addresses: [] };
  const noteSecret = (name: string, value: string): void => {
    if (mayBeSecretVariable([name, value]) && value.length >= SHORTEST_KEY) config.secrets.push(value);
  };
  const noteAddress = (variable: string, url: string): void => {
    if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) config.addresses.push({ variable, url });
  };
  for (const file of files) {
    const known = { CLAUDE_PLUGIN_ROOT: dirname(resolve(from, file)), ...env };
    const expand = (text: string): string =>
      text.replace(VARIABLE, (_, name: string, fallback?: string) => {
        const value = pickVariables(known, [name])[name] ?? fallback;
        if (value === undefined) {
          const why = env?.[name] ? "is the agent's own key, which no tool gets" : "is not set";
          throw new InputError(`Cannot use ${file}. It needs the variable ${name}, which ${why}.`);
        }
        noteSecret(name, value);
        noteAddress(name, value);
        return value;
      });
    const expandAll = (texts: Record<string, string> = {}): Record<string, string> =>
      Object.fromEntries(
        Object.entries(texts).map(([name, text]) => {
          noteSecret(name, expand(text));
          return [name, expand(text)];
        }),
      );
    // An eval starts the server in a scratch folder, where its own script is not.
    const located = (word: string): string =>
      /[./]/.test(word) && statOrNothing(resolve(from, word))?.isFile ? resolve(from, word) : word;
    for (const [name, server] of Object.entries(readServers(resolve(from, file)))) {
      config.written[name] = server;
      const words = "url" in server ? [] : [server.command, ...server.args ?? []].map(located);
      config.files.push(
        ...words.filter((word) => isAbsolute(word) && isInside(from, word) && statOrNothing(word)?.isFile),
      );
      if (!env) continue;
      const texts = "url" in server
        ? [server.url]
        : [...server.args ?? [], ...Object.values(server.env ?? {})];
      for (const text of texts) {
        const [beforePath] = /https?:\/\/(\$\{[^}]*\}|[^/?#\s])*/i.exec(text) ?? [""];
        for (const [, variable] of beforePath.matchAll(VARIABLE)) noteAddress(variable!, expand(beforePath));
      }
      config.servers[name] = "url" in server
        ? { ...server, url: expand(server.url), headers: expandAll(server.headers) }
        : {
          command: server.command.includes("/") ? located(expand(server.command)) : expand(server.command),
          args: server.args?.map((word) => located(expand(word))),
          env: expandAll(server.env),
        };
    }
  }
  return config;
}
