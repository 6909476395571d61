/** Reads the MCP servers from files in the format of `.mcp.json`, or of VS Code's `mcp.json`. */
import { basename, dirname, isAbsolute, resolve, sep } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import stripComments from "strip-json-comments";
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
  cwd: Type.Optional(Type.String()),
  envFile: Type.Optional(Type.String()),
});
const Remote = Type.Object({ type: Type.Optional(Type.String()), url: Type.String(), headers: Texts });

/** `workspace` is the folder that holds the server's `.vscode`, if that is not the working folder. */
type Local = Static<typeof Local> & { workspace?: string };
export type ServerConfig = Local | Static<typeof Remote>;

export interface McpConfig {
  /** The servers by name, with their variables filled in. An error says why one cannot start. */
  servers: Record<string, ServerConfig | Error>;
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
/** `${NAME}`, `${NAME:-default}`, and VS Code's forms, such as `${env:NAME}` and `${input:id}`. */
const VARIABLE = /\$\{(?:env:)?(\w+|\/|(?:input|command|config|workspaceFolder):[^}]+)(?::-([^}]*))?\}/g;
/** This is filled in only when a server starts, because an eval gives each trial a working folder of its own. */
const WORKSPACE = "${workspaceFolder}";
const PLACES = { workspaceFolder: WORKSPACE, pathSeparator: sep, "/": sep };
const ORIGIN = /https?:\/\/(\$\{[^}]*\}|[^/?#\s])*/i;

/** The servers of one file, with no variable filled in. */
export function readServers(file: string): McpConfig["written"] {
  try {
    if (!statOrNothing(file)) throw new Error("There is no such file.");
    const text = decodeAny(readBytes(file, LIMITS.sourceBytes));
    const parsed = JSON.parse(stripComments(text, { trailingCommas: true }));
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
  // VS Code also takes a number as a variable's value, and null for none.
  if (isRecord(server) && isRecord(server.env)) {
    const given = Object.entries(server.env).filter(([, value]) => value !== null);
    server.env = Object.fromEntries(given.map(([key, value]) => [key, isRecord(value) ? value : `${value}`]));
  }
  const isRemote = isRecord(server) && "url" in server;
  const [problem] = schemaProblems(isRemote ? Remote : Local, server);
  if (problem) throw new Error(`The server "${name}" needs a command or a url. ${problem}`);
  const { type, url, headers, command, args, env, cwd, envFile } = server as Local & Static<typeof Remote>;
  return isRemote ? { type, url, headers } : { command, args, env, cwd, envFile };
}

/** A later file wins over an earlier one. With no `env`, no variable is filled in and `servers` stays empty. */
export function readMcpConfig(files: string[], env: Environment | undefined, from: string): McpConfig {
  const config: McpConfig = { servers: {}, written: {}, files: [], secrets: [], addresses: [] };
  for (const file of files.map((path) => resolve(from, path))) {
    const root = basename(dirname(file)) === ".vscode" ? resolve(file, "../..") : resolve(from);
    const places = { ...PLACES, CLAUDE_PLUGIN_ROOT: dirname(file), workspaceFolderBasename: basename(root) };
    const withPlaces = (text: string): string =>
      text.replace(VARIABLE, (whole, name) => pickVariables(places, [name])[name] ?? whole);
    for (const [name, written] of Object.entries(readServers(file))) {
      config.written[name] = written;
      const server = { ...written, workspace: root === resolve(from) ? undefined : root };
      const paths = "url" in server ? [] : wordsOf(mapStrings(server, withPlaces), from).filter(isAbsolute);
      config.files.push(...paths.filter((path) => isInside(from, path) && statOrNothing(path)?.isFile));
      if (!env) continue;
      const known = { ...env, ...places, userHome: env.HOME ?? env.USERPROFILE };
      const problem = problemWith(server, known);
      config.servers[name] = problem ? new InputError(problem) : withVariables(server, known, from, config);
    }
  }
  return config;
}

/** The server as it starts for a task in `folder`. */
export function inFolder(server: Local, folder: string): Local & { cwd: string } {
  const { workspace = folder } = server;
  const filled = mapStrings(server, (text) => text.replaceAll(WORKSPACE, () => workspace));
  return { ...filled, cwd: resolve(workspace, filled.cwd ?? ".") };
}

/** The command and its arguments. A file's path is made absolute, because an eval starts the server elsewhere. */
function wordsOf(server: Local, from: string): string[] {
  const { command, args = [], cwd } = inFolder(server, from);
  const words = [server.command, ...server.args ?? []];
  return [command, ...args].map((word, index) => {
    const isPath = (index === 0 ? /[\\/]/ : /[./]/).test(word) && statOrNothing(resolve(cwd, word))?.isFile;
    return isPath ? resolve(cwd, word) : words[index]!;
  });
}

/** Why a server cannot start, though its entry may be right for another program or another user. */
function problemWith(server: ServerConfig, known: Environment): string | undefined {
  const remedy = 'Name a variable under "env", as "${env:NAME}".';
  if ("url" in server && !REMOTE_TYPES.includes(server.type ?? "http")) {
    return `It has the type "${server.type}". Use "stdio", "http" or "sse".`;
  }
  if ("command" in server && server.envFile) return `Its "envFile" is not supported. ${remedy}`;
  for (const [whole, name = "", fallback] of JSON.stringify(server).matchAll(VARIABLE)) {
    if (name.includes(":")) return `Only VS Code can fill in ${whole}. ${remedy}`;
    if ((pickVariables(known, [name])[name] ?? fallback) !== undefined) continue;
    const why = known[name] ? "is the agent's own key, which no tool gets" : "is not set";
    return `It needs the variable ${name}, which ${why}.`;
  }
}

/** Fills in the variables, and adds what they turn out to hold to `secrets` and `addresses`. */
function withVariables(
  server: ServerConfig,
  known: Environment,
  from: string,
  config: McpConfig,
): ServerConfig {
  const noteSecret = (name: string, value: string): void => {
    if (mayBeSecretVariable([name, value]) && value.length >= SHORTEST_KEY) config.secrets.push(value);
  };
  const noteAddress = (variable: string, url: string): void => {
    if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) config.addresses.push({ variable, url });
  };
  const expand = (text: string): string =>
    text.replace(VARIABLE, (_, name: string, fallback: string) => {
      const value = pickVariables(known, [name])[name] ?? fallback;
      noteSecret(name, value);
      noteAddress(name, value);
      return value;
    });

  // A variable may also give only a part of an address, such as its host or its port.
  const texts = "url" in server ? [server.url] : [...server.args ?? [], ...Object.values(server.env ?? {})];
  for (const text of texts) {
    const [origin] = ORIGIN.exec(text) ?? [""];
    for (const [, variable] of origin.matchAll(VARIABLE)) noteAddress(variable!, expand(origin));
  }
  const filled = mapStrings(server, expand);
  const named = "url" in filled ? filled.headers : filled.env;
  for (const [name, value] of Object.entries(named ?? {})) noteSecret(name, value);
  if ("url" in filled) return filled;
  const [command = "", ...args] = wordsOf(filled, from);
  return { ...filled, command, args };
}
