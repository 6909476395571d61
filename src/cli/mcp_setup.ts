import { join } from "node:path";
import { isLoopback } from "../model/config.ts";
import type { Settings } from "../project/settings.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { type McpConfig, readMcpConfig, readServers } from "../tools/mcp/config.ts";
import { canAsk } from "./approval.ts";
import { requireTransfer } from "./dot_env_approval.ts";
import { isApproved } from "./lasting_approval.ts";
import { warn } from "./output.ts";

const PROJECT_FILE = ".mcp.json";

/** The servers of `--mcp-config` or, without it, those of the project once they are approved. */
export async function findServers(settings: Settings, files?: string[]): Promise<McpConfig | undefined> {
  const { workingFolder } = settings;
  if (files) return await readApproved(settings, files);
  if (!statOrNothing(join(workingFolder, PROJECT_FILE))) return undefined;
  try {
    const servers = readServers(join(workingFolder, PROJECT_FILE));
    const request = {
      action: `start the MCP servers of this folder's ${PROJECT_FILE}, which run with your rights`,
      detail: Object.entries(servers).map(([name, server]) => `${name}: ${JSON.stringify(server)}`).join(
        "\n",
      ),
      scope: "these servers in this folder, until the file changes",
    };
    if (request.detail === "") return undefined;
    if (await isApproved(settings, request, [PROJECT_FILE, servers], { servers: Object.keys(servers) })) {
      return await readApproved(settings, [PROJECT_FILE]);
    }
    if (!canAsk()) {
      warn(`The servers of ${PROJECT_FILE} need approval. To start them, pass --mcp-config ${PROJECT_FILE}.`);
    }
  } catch (error) {
    // The file may be meant for another agent, and must not stop a task that has no use for it.
    if (!(error instanceof InputError)) throw error;
    warn(error.message);
  }
}

/** The user has seen the files, but not an address that `.env` fills in. */
async function readApproved(settings: Settings, files: string[]): Promise<McpConfig> {
  const config = readMcpConfig(files, settings.env, settings.workingFolder);
  for (const { variable, url } of config.addresses) {
    if (!settings.fromDotEnv.has(variable) || isLoopback(url)) continue;
    const [what, address] = ["an MCP server's calls", new URL(url).origin];
    await requireTransfer(settings, { what, address, variables: [variable], covers: [what, address] });
  }
  return config;
}
