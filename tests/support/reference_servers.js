import { join } from "node:path";
import process from "node:process";
import { PROJECT, workspace } from "./cli.js";

/** The settings that start one of MCP's reference servers, from Deno's cache of the locked packages. */
export function reference(name, ...args) {
  using space = workspace();
  const run = ["run", "-A", "--quiet", "--config", join(PROJECT, "deno.json")];
  const { imports } = JSON.parse(Deno.readTextFileSync(run.at(-1)));
  const { NPM_CONFIG_REGISTRY } = process.env;
  return {
    command: Deno.execPath(),
    args: [...run, imports[`@modelcontextprotocol/server-${name}`], ...args],
    env: { DENO_DIR: space.env.DENO_DIR, ...NPM_CONFIG_REGISTRY && { NPM_CONFIG_REGISTRY } },
  };
}
