/** What the agent's tools get from the settings: variables, a way to ask the user, and MCP servers. */
import { join, resolve } from "node:path";
import type { ToolOptions } from "../agent/agent.ts";
import { isLoopback } from "../model/config.ts";
import { requireSandbox } from "../process/sandbox/sandbox.ts";
import { foldersIn, INSTALLATIONS, LIBRARY_PATHS, PROGRAM_PATHS } from "../process/sandbox/toolchains.ts";
import { InputError } from "../support/errors.ts";
import { isInside, statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { type McpConfig, readMcpConfig, readServers } from "../tools/mcp/config.ts";
import { pickVariables } from "../tools/policy/environment.ts";
import { isApproved, requireTransfer } from "./approvals.ts";
import { approvalsFolder, keptActions } from "./kept_approvals.ts";
import { expandHome, type Settings } from "./settings.ts";

/** These decide who sees a program's requests. */
const PROXY_VARIABLE = /^((HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;
const MCP_FILE = ".mcp.json";

export type Permissions = Pick<ToolOptions, "grants" | "toolTimeoutMs" | "addedFolders">;

/** If `grants.sandbox` is set, this first makes sure that commands can be confined. */
export async function toolOptions(settings: Settings, permissions: Permissions): Promise<ToolOptions> {
  const { workingFolder, listener: { ask, askUser, warn, showOutput, showWrite } } = settings;
  const { grants, toolTimeoutMs } = permissions;
  const addedFolders = permissions.addedFolders?.map((path) => {
    const folder = resolve(workingFolder, expandHome(path, settings.homeFolder));
    if (statOrNothing(folder)?.isDirectory) return folder;
    throw new InputError(`${path} is not a folder. Check ${option("addedFolders")}.`);
  });
  const env = toolEnvironment(settings, grants);
  if (grants?.sandbox) await requireSandbox(env, workingFolder, addedFolders);
  const toUser = { ask, askUser, showOutput, showWrite, onNotice: warn, onServerFailure: warn };
  // Kept approvals need a terminal, so that a script does the same on every machine.
  const withUser = ask && { readyToAct: true, kept: keptActions(settings) };
  const trustFile = join(approvalsFolder(settings), "trust.json");
  return { workingFolder, addedFolders, env, grants, toolTimeoutMs, trustFile, ...toUser, ...withUser };
}

/** The variables that tools may be given. Those with which a `.env` could get around the policy are left out. */
export function toolEnvironment(
  { env, fromDotEnv, workingFolder, homeFolder, listener }: Settings,
  { env: passed = [], sandbox }: ToolOptions["grants"] = {},
): Settings["env"] {
  for (const name of passed) {
    const given = option("grants.env", name);
    if (env[name] === undefined) listener.warn(`${given} has no effect, as that variable is not set.`);
    else if (!pickVariables(env, [name])[name]) {
      throw new InputError(`${given} holds the agent's own key, which no script or command gets.`);
    }
  }
  const kept = { ...env };
  function ignore(name: string, why: string): void {
    listener.warn(`${name} in .env ${why}. Export it instead.`);
    delete kept[name];
  }
  const proxies = [...fromDotEnv].filter((name) => PROXY_VARIABLE.test(name) && !passed.includes(name));
  for (const name of proxies) ignore(name, "is ignored, as it could reroute requests");
  if (!sandbox) return kept;
  // The sandbox opens the folders that these variables name.
  for (const name of [...PROGRAM_PATHS, ...LIBRARY_PATHS, ...INSTALLATIONS]) {
    if (fromDotEnv.has(name) && foldersIn(env, [name]).some((path) => !isInside(workingFolder, path))) {
      ignore(name, `leads out of this folder, so ${option("grants.sandbox")} ignores it`);
    }
  }
  return fromDotEnv.has("HOME") ? { ...kept, HOME: homeFolder } : kept;
}

/** The MCP servers of the given files or, with none given, those of the project once they are approved. */
export async function findServers(settings: Settings, files?: string[]): Promise<McpConfig | undefined> {
  if (files) return await readApprovedServers(settings, files);
  const { workingFolder: folder, listener } = settings;
  if (!statOrNothing(join(folder, MCP_FILE))) return undefined;
  try {
    const servers = readServers(join(folder, MCP_FILE));
    const names = Object.keys(servers);
    if (names.length === 0) return undefined;
    const approved = await isApproved(settings, {
      action: `start the MCP servers of this folder's ${MCP_FILE}, which run with your permissions`,
      detail: names.map((name) => `${name}: ${JSON.stringify(servers[name])}`).join("\n"),
      scope: "these servers in this folder, until the file changes",
      folder,
      covers: [MCP_FILE, servers],
      note: { servers: names },
    });
    if (approved) return await readApprovedServers(settings, [MCP_FILE]);
    const remedy = `To start them, pass ${option("mcpConfig", MCP_FILE)}.`;
    if (!listener.ask) listener.warn(`The servers of ${MCP_FILE} need approval. ${remedy}`);
  } catch (error) {
    // The file may be meant for another agent, and must not stop a task that has no use for it.
    if (!(error instanceof InputError)) throw error;
    listener.warn(error.message);
  }
}

/** The user has seen the files, but not an address that `.env` fills in, so that needs its own approval. */
async function readApprovedServers(settings: Settings, files: string[]): Promise<McpConfig> {
  const config = readMcpConfig(files, settings.env, settings.workingFolder);
  for (const { variable, url } of config.addresses) {
    if (!settings.fromDotEnv.has(variable) || isLoopback(url)) continue;
    const what = "an MCP server's calls";
    const address = new URL(url).origin;
    await requireTransfer(settings, { what, address, variables: [variable], covers: [what, address] });
  }
  return config;
}
