/** Reads the MCP servers from files in the `.mcp.json` format. */
import { dirname, isAbsolute, resolve } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { decodeAny } from "../../support/encoding.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, readBytes, statOrNothing } from "../../support/files.ts";
import { isRecord, mapStrings } from "../../support/json.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import { LIMITS } from "../../support/limits.ts";
import { mayBeSecretVariable, SHORTEST_KEY } from "../../support/secrets.ts";
import { type Environment, pickVariables } from "../policy/environment.ts";

const Texts = Type.Optional(Type.Record(Type.String(), Type.String()));
const Local = Type.Object({
  command: Type.String({ minLength: 1 }),
  args: Type.Optional(Type.Array(Type.String())),
  env: Texts,
});
const Remote = Type.Object({ type: Type.Optional(Type.String()), url: Type.String(), headers: Texts });

export type ServerConfig = Static<typeof Local> | Static<typeof Remote>;
type Place = { file: string; from: string; env: Environment };

export interface McpConfig {
  /** The servers by name, with their variables filled in. */
  servers: Record<string, ServerConfig>;
  /** The servers as the file has them, with no variable's value. Approvals and recordings refer to this form. */
  written: Record<string, ServerConfig>;
  /** The project's own files that the servers are started with, such as their code. */
  files: string[];
  /** Values that a server's replies must not carry to the model or into a recording. */
  secrets: string[];
  /** The variables that decide a server's host, or pass it an HTTP address. One from `.env` needs approval. */
  addresses: { variable: string; url: string }[];
}

const REMOTE_TYPES = ["http", "streamable-http", "streamableHttp", "sse"];
const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;
const ORIGIN = /https?:\/\/(\$\{[^}]*\}|[^/?#\s])*/i;

/** The servers of one file, with no variable filled in. */
export function readServers(file: string): McpConfig["written"] {
  try {
    if (!statOrNothing(file)) throw new Error("There is no such file.");
    const parsed = JSON.parse(decodeAny(readBytes(file, LIMITS.sourceBytes)));
    // A plugin's file has no outer key, and VS Code calls it "servers".
    const servers = isRecord(parsed) ? parsed.mcpServers ?? parsed.servers ?? parsed : parsed;
    if (!isRecord(servers)) throw new Error('It must hold {"mcpServers": {"NAME": {"command": …}}}.');
    const enabled = Object.entries(servers).filter(([, one]) => !(isRecord(one) && one.disabled === true));
    return Object.fromEntries(enabled.map(([name, server]) => [name, checked(name, server)]));
  } catch (error) {
    throw new InputError(`Cannot use ${file}. ${messageOf(error)}`);
  }
}

function checked(name: string, server: unknown): ServerConfig {
  const isRemote = isRecord(server) && "url" in server;
  const [problem] = schemaProblems(isRemote ? Remote : Local, server);
  if (problem) throw new Error(`The server "${name}" needs a command or a url. ${problem}`);
  const { type, url, headers, command, args, env } = server as Static<typeof Local> & Static<typeof Remote>;
  if (type !== undefined && !(isRemote ? REMOTE_TYPES : ["stdio"]).includes(type)) {
    const advice = 'Use "stdio", "http" or "sse".';
    throw new Error(`The server "${name}" has the type ${JSON.stringify(type)}. ${advice}`);
  }
  return isRemote ? { type, url, headers } : { command, args, env };
}

/** A later file wins over an earlier one. With no `env`, no variable is filled in and `servers` stays empty. */
export function readMcpConfig(files: string[], env: Environment | undefined, from: string): McpConfig {
  const config: McpConfig = { servers: {}, written: {}, files: [], secrets: [], addresses: [] };
  for (const file of files) {
    for (const [name, server] of Object.entries(readServers(resolve(from, file)))) {
      config.written[name] = server;
      const words = "url" in server ? [] : [server.command, ...server.args ?? []];
      const paths = words.map((word) => located(word, from)).filter(isAbsolute);
      config.files.push(...paths.filter((path) => isInside(from, path) && statOrNothing(path)?.isFile));
      if (env) config.servers[name] = withVariables(server, { file, from, env }, config);
    }
  }
  return config;
}

/** Makes a file's path absolute, because an eval starts the server in a different working folder. */
function located(word: string, from: string): string {
  return /[./]/.test(word) && statOrNothing(resolve(from, word))?.isFile ? resolve(from, word) : word;
}

/** Fills in `${NAME}` and `${NAME:-default}`, and adds what they turn out to hold to `secrets` and `addresses`. */
function withVariables(server: ServerConfig, place: Place, { secrets, addresses }: McpConfig): ServerConfig {
  const { file, from, env } = place;
  const known = { CLAUDE_PLUGIN_ROOT: dirname(resolve(from, file)), ...env };
  const noteSecret = (name: string, value: string): void => {
    if (mayBeSecretVariable([name, value]) && value.length >= SHORTEST_KEY) secrets.push(value);
  };
  const noteAddress = (variable: string, url: string): void => {
    if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) addresses.push({ variable, url });
  };
  const expand = (text: string): string =>
    text.replace(VARIABLE, (_, name: string, fallback?: string) => {
      const value = pickVariables(known, [name])[name] ?? fallback;
      if (value === undefined) {
        const why = env[name] ? "is the agent's own key, which no tool gets" : "is not set";
        throw new InputError(`Cannot use ${file}. It needs the variable ${name}, which ${why}.`);
      }
      noteSecret(name, value);
      noteAddress(name, value);
      return value;
    });
  const expandAll = (texts: Record<string, string> = {}): Record<string, string> => {
    const expanded = mapStrings(texts, expand);
    for (const [name, value] of Object.entries(expanded)) noteSecret(name, value);
    return expanded;
  };

  // A variable may also give only a part of an address, such as its host or its port.
  const texts = "url" in server ? [server.url] : [...server.args ?? [], ...Object.values(server.env ?? {})];
  for (const text of texts) {
    const [origin] = ORIGIN.exec(text) ?? [""];
    for (const [, variable] of origin.matchAll(VARIABLE)) noteAddress(variable!, expand(origin));
  }
  if ("url" in server) return { ...server, url: expand(server.url), headers: expandAll(server.headers) };
  return {
    command: server.command.includes("/") ? located(expand(server.command), from) : expand(server.command),
    args: server.args?.map((word) => located(expand(word), from)),
    env: expandAll(server.env),
  };
}
