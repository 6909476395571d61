import type { Command } from "commander";
import { addModelFlags, addPermissionFlags, addSkillFlags, exitWith } from "./shared.ts";

export function declareMcp(program: Command): void {
  const command = program.command("mcp")
    .description("serve the skills to an MCP client, over stdio")
    .action(async (flags) => exitWith((await import("../commands/mcp.ts")).mcpCommand(flags)));
  for (const add of [addSkillFlags, addPermissionFlags, addModelFlags]) add(command);
}
